// The daemon's resident memory over 10,000 jobs of several types, with their results fetched.
import assert from "node:assert/strict";
import { importStudy, quickSelect } from "./fixtures.mjs";
import { withDaemon } from "./harness.mjs";
import { mebibytesOf } from "./usage.mjs";

const jobs = 10_000;
const sampleEvery = 100;
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

await withDaemon({}, async (daemon) => {
  const dataset = (await importStudy(daemon)).id;
  const fit = (await daemon.run({ type: "fit", dataset })).id;
  const scenarios = [{ name: "off" }, { name: "on", interventions: { drug: 1 } }];
  const specs = [
    quickSelect(dataset),
    { type: "fit", dataset },
    { type: "forecast", fit },
    { type: "counterfactual", fit, scenarios, horizon: 2 },
  ];
  const resident = [];
  for (let done = 0; done < jobs; done += specs.length) {
    await Promise.all(specs.map((spec) => daemon.run({ ...spec, seed: done })));
    if (done % sampleEvery === 0) {
      resident.push(mebibytesOf(daemon));
    }
  }
  // The first thousand fill the page caches of the database's connections.
  const early = median(resident.slice(10, 20));
  const late = median(resident.slice(-10));
  console.log(`resident memory, jobs 1,000 to 2,000: ${early.toFixed(1)} MiB`);
  console.log(`resident memory, jobs 9,000 to 10,000: ${late.toFixed(1)} MiB`);
  console.log(`late to early: ${(late / early).toFixed(3)} (at most 1.1)`);
  assert.ok(late / early <= 1.1);
});
