// The cost of every job and of every route that computes, at a usual and a tenfold size.
// Usage: node jobs.mjs PRINT_UNIT [PART...], where the parts are usual, tenfold, growth, ragged,
// large, arms, community and boosted. growth=fit,network measures only those.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { program, temporaryFolder, withDaemon } from "../e2e/harness.mjs";
import { mebibytesOf, peakDuring, secondsOf, secondsOfEnded } from "../e2e/usage.mjs";
import { trial } from "./trial.mjs";

const [printUnit, ...asked] = process.argv.slice(2);
const [seconds, kernel] = execFileSync(printUnit, { encoding: "utf8" }).trim().split(" ");
const unit = Number(seconds);
const folder = temporaryFolder();
const data = join(folder, "data");

const timeOf = (daemon) => () => secondsOf(daemon) / unit;
const timeOfChildren = () => secondsOfEnded("self") / unit;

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

let designChecks = 0;

/** A question that differs from the last by next to nothing, so that no cache answers it. */
const checkDesign = (daemon, dataset) =>
  daemon.expect(200, "POST", `/datasets/${dataset}/design`, {
    prepare: { min_prevalence: 0.2 + 1e-9 * ++designChecks },
  });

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
    await row("design check", () => checkDesign(daemon, dataset));
    await fetchAll("the same again", "POST", `/datasets/${dataset}/design`);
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
    let units;
    const mebibytes = await peakDuring(daemon, async () => {
      units = await unitsOf(timeOf(daemon), async () => {
        const start = performance.now();
        await run(daemon, spec);
        wall = Math.min(wall, performance.now() - start);
      });
    });
    return { units, wall, mebibytes };
  });
}

async function selectOn(...size) {
  const { dataset } = await serve(1, (daemon) => run(daemon, world(...size)));
  return { type: "select", dataset };
}

function report(what, value, target, met) {
  console.log(`| ${what} | ${figure(value)} | ${judge(value, target, met)} |`);
}

/** Everything that takes a study, as work for a daemon. */
function workOn({ request, dataset, amounts }) {
  const question = { dataset, treated: { drug1: 1 } };
  const job = (type, spec) => [type, (daemon) => run(daemon, { type, ...spec })];
  return new Map([
    job("import", request),
    ["design", (daemon) => checkDesign(daemon, dataset)],
    ...["select", "community", "sensitivity"].map((type) => job(type, question)),
    ...["fit", "evaluate"].map((type) => job(type, { dataset })),
    job("forecast", { fit: { dataset } }),
    job("counterfactual", {
      fit: { dataset },
      scenarios: [{ name: "off" }, { name: "on", interventions: { drug1: 1 } }],
    }),
    job("network", { dataset: amounts }),
    job("power", { pilot: dataset, subjects: [24], repeats: 10 }),
  ]);
}

async function importTrial(shape) {
  const { abundance, samples, interventions } = trial(shape);
  return serve(1, async (daemon) => {
    const request = {
      abundance: await daemon.upload("counts.csv", abundance),
      samples: await daemon.upload("samples.csv", samples),
      interventions,
    };
    const create = async (more) =>
      (await daemon.expect(201, "POST", "/datasets", { ...request, ...more })).id;
    const work = workOn({
      request,
      dataset: await create(),
      amounts: await create({ scale: "absolute" }),
    });
    const simulation = world(shape.subjects, shape.visits, shape.taxa);
    return work.set("simulate", (client) => run(client, simulation));
  });
}

/** The first run, on a fresh daemon, gives the memory beyond the idle daemon's. Later ones give the time. */
const costOf = (work) =>
  serve(1, async (daemon) => {
    const idle = mebibytesOf(daemon);
    const mebibytes = (await peakDuring(daemon, () => work(daemon))) - idle;
    return { mebibytes, units: await unitsOf(timeOf(daemon), () => work(daemon)) };
  });

async function growth(only, missed = 0) {
  const most = 15;
  const sizes = { taxa: 100, subjects: 40, visits: 20, interventions: 3 };
  const sides = Object.keys(sizes);
  const base = { ...sizes, missed };
  const small = await importTrial(base);
  const large = [];
  for (const side of sides) large.push(await importTrial({ ...base, [side]: 10 * base[side] }));
  console.log(
    `\nTime and memory at ten times each of ${JSON.stringify(base)}. The target is ${most}.`,
  );
  console.log(`\n| | Units, MiB | ${sides.join(" | ")} |\n|${" --- |".repeat(2 + sides.length)}`);
  for (const name of only?.split(",") ?? small.keys()) {
    const first = await costOf(small.get(name));
    const cells = [`${figure(first.units)}, ${figure(first.mebibytes)}`];
    for (const work of large) {
      const cost = await costOf(work.get(name));
      const ratios = [cost.units / first.units, cost.mebibytes / first.mebibytes];
      const missed = Math.max(...ratios) > most;
      if (missed) process.exitCode = 1;
      cells.push(ratios.map(figure).join(", ") + (missed ? " MISSED" : ""));
    }
    console.log(`| \`${name}\` | ${cells.join(" | ")} |`);
  }
}

const parts = {
  growth,

  // Subjects who came to the same visits share some of the work, and here hardly any do.
  ragged: (only = "design,select,community,sensitivity") => growth(only, 0.1),

  usual: () =>
    everything("usual", world(50, 20, 500), {
      "`select`": 8,
      "`fit`": 6,
      "`evaluate`": 20,
      "`sensitivity`": 50,
      "a forecast's TSV": 6,
    }),

  tenfold: () => everything("tenfold", world(50, 20, 5000), {}),

  async large() {
    console.log("\n| `select`, large | Result | Target |\n| --- | --- | --- |");
    const spec = await selectOn(200, 50, 2000);
    const [one, two] = [await measure(spec), await measure(spec, 2)];
    report("units", one.units, 75);
    report("the daemon's peak memory, MiB", Math.max(one.mebibytes, two.mebibytes), 600);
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

  async arms() {
    console.log("\n| `compare` on eight arms | Result | Target |\n| --- | --- | --- |");
    const shape = { subjects: 108, visits: 8, taxa: 400, interventions: 8, arms: true };
    const { abundance, samples, interventions } = trial(shape);
    const { id: dataset } = await serve(1, async (daemon) =>
      daemon.expect(201, "POST", "/datasets", {
        abundance: await daemon.upload("counts.csv", abundance),
        samples: await daemon.upload("samples.csv", samples),
        interventions,
      }),
    );
    const one = await measure({ type: "select", dataset, treated: { drug1: 1 } });
    const all = await measure({ type: "compare", dataset });
    report("units", all.units);
    report("against a selection of one arm", all.units / one.units, 3);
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
for (const part of asked.length > 0 ? asked : Object.keys(parts)) {
  const [name, only] = part.split("=");
  await parts[name](only);
}
