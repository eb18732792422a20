// What the server states for figures, held against plain calculations from the samples.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startDaemon } from "./harness.mjs";

const daemon = await startDaemon();
after(() => daemon.stop());

const assertNear = (found, expected) =>
  assert.ok(Math.abs(found - expected) < 1e-5 * Math.abs(expected), `${found}, not ${expected}`);

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** `visitsOf` gives a subject's rows of the samples table. The first taxon follows `rise`. */
async function makeStudy(subjects, interventions, visitsOf) {
  let state = 5;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const samples = Array.from({ length: subjects }, (_, subject) =>
    visitsOf(subject).map(({ rise, ...row }, visit) => {
      const counts = Array.from({ length: 25 }, (_, j) =>
        Math.round(200 * (1 + random()) * (j === 0 ? rise : 1)),
      );
      const share = counts[0] / counts.reduce((sum, count) => sum + count);
      return { ...row, sample: `s${subject}v${visit}`, subject, visit, counts, share };
    }),
  ).flat();
  const columns = ["sample", "subject", "day", ...interventions];
  const upload = (name, rows) => daemon.upload(name, rows.join("\n"));
  const { id } = await daemon.expect(201, "POST", "/datasets", {
    abundance: await upload("counts.csv", [
      ["sample", ...samples[0].counts.map((_, j) => `t${j}`)],
      ...samples.map(({ sample, counts }) => [sample, ...counts]),
    ]),
    samples: await upload("samples.csv", [
      columns,
      ...samples.map((row) => columns.map((name) => row[name])),
    ]),
    interventions,
  });
  const series = (body) => daemon.expect(200, "POST", `/datasets/${id}/series`, body);
  return { dataset: id, samples, series };
}

/** The even subjects are treated after day 10, and the taxon falls in the others. */
const parallel = await makeStudy(12, ["drug"], (subject) =>
  [0, 10, 30 + (subject % 3), 60].map((day, visit) => {
    const drug = Number(subject % 2 === 0 && visit === 2);
    return { day, drug, rise: visit !== 2 ? 1 : drug ? 3 : 0.2 };
  }),
);
const sharesAt = (visit, treated, without) =>
  parallel.samples
    .filter((one) => one.visit === visit && (one.subject % 2 === 0) === treated)
    .flatMap(({ sample, share }) => (sample === without ? [] : share));

test("medians pool the days that slipped, and time the controls from the usual start", async () => {
  const prepare = { exclude: { samples: ["s1v2"] } };
  const { medians, series } = await parallel.series({ taxa: ["t0"], start_of: ["drug"], prepare });
  assert.deepEqual(new Set(series.map(({ start }) => start)), new Set([10]));
  assert.deepEqual(
    medians.shares.map(({ group, time, count }) => `${group} ${time} ${count}`),
    [
      "drug -10 6",
      "drug 0 6",
      "drug 21 6",
      "drug 50 6",
      "none -10 6",
      "none 0 6",
      "none 21 5",
      "none 50 6",
    ],
  );
  medians.shares.forEach(({ group, values }, at) =>
    assertNear(values[0], median(sharesAt(at % 4, group === "drug", "s1v2"))),
  );
  assert.equal(medians.prepared.length, 8);
});

test("a selection gives the controls' shares, and the community its medians", async () => {
  const spec = { dataset: parallel.dataset, prepare: { thin: false } };
  const { taxa } = (await daemon.run({ type: "select", ...spec })).result;
  const taxon = taxa.find((one) => one.taxon === "t0");
  assertNear(taxon.share_at_peak, median(sharesAt(2, true)));
  assertNear(taxon.control_share_before, median(sharesAt(1, false)));
  assertNear(taxon.control_share_at_peak, median(sharesAt(2, false)));

  const { medians, samples } = (await daemon.run({ type: "community", ...spec })).result;
  assert.equal(medians.length, 8);
  for (const { arm, time, shannon } of medians) {
    const own = samples.filter((one) => one.arm === arm && Math.abs(one.since_start - time) < 3);
    assertNear(shannon, median(own.map((one) => one.shannon)));
  }
});

test("a what-if's bounds widen with their confidence", async () => {
  const widthAt = async (confidence) => {
    const { result } = await daemon.run({
      type: "counterfactual",
      fit: { dataset: parallel.dataset },
      taxa: ["t0"],
      scenarios: [{ name: "none" }, { name: "drug", interventions: { drug: {} } }],
      confidence,
    });
    assert.ok(result.methods.includes(`${100 * result.confidence}% confidence`));
    return result.differences[0].upper - result.differences[0].lower;
  };
  // The ratio of Student's quantiles lies here for 5 degrees of freedom or more.
  const ratio = (await widthAt(0.95)) / (await widthAt(undefined));
  assert.ok(ratio > 1.19 && ratio < 1.28, String(ratio));
});

test("a what-if gives the fold changes that a selection gives", async () => {
  const { dataset } = parallel;
  const { effects } = (await daemon.run({ type: "select", dataset })).result;
  const { differences } = (
    await daemon.run({
      type: "counterfactual",
      fit: { dataset },
      taxa: ["t0"],
      scenarios: [{ name: "none" }, { name: "drug", interventions: { drug: {} } }],
    })
  ).result;
  const [{ log2_fold_change: log2, log2_lower, log2_upper, lower, upper }] = differences;
  assertNear(log2, effects.find(({ taxon }) => taxon === "t0").log2_fold_change);
  assertNear(log2_upper - log2_lower, (upper - lower) / Math.LN2);
  assert.ok(Math.abs(log2 - Math.log2(3 / 0.2)) < 0.5, String(2 ** log2));
});

test("a crossover has an arm per order, and its composition leaves out the other period", async () => {
  const { dataset, series } = await makeStudy(12, ["oats", "rye"], (subject) =>
    [0, 1, 2, 3].map((day) => {
      const [oats, rye] = [1, 3].map((at) => Number(day === (subject % 2 ? 4 - at : at)));
      return { day, oats, rye, rise: 1 + 3 * rye };
    }),
  );
  const arms = ["oats, then rye", "rye, then oats"];
  assert.deepEqual([...new Set((await series({})).series.map(({ group }) => group))], arms);
  const { result } = await daemon.run({ type: "community", dataset, treated: { oats: {} } });
  assert.deepEqual(
    result.compositions[0].rows.map(({ arm, time, num_samples }) => [arm, time, num_samples]),
    [
      [arms[0], 0, 6],
      [arms[0], 1, 6],
      [arms[0], 2, 6],
      [arms[1], 0, 12],
      [arms[1], 1, 6],
    ],
  );
});
