// The cost of every job and of every route that computes, at a usual and a tenfold size.
// Usage: node jobs.mjs PRINT_UNIT [PART...], where the parts are usual, tenfold, large, community
// and boosted.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { program, temporaryFolder, withDaemon } from "../e2e/harness.mjs";

const [printUnit, ...asked] = process.argv.slice(2);
const [seconds, kernel] = execFileSync(printUnit, { encoding: "utf8" }).trim().split(" ");
const unit = Number(seconds);
const ticksPerSecond = Number(execFileSync("getconf", ["CLK_TCK"], { encoding: "utf8" }));
const folder = temporaryFolder();
const data = join(folder, "data");

/** In units, from the two fields of /proc/PID/stat that begin at `first`, counted from 1. */
function processorTime(pid, first) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[first - 3]) + Number(fields[first - 2])) / ticksPerSecond / unit;
}
const timeOf = (daemon) => () => processorTime(daemon.child.pid, 14);
const timeOfChildren = () => processorTime("self", 16);

/** The mean over as many runs as make the clock's ticks negligible. */
async function unitsOf(clock, work) {
  const before = clock();
  let runs = 0;
  do await work();
  while (++runs < 50 && clock() - before < 30);
  return (clock() - before) / runs;
}

// A connection idles while the command line runs.
const serve = (workers, body) =>
  withDaemon({ data, args: [`--workers=${workers}`, "--client-timeout=1h"] }, body);

async function run(daemon, spec) {
  const job = await daemon.finish((await daemon.submit(spec)).id);
  assert.equal(job.status, "succeeded", JSON.stringify(job.error));
  return job;
}

const figure = (value) => Number(value.toPrecision(value < 10 ? 2 : 3));

function judge(value, target, met = value <= target) {
  if (target === undefined) return "";
  if (!met) process.exitCode = 1;
  return `${target}${met ? "" : " MISSED"}`;
}

const world = (subjects, steps, taxa) => ({
  type: "simulate",
  preset: "trial",
  subjects,
  controls: subjects / 2,
  taxa,
  responders: taxa / 10,
  steps,
  first_start: 0.4 * steps,
  last_start: 0.6 * steps,
  // Deep enough that hardly a count is zero: the most work, and the most memory.
  min_depth: 100 * taxa,
  max_depth: 300 * taxa,
});

const scenarios = [{ name: "off" }, { name: "on", interventions: { treatment: 1 } }];
const analyses = (dataset) => ({
  select: { dataset },
  community: { dataset },
  sensitivity: { dataset },
  fit: { dataset },
  forecast: { fit: { dataset } },
  counterfactual: { fit: { dataset }, scenarios },
  evaluate: { dataset },
});

