// The cost of `select` to the whole daemon, from the request to the stored result.
// Usage: node select.mjs PRINT_UNIT. Each run has a seed of its own, so nothing can be reused.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { reference, temporaryFolder, withDaemon } from "../e2e/harness.mjs";

const [seconds, kernel] = execFileSync(process.argv[2], { encoding: "utf8" }).trim().split(" ");
const unit = Number(seconds);
const ticksPerSecond = Number(execFileSync("getconf", ["CLK_TCK"], { encoding: "utf8" }));
const data = join(temporaryFolder(), "data");
let seed = 0;

function processorTime(daemon) {
  const fields = readFileSync(`/proc/${daemon.child.pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) / ticksPerSecond;
}

/** On a fresh daemon: the mean processor time in units, the least wall time, and peak memory. */
function measure(spec, runs, workers = 1) {
  return withDaemon({ data, args: ["--workers", String(workers)] }, async (daemon) => {
    const before = processorTime(daemon);
    let wall = Infinity;
    for (let run = 0; run < runs; run++) {
      const start = performance.now();
      const { id } = await daemon.submit({ type: "select", ...spec, seed: ++seed });
      const job = await daemon.finish(id);
      if (job.status !== "succeeded") throw new Error(JSON.stringify(job.error));
      wall = Math.min(wall, performance.now() - start);
    }
    const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${daemon.child.pid}/status`, "utf8"));
    return { units: (processorTime(daemon) - before) / runs / unit, wall, mib: peak[1] / 1024 };
  });
}

function report(what, value, bound, target) {
  const met = bound === "at most" ? value <= target : value >= target;
  console.log(`| ${what} | ${value.toPrecision(3)} | ${bound} ${target}${met ? "" : " MISSED"} |`);
  if (!met) process.exitCode = 1;
}

async function simulated(subjects, taxa) {
  const { result } = await withDaemon({ data }, (daemon) =>
    daemon.run({
      type: "simulate",
      preset: "trial",
      subjects,
      controls: subjects / 2,
      taxa,
      responders: taxa / 10,
      steps: 50,
      first_start: 20,
      last_start: 30,
      // Deep enough that hardly a count is zero: the most work, and the most memory.
      min_depth: 100 * taxa,
      max_depth: 300 * taxa,
    }),
  );
  return { dataset: result.dataset, treated: { treatment: 1 }, horizon: 4 };
}

console.log(`One unit is ${(1000 * unit).toFixed(1)} ms, with the ${kernel} kernel.\n`);
console.log("| Measure | Result | Target |\n|---|---|---|");

if (reference) {
  const file = (name) => join(reference, "studies", "simulated", `${name}.csv`);
  const paths = { abundance: file("counts"), samples: file("samples"), subjects: file("subjects") };
  const { id } = await withDaemon({ data }, (daemon) =>
    daemon.importPaths(paths, { name: "simulated", interventions: ["P1"] }),
  );
  const spec = { dataset: id, prepare: { covariates: ["V1"] }, treated: { P1: 1 }, horizon: 2 };
  report("`linear`, the paper's study (units)", (await measure(spec, 20)).units, "at most", 5);
  const model = { learner: "boosted_linear", abundance_lags: 2, intervention_lags: 2 };
  const boosted = await measure({ ...spec, model }, 1);
  report("`boosted_linear`, the same (units)", boosted.units, "at most", 750);
} else {
  console.error("skipped without TAXASHIFT_REFERENCE: the paper's study");
}

const largeSpec = await simulated(200, 2000);
const large = await measure(largeSpec, 1);
report("`linear`, large study (units)", large.units, "at most", 250);
const [one, two] = [await measure(largeSpec, 4), await measure(largeSpec, 4, 2)];
report("its peak memory (MiB)", Math.max(one.mib, two.mib), "at most", 1024);
report("two workers against one", one.wall / two.wall, "at least", 1.8);
const fewerTaxa = await measure(await simulated(200, 200), 4);
report("ten times the taxa", one.units / fewerTaxa.units, "at most", 12);
const fewerSubjects = await measure(await simulated(20, 2000), 4);
report("ten times the subjects", one.units / fewerSubjects.units, "at most", 12);
