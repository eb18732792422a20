// The test of any effect is the data: on every real study with visits, the estimates must agree with
// the plain change from baseline, less that of the controls.
import assert from "node:assert/strict";
import { test } from "node:test";
import { reference, startDaemon } from "./harness.mjs";
import { agreement, onScale, plainChange } from "./plain-change.mjs";
import { importStudy, readStudy } from "./real-studies.mjs";

// Meson reads this status as "skipped".
if (!reference) process.exit(77);

const daemon = await startDaemon();

const everyone = () => true;
const given = (column) => (sample) => Number(sample[column]) > 0;
const inFirstPeriod = (column) => (sample) => sample.time === 2 && given(column)(sample);
const inArm = (column, arm) => (sample) => sample[column] === arm;

const alone = (name, has) => ({ question: { treated: { [name]: 1 } }, exposed: has(name) });
const versus = (name, other, has) => ({
  question: { treated: { [name]: 1 }, control: { [other]: 1 } },
  exposed: has(name),
  controls: has(other),
});

// `visits` is the least number of times at which the two can be compared.
const comparisons = [
  { study: "antibiotics", start: 0, visits: 4, exposed: everyone },
  { study: "clindamycin", start: -1, visits: 10, exposed: everyone },
  { study: "diet", start: -1, visits: 11, ...alone("Animal", given) },
  { study: "diet", start: -1, visits: 11, ...versus("Animal", "Plant", given) },
  { study: "fermented", start: 0, visits: 7, ...alone("fermented", given) },
  { study: "fermented", start: 0, visits: 7, ...versus("fermented", "fiber", given) },
  {
    study: "inulin",
    start: 0,
    visits: 8,
    exposed: inArm("Diet", "Inulin"),
    controls: inArm("Diet", "Control"),
  },
  {
    study: "probiotic",
    start: 0,
    visits: 1,
    exposed: inArm("arm", "LGG"),
    controls: inArm("arm", "Placebo"),
  },
  { study: "yogurt", start: 1, visits: 2, ...alone("yogurt", inFirstPeriod) },
  { study: "yogurt", start: 1, visits: 2, ...versus("yogurt", "yogurt_oats", inFirstPeriod) },
];

// From the third visit after its start, a crossover's subjects have had the other intervention too.
const lastTime = { yogurt: 2 };

function assertAgreement(rows, plainOf, what, visits) {
  const compared = rows.filter((row) => row.effect !== null && Number.isFinite(plainOf(row)));
  const times = new Set(compared.map(({ time }) => time));
  assert.ok(times.size >= visits, `${what}: only at the times ${[...times].join(", ")}`);
  const { correlation, slope } = agreement(compared.map((row) => [plainOf(row), row.effect]));
  const figures = `${what}: correlation ${correlation.toFixed(3)}, slope ${slope.toFixed(3)}`;
  console.log(figures);
  assert.ok(correlation >= 0.9 && slope >= 0.8 && slope <= 1.2, figures);
}

for (const comparison of comparisons) {
  const { study, question, controls, visits } = comparison;
  const title = `${study}, against ${controls ? "controls" : "its baseline"}`;
  test(title, async () => {
    const { id } = await importStudy(daemon, study);
    const { result } = await daemon.run({ type: "select", dataset: id, ...question });
    assert.ok(controls || !result.claim.causal, "a cause is claimed without controls");
    const taxa = result.taxa.map(({ taxon }) => taxon);
    const samples = onScale(readStudy(study), taxa, result.scale);
    const plain = result.times.map((time) => plainChange(samples, comparison, time));
    const rows = result.effects.filter(({ time }) => time <= (lastTime[study] ?? Infinity));
    const fromFiles = ({ lag, taxon }) => plain[lag]?.[taxa.indexOf(taxon)];
    assertAgreement(rows, fromFiles, `${title}, from the files`, visits);
    assertAgreement(rows, ({ observed }) => observed, `${title}, as observed`, visits);
  });
}

test("the daemon then stops cleanly", () => daemon.stop());
