// `taxashift run`, as a script would call it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { program, runProgram, temporaryFolder, withDaemon } from "../../e2e/harness.mjs";

const folder = temporaryFolder();
const file = (name) => path.join(folder, name);
const simulation = { type: "simulate", taxa: 15, subjects: 12 };

function run(spec, ...options) {
  fs.writeFileSync(file("spec.json"), typeof spec === "string" ? spec : JSON.stringify(spec));
  return runProgram(["run", file("spec.json"), ...options]);
}

async function result(spec, ...options) {
  const { code, stdout, stderr } = await run(spec, ...options);
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

async function refusal(status, spec, ...options) {
  const { code, stdout, stderr } = await run(spec, ...options);
  assert.deepEqual([code, stdout], [status, ""], stderr);
  return stderr;
}

const { treated, horizon, dataset } = await result(simulation, "--save-study", file("study"));
const select = { type: "select", treated, horizon, splits: 4 };
const files = {
  abundance: "study/counts.csv",
  samples: "study/samples.csv",
  schedule: "study/schedule.csv",
};

test("gives the server's result, on any number of workers", async () => {
  const expected = await withDaemon({}, async (daemon) => {
    const made = (await daemon.run(simulation)).result;
    return (await daemon.run({ ...select, dataset: made.dataset })).result;
  });
  for (const workers of ["1", "3"]) {
    assert.deepEqual(
      await result({ ...select, dataset: simulation }, "--workers", workers),
      expected,
    );
  }
});

test("a saved study gives the same effects, by any kind of path", async () => {
  assert.equal(dataset, file("study/dataset.json"));
  const { effects } = await result({ ...select, dataset: simulation });
  for (const saved of [files, "study/dataset.json", dataset]) {
    assert.deepEqual((await result({ ...select, dataset: saved })).effects, effects);
  }
});

test("reads the dataset of an inline fit", async () => {
  const spec = { type: "forecast", fit: { dataset: files }, horizon: 2 };
  const forecast = await result(spec);
  assert.equal(forecast.series.length, simulation.subjects);
  assert.deepEqual(await result({ ...spec, dataset: files }), forecast);
});

test("takes a spec from standard input, and writes a table", async () => {
  const input = JSON.stringify({ ...select, dataset });
  const { stdout, stderr } = await runProgram(["run", "--format=tsv", "-q", "-"], { input });
  assert.match(stdout, /^taxon\t.*\teffect\t/);
  assert.equal(stderr, "");
  assert.match(await refusal(1, { type: "import", ...files }, "--format=tsv"), /Leave out/);
});

test("names every fault with its place", async () => {
  const typos = await refusal(1, { ...select, dataset: files, fdr: 2, splitz: 3 });
  assert.match(typos, /^error: fdr/m);
  assert.match(typos, /^error: splitz/m);
  assert.match(await refusal(1, '{"type": '), /^error: .*spec\.json/);
  assert.match(await refusal(1, []), /^error: .*select/);
  assert.match(await refusal(1, { ...select, dataset: "d_123" }), /^error: dataset: .*inline/);
  assert.match(await refusal(1, { type: "forecast", fit: "j_123" }), /write the fit's spec/);
  assert.match(
    await refusal(1, { type: "forecast", fit: { dataset: { ...files, colour: 1 } } }),
    /^error: fit\.dataset\.colour/,
  );
  assert.match(
    await refusal(1, { ...select, dataset: { ...files, samples: "gone.csv" } }),
    /gone\.csv/,
  );

  const rows = fs.readFileSync(file(files.abundance), "utf8").split("\n");
  rows[2] = rows[2].replace(/[^,]+$/, "\u001b[2Jmany");
  fs.writeFileSync(file("bad.csv"), rows.join("\n"));
  const cell = await refusal(1, { ...select, dataset: { ...files, abundance: "bad.csv" } });
  assert.match(cell, /^error: bad\.csv, row 3, column /);
  assert.doesNotMatch(cell, /row 3.*row 3/);
  assert.ok(!cell.includes("\u001b"));
});

test("prints the remedies below a fault", async () => {
  assert.match(
    await refusal(1, { ...select, dataset: { ...files, orientation: "sideways" } }),
    /^error: dataset\.orientation.*\n {2}for dataset\.orientation: "samples_in_rows" or "samples_in_columns"\n$/,
  );
});

test("says everything as JSON, if asked", async () => {
  const eventsIn = (text) => text.trim().split("\n").map(JSON.parse);
  const { stderr } = await run({ ...select, dataset: files }, "--messages=json");
  const events = eventsIn(stderr);
  const progress = events.filter(({ event }) => event === "progress");
  assert.deepEqual([...new Set(progress.map(({ type }) => type))], ["import", "select"]);
  const { notices } = await result({ type: "import", ...files });
  assert.deepEqual(
    events.filter(({ event }) => event !== "progress"),
    [{ event: "notices", field: "dataset", notices }],
  );

  const sideways = { ...select, dataset: { ...files, orientation: "sideways" } };
  const [{ event, field, problem }, ...rest] = eventsIn(
    await refusal(1, sideways, "--messages=json", "--quiet"),
  );
  assert.deepEqual([event, field, problem.status, rest], ["error", "dataset", 422, []]);
  assert.deepEqual(problem.errors[0].remedies[0], {
    field: "orientation",
    value: "samples_in_rows",
  });
  assert.match(
    eventsIn(await refusal(2, select, "--messages=json", "extra"))[0].problem.detail,
    /one spec/,
  );
  await refusal(2, select, "--messages=xml");
});

test("prints the OpenAPI document that the server serves", async () => {
  const served = await withDaemon({}, (daemon) => daemon.get("/openapi.json"));
  assert.deepEqual(JSON.parse((await runProgram(["openapi"])).stdout), served);
});

test("refuses a wrong command line, too much memory, and to overwrite files", async () => {
  await refusal(2, simulation, "--format=xml");
  await refusal(2, simulation, "--workers=-1");
  await refusal(2, simulation, "--max-memory=lots");
  await refusal(2, simulation, "another.json");
  assert.match(await refusal(1, simulation, "--max-memory=1K"), /memory/);
  assert.match(await refusal(1, simulation, "--save-study", file("study")), /empty folder/);
});

test("fails if the result cannot be written", () => {
  fs.writeFileSync(file("small.json"), JSON.stringify(simulation));
  const stdio = ["ignore", fs.openSync("/dev/full", "w"), "pipe"];
  const { status, stderr } = spawnSync(program, ["run", file("small.json")], { stdio });
  assert.equal(status, 1);
  assert.match(String(stderr), /No space left/);
});

test("draws a progress bar on a terminal only", async () => {
  const piped = await run({ ...select, dataset });
  assert.ok(!piped.stderr.includes("\r"));
  const env = { ...process.env, TERM: "xterm", PROGRAM: program, SPEC: file("spec.json") };
  const command = '"$PROGRAM" run "$SPEC" >/dev/null';
  const { status, stdout } = spawnSync("script", ["-qec", command, "/dev/null"], {
    env,
    encoding: "utf8",
  });
  assert.equal(status, 0, stdout);
  assert.match(stdout, /select \[[# ]+\] +\d+%/);
});
