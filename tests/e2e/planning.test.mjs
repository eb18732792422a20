// A plan from a pilot must predict what planting its effect in the pilot's real samples gives. The
// planting shares no code with the power job: it edits the table, imports it, and runs `select`.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { randomStream } from "./fixtures.mjs";
import { reference, startDaemon } from "./harness.mjs";
import { importStudy, readStudy } from "./real-studies.mjs";

// Meson reads this status as "skipped".
if (!reference) process.exit(77);

const daemon = await startDaemon();
after(() => daemon.stop());

// Fewer taxa respond in `fermented`, so its power takes more plantings to measure.
const PLANTINGS = { yogurt: 20, fermented: 80 };

const shuffled = (items, random) =>
  items
    .map((item) => [random(), item])
    .sort(([left], [right]) => left - right)
    .map(([, item]) => item);

const csv = (rows) => rows.map((row) => row.join(",")).join("\n");

/** The study, the taxa that the plan lets respond, and whether it holds whole counts. */
function tableFor(study, { responder_prevalence = 0.2 }) {
  const { taxa, samples } = readStudy(study);
  const prevalence = (j) => samples.filter(({ counts }) => counts[j] > 0).length / samples.length;
  const candidates = [...taxa.keys()].filter((j) => prevalence(j) >= responder_prevalence);
  const whole = samples.every(({ counts }) => counts.every(Number.isInteger));
  return { taxa, samples, candidates, whole };
}

/** Gives the share of the planted changes that `select` finds. */
async function plant({ taxa, samples, candidates, whole }, plan, responders, random) {
  const everyone = [...new Set(samples.map(({ subject }) => subject))];
  const subjects = shuffled(everyone, random).slice(0, plan.subjects[0]);
  const kept = samples.filter(
    ({ subject, time }) => subjects.includes(subject) && plan.times.includes(time),
  );
  const factors = new Map(
    shuffled(candidates, random)
      .slice(0, responders)
      .map((j) => [j, plan.fold_change ** (random() < 0.5 ? -1 : 1)]),
  );
  const courseOf = (subject) =>
    subjects.indexOf(subject) < subjects.length / 2 ? plan.course : plan.second_course;
  const isTreated = ({ subject, time }) =>
    time > courseOf(subject)?.from && time <= courseOf(subject).to;
  const changed = (value, j) => {
    const exact = value * factors.get(j);
    return whole ? Math.floor(exact + random()) : exact;
  };
  const table = kept.map((sample) => [
    sample.sample,
    ...sample.counts.map((value, j) =>
      factors.has(j) && isTreated(sample) ? changed(value, j) : value,
    ),
  ]);
  const columns = kept.map((row) => [row.sample, row.subject, row.time, Number(isTreated(row))]);
  const dataset = await daemon.expect(201, "POST", "/datasets", {
    abundance: await daemon.upload("a.csv", csv([["sample", ...taxa], ...table])),
    samples: await daemon.upload("s.csv", csv([["sample", "subject", "time", "on"], ...columns])),
    interventions: ["on"],
    scale: whole ? "counts" : "relative",
  });
  const { result } = await daemon.run({ type: "select", dataset: dataset.id, splits: 2 });
  const found = [...factors].filter(
    ([j, factor]) =>
      result.taxa.find(({ taxon }) => taxon === taxa[j])?.direction ===
      (factor > 1 ? "up" : "down"),
  );
  return found.length / responders;
}

const weeks = [-2, 0, 2, 4, 6, 8, 10, 12, 14];
const plans = [
  ["yogurt", { subjects: [110], fold_change: 2, times: [1, 2, 3, 4], course: { from: 2, to: 4 } }],
  [
    "yogurt",
    {
      design: "crossover",
      subjects: [60],
      fold_change: 1.7,
      responder_prevalence: 0.5,
      times: [1, 2, 3, 4],
      course: { from: 1, to: 2 },
      second_course: { from: 3, to: 4 },
    },
  ],
  ["fermented", { subjects: [36], fold_change: 3, times: weeks, course: { from: 2, to: 10 } }],
  [
    "fermented",
    {
      subjects: [30],
      fold_change: 2.5,
      responder_prevalence: 0.5,
      times: [-2, 0, 4, 8],
      course: { from: 0, to: 8 },
    },
  ],
];

for (const [study, plan] of plans) {
  const what = `${plan.design ?? "parallel"}, ${plan.subjects} subjects, ${plan.fold_change}-fold`;
  test(`a pilot of ${study} predicts the power of a planted effect: ${what}`, async (context) => {
    const { id: pilot } = await importStudy(daemon, study);
    const { result } = await daemon.run({
      type: "power",
      pilot,
      repeats: 2 * PLANTINGS[study],
      ...plan,
    });
    const table = tableFor(study, plan);
    const random = randomStream(1);
    let planted = 0;
    for (let count = 0; count < PLANTINGS[study]; count++) {
      planted += (await plant(table, plan, result.responders, random)) / PLANTINGS[study];
    }
    const predicted = result.curve[0].power;
    context.diagnostic(`predicted ${predicted.toFixed(2)}, planted ${planted.toFixed(2)}`);
    assert.ok(planted > 0.15 && planted < 0.85, `a power of ${planted} is too easy to predict`);
    assert.ok(Math.abs(predicted - planted) <= 0.1);
  });
}
