// A selection through each client, from objects in memory, against `taxashift run` on files. Each
// time is the best of five, with the interpreter already started.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { program, startDaemon, temporaryFolder } from "../e2e/harness.mjs";
import { copyOfClients, languages, run } from "./languages.mjs";

const REPEATS = 5;
const MOST_RATIO = 4;
const sizes = [
  { subjects: 20, taxa: 200 },
  { subjects: 500, taxa: 2000 },
];
const scripts = {
  python: `
import timeit, pandas as pd, taxashift
counts, samples = (pd.read_csv(name, index_col=0) for name in ("counts.csv", "samples.csv"))
call = lambda: taxashift.select_taxa(counts, samples, schedule="schedule.csv", quiet=True)
print(min(timeit.repeat(call, number=1, repeat=${REPEATS})))`,
  r: `
counts <- as.matrix(read.csv("counts.csv", row.names = 1))
samples <- read.csv("samples.csv", row.names = 1)
call <- function() taxashift::select_taxa(counts, samples, schedule = "schedule.csv", quiet = TRUE)
cat(min(replicate(${REPEATS}, system.time(call())[["elapsed"]])))`,
};

async function timeCommandLine(cwd) {
  const dataset = { abundance: "counts.csv", samples: "samples.csv", schedule: "schedule.csv" };
  writeFileSync(join(cwd, "select.json"), JSON.stringify({ type: "select", dataset }));
  const times = [];
  while (times.length < REPEATS) {
    const began = performance.now();
    await run(["sh", "-c", '"$0" run select.json > result.json', program], { cwd });
    times.push((performance.now() - began) / 1000);
  }
  return Math.min(...times);
}

const repository = await copyOfClients();
const daemon = await startDaemon();
const places = {
  program: {},
  server: { TAXASHIFT_URL: daemon.url, TAXASHIFT_TOKEN: daemon.token },
};
const installed = {};
const rows = [];
for (const size of sizes) {
  const cwd = temporaryFolder();
  const spec = join(temporaryFolder(), "simulate.json");
  writeFileSync(spec, JSON.stringify({ type: "simulate", steps: 20, ...size }));
  await run([program, "run", spec, "--save-study", cwd]);
  const plain = await timeCommandLine(cwd);
  for (const [name, language] of Object.entries(languages)) {
    installed[name] ??= await language.install(repository);
    for (const [place, env] of Object.entries(places)) {
      const options = { cwd, env: { ...installed[name], ...env } };
      const seconds = Number((await run(language.script(scripts[name]), options)).stdout);
      const figures = { "command line": plain, seconds, ratio: seconds / plain };
      const rounded = Object.entries(figures).map(([key, value]) => [key, +value.toPrecision(2)]);
      rows.push({ ...size, name, place, ...Object.fromEntries(rounded) });
    }
  }
}
await daemon.stop();
console.table(rows);
assert.ok(rows.every(({ ratio }) => ratio <= MOST_RATIO));