function command(spec, ...options) {
  const file = join(folder, "spec.json");
  writeFileSync(file, JSON.stringify(spec));
  const { status } = spawnSync(program, ["run", "-q", "--workers=1", ...options, file], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  assert.equal(status, 0);
}

async function everything(name, simulation, targets) {
  console.log(`\n| ${name} | HTTP | Command line | Target |\n| --- | --- | --- | --- |`);
  const saved = join(folder, name);
  command(simulation, "--save-study", saved);
  const request = JSON.parse(readFileSync(join(saved, "dataset.json")));
  await serve(1, async (daemon) => {
    const row = async (what, work, spec) => {
      const http = await unitsOf(timeOf(daemon), work);
      const local = spec ? figure(await unitsOf(timeOfChildren, () => command(spec))) : "";
      console.log(`| ${what} | ${figure(http)} | ${local} | ${judge(http, targets[what])} |`);
    };
    const ids = {};
    const job = (spec, local = spec) =>
      row(`\`${spec.type}\``, async () => (ids[spec.type] = (await run(daemon, spec)).id), local);
    const fetchAll = (what, method, path, body) =>
      row(what, () => daemon.expect(200, method, path, body));

    const files = Object.keys(request).filter((field) => /\.csv$/.test(request[field]));
    const paths = Object.fromEntries(files.map((field) => [field, join(saved, request[field])]));
    const { id: dataset, spec: imported } = await daemon.importPaths(paths, request);
    await job(simulation);
    await row("upload", () => daemon.uploadPath(paths.abundance));
    await fetchAll("preview", "GET", `/files/${imported.abundance}/preview`);
    await job(imported, { type: "import", ...request, ...paths });
    const onFiles = analyses(join(saved, "dataset.json"));
    for (const [type, spec] of Object.entries(analyses(dataset))) {
      await job({ type, ...spec }, { type, ...onFiles[type] });
    }
    // Links need amounts, for which the counts stand in.
    const amounts = { ...request, scale: "absolute" };
    await job(
      { type: "network", dataset: (await daemon.importPaths(paths, amounts)).id },
      { type: "network", dataset: { ...amounts, ...paths } },
    );
    await fetchAll("design check", "POST", `/datasets/${dataset}/design`);
    await fetchAll("series", "POST", `/datasets/${dataset}/series`, { search: "" });
    await fetchAll("prepared table", "POST", `/datasets/${dataset}/table?format=tsv`);
    await fetchAll("a selection's JSON", "GET", `/jobs/${ids.select}/result`);
    await fetchAll("a selection's TSV", "GET", `/jobs/${ids.select}/result?format=tsv`);
    await fetchAll("a selection at another rate", "GET", `/jobs/${ids.select}/result?fdr=0.05`);
    await fetchAll("a forecast's TSV", "GET", `/jobs/${ids.forecast}/result?format=tsv`);
    if (name === "usual") await job({ type: "power" });
  });
}

/** On a fresh daemon that has loaded the study: the processor time in units, the time by the clock, and the peak memory. */
function measure(spec, workers = 1) {
  return serve(workers, async (daemon) => {
    await daemon.expect(200, "POST", `/datasets/${spec.dataset}/series`);
    let wall = Infinity;
    const units = await unitsOf(timeOf(daemon), async () => {
      const start = performance.now();
      await run(daemon, spec);
      wall = Math.min(wall, performance.now() - start);
    });
    const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${daemon.child.pid}/status`, "utf8"));
    return { units, wall, mebibytes: peak[1] / 1024 };
  });
}

async function selectOn(...size) {
  const { dataset } = await serve(1, (daemon) => run(daemon, world(...size)));
  return { type: "select", dataset };
}

function report(what, value, target, met) {
  console.log(`| ${what} | ${figure(value)} | ${judge(value, target, met)} |`);
}

const parts = {
  usual: () =>
    everything("usual", world(50, 20, 500), {
      "`select`": 8,
      "`fit`": 12,
      "`evaluate`": 40,
      "`sensitivity`": 50,
      "a forecast's TSV": 6,
    }),

  tenfold: () => everything("tenfold", world(50, 20, 5000), {}),

  async large() {
    console.log("\n| `select`, large | Result | Target |\n| --- | --- | --- |");
    const spec = await selectOn(200, 50, 2000);
    const [one, two] = [await measure(spec), await measure(spec, 2)];
    report("units", one.units, 100);
    report("the daemon's peak memory, MiB", Math.max(one.mebibytes, two.mebibytes), 768);
    report("two workers against one", one.wall / two.wall);
    report(
      "against a tenth of the taxa",
      one.units / (await measure(await selectOn(200, 50, 200))).units,
      12,
    );
    report(
      "against a tenth of the subjects",
      one.units / (await measure(await selectOn(20, 50, 2000))).units,
      12,
    );
  },

  async community() {
    console.log("\n| `community` | Result | Target |\n| --- | --- | --- |");
    const on = async (subjects) =>
      (await measure({ ...(await selectOn(subjects, 20, 2000)), type: "community" })).units;
    const units = await on(50);
    report("1,000 samples of 2,000 taxa", units, 50);
    report("ten times the samples", (await on(500)) / units, 15);
  },

  async boosted() {
    console.log("\n| `select`, boosted | Result | Target |\n| --- | --- | --- |");
    const studies = [await selectOn(50, 20, 100), await selectOn(50, 20, 400)];
    for (const model of [
      { learner: "boosted_linear" },
      { learner: "boosted_trees", settings: { rounds: 3 } },
    ]) {
      const units = [];
      for (const spec of studies) units.push((await measure({ ...spec, splits: 2, model })).units);
      report(`\`${model.learner}\`, two splits, 100 taxa`, units[0]);
      report("four times the taxa", units[1] / units[0], 6);
    }
  },
};

console.log(`One unit is ${(1000 * unit).toFixed(1)} ms, with the ${kernel} kernel.`);
for (const name of asked.length > 0 ? asked : Object.keys(parts)) await parts[name]();
