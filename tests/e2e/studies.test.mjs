// The real studies, from upload to result, with default settings unless stated.
import assert from "node:assert/strict";
import { test } from "node:test";
import { reference, startDaemon } from "./harness.mjs";
import { importStudy, readRows, studyPath } from "./real-studies.mjs";

// Meson reads this status as "skipped".
if (!reference) process.exit(77);

const daemon = await startDaemon();

const run = async (spec) => (await daemon.run(spec)).result;
const byTaxon = (result) => new Map(result.taxa.map((row) => [row.taxon, row]));
const meanDifference = (result, scenario, taxon) => {
  const lags = result.differences.filter((row) => row.scenario === scenario && row.taxon === taxon);
  return lags.reduce((sum, row) => sum + row.mean, 0) / lags.length;
};

const selectedIn = (result) => result.taxa.filter((row) => row.selected);

/** A taxon's rows are found by its id or its label. */
const isOf = (name) => (row) => row.taxon === name || row.label === name;

function assertListed(result, name, direction) {
  const row = result.taxa.find(isOf(name));
  assert.deepEqual([row?.selected, row?.direction], [true, direction], name);
  assert.equal(row.effect > 0, direction === "up", `the sign of the headline of ${name}`);
  return row;
}

/** Returns the row, which must have about this effect. */
function assertEffect(result, name, time, expected, tolerance) {
  const row = result.effects.filter(isOf(name)).find((each) => each.time === time);
  const effect = row?.effect ?? NaN;
  assert.ok(Math.abs(effect - expected) <= tolerance, `${name} at ${time}: ${effect}`);
  return row;
}

async function select(study, question) {
  const { id } = await importStudy(daemon, study);
  return run({ type: "select", dataset: id, ...question });
}

test("yogurt: its own bacteria rise, and are back after the washout", async () => {
  for (const name of ["yogurt", "yogurt_oats"]) {
    const result = await select("yogurt", { treated: { [name]: 1 } });
    assert.deepEqual(result.times, [1, 2], "the other product's period is no follow-up");
    assertListed(result, "Lactobacillus_delbrueckii", "up");
    const starter = "Streptococcus_thermophilus";
    const { peak_time, recovery_time } = assertListed(result, starter, "up");
    assert.deepEqual([peak_time, recovery_time], [1, 2]);
    assert.ok(assertEffect(result, starter, 1, 5.5, 1).selected);
    assertEffect(result, starter, 2, 0, 1);
  }
});

test("antibiotics: two blooms that pass, and the losses", async () => {
  const result = await select("antibiotics");
  assert.deepEqual(result.times, [4, 8, 42, 180]);
  assert.equal(result.claim.causal, false);
  for (const bloom of ["Escherichia coli", "Enterococcus faecalis"]) {
    assert.equal(assertListed(result, bloom, "up").peak_time, 8);
    assert.equal(assertEffect(result, bloom, 180, 0, 0.7).selected, false);
  }
  const comes = assertListed(result, "Enterococcus faecalis", "up");
  const goes = assertListed(result, "Bifidobacterium adolescentis", "down");
  assert.deepEqual([comes.log2_fold_change, goes.log2_fold_change], [null, null]);
  assert.ok(comes.log2_bound > 0 && goes.log2_bound < -1);
  for (const species of ["adolescentis", "longum"]) {
    assertListed(result, `Bifidobacterium ${species}`, "down");
  }
  for (const cluster of [1574, 1575, 1576, 1577]) {
    assertListed(result, `Faecalibacterium prausnitzii Cluster${cluster}`, "down");
  }
});

test("antibiotics: a taxon that falls and overshoots has its onset in its own direction", async () => {
  const result = await select("antibiotics");
  for (const { taxon, direction, onset_time, opposite_time, peak_time } of selectedIn(result)) {
    const rows = result.effects.filter((row) => row.taxon === taxon);
    const shown = rows.filter((row) => row.selected);
    const first = (up) => shown.find(({ effect }) => effect > 0 === up)?.time ?? null;
    const up = direction === "up";
    assert.deepEqual([onset_time, opposite_time], [first(up), first(!up)], taxon);
    const peak = rows.find((row) => row.time === peak_time);
    assert.deepEqual([peak.effect > 0, peak.selected], [up, shown.length > 0], taxon);
  }
  assert.ok(selectedIn(result).some((row) => row.opposite_time !== null));
});

test("antibiotics: after the collapse, variants name their real transform, and none is clr", async () => {
  const { variants } = await select("antibiotics", { type: "sensitivity" });
  const ran = variants.filter(({ error }) => error === null);
  assert.deepEqual(
    ran.map(({ transform }) => transform),
    Array(3).fill("share_asinh"),
  );
  assert.match(variants.find(({ transform }) => transform === "clr").error, /collapsed/);
});

test("antibiotics: held-out errors stand at the days of the visits", async () => {
  const { id } = await importStudy(daemon, "antibiotics");
  const { errors } = await run({ type: "evaluate", dataset: id, prepare: { step: 5 }, horizon: 9 });
  const days = errors.filter(({ horizon }) => horizon !== null).map((row) => row.time_ahead);
  assert.deepEqual([...new Set(days)], [4, 8, 42]);
});

test("inulin: a taxon that rose early is not far down on the last day", async () => {
  const result = await select("inulin");
  // In the files it has risen by 0.3 in the mice on inulin, and by 0.7 in the controls.
  const late = assertEffect(result, "11b4cca5a2e1eab13cc1db3716e0147b", 31, -0.4, 0.75);
  assert.equal(late.selected, false);
});

test("probiotic: the lone responder is found", async () => {
  const result = await select("probiotic");
  const responder = assertListed(result, "Lactobacillus plantarum et rel.", "up");
  assert.deepEqual(
    result.taxa.filter(({ q }) => q !== null && q < 0.05),
    [responder],
  );
});

test("fermented: Streptococcus rises", async () => {
  const result = await select("fermented", {
    treated: { fermented: 1 },
    prepare: { rank: "genus" },
  });
  assertListed(result, "Streptococcus", "up");
});

test("diet: by default, the animal diet moves many taxa and the plant diet fewer", async () => {
  const animal = await select("diet", { treated: { Animal: 1 } });
  assertListed(animal, "Otu000039", "up");
  assertListed(animal, "Otu000011", "down");
  const plant = await select("diet", { treated: { Plant: 1 } });
  assert.ok(selectedIn(plant).length < selectedIn(animal).length);
});

test("the seed changes no finding", async () => {
  const findings = ({ summary, claim, taxa, effects }) => ({
    summary,
    claim,
    taxa,
    effects: effects.map((row) => [row.taxon, row.time, row.effect, row.se, row.p, row.selected]),
  });
  const questions = { antibiotics: {}, probiotic: {}, diet: { treated: { Animal: 1 } } };
  for (const [study, question] of Object.entries(questions)) {
    const first = await select(study, { ...question, seed: 1 });
    assert.ok(selectedIn(first).length > 0, study);
    assert.deepEqual(findings(await select(study, { ...question, seed: 2 })), findings(first));
  }
});

test("diet: the animal diet moves the published taxa, and the counterfactuals agree", async () => {
  const diet = await importStudy(daemon, "diet");
  assert.deepEqual(
    [diet.num_subjects, diet.num_samples, diet.num_taxa, diet.total],
    [20, 233, 168, 8_327_400],
  );
  const training = { dataset: diet.id, prepare: { min_prevalence: 0.4 } };
  const treated = { Animal: 1 };
  const selection = await run({ type: "select", ...training, treated, horizon: 4 });
  const taxa = byTaxon(selection);
  assertListed(selection, "Otu000011", "down");
  // Four steps end before the diet does. Bilophila has risen by then, but not surely by more than
  // the typical taxon.
  const rise = selection.effects.filter(({ taxon, time }) => taxon === "Otu000039" && time >= 3);
  assert.deepEqual(
    rise.map(({ lower }) => lower > 0),
    [true, true],
  );
  const inTable = new Set(readRows("diet", "counts.csv")[0].slice(1));
  const published = [
    ...new Set(readRows("diet", "published_selection.csv").map(([id]) => id)),
  ].filter((id) => inTable.has(id));
  const found = published.filter((id) => taxa.get(id)?.selected);
  const selected = [...taxa.values()].filter((row) => row.selected);
  console.log(`${selected.length} selected, ${found.length} of ${published.length} published`);
  assert.ok(found.length >= published.length / 2);

  const fit = await daemon.run({ type: "fit", ...training });
  const scenarios = [{ name: "usual" }, { name: "animal", interventions: treated }];
  const contrast = await run({ type: "counterfactual", fit: fit.id, horizon: 4, scenarios });
  for (const { taxon, direction, peak_time: peak } of selected) {
    const { effect } = selection.effects.find((row) => row.taxon === taxon && row.time === peak);
    const { mean } = contrast.differences.find((row) => row.taxon === taxon && row.time === peak);
    assert.equal(mean > 0 ? "up" : "down", direction, taxon);
    assert.ok(Math.abs(mean - effect) < 1e-6, `${taxon}: ${mean} against ${effect}`);
  }
});

test("antibiotics: without the drug, a mean's bounds are those of the twelve baselines", async () => {
  const { id } = await importStudy(daemon, "antibiotics");
  const taxa = ["Escherichia coli"];
  const scenarios = [{ name: "none" }, { name: "abx", interventions: { abx: 1 } }];
  const result = await run({ type: "counterfactual", fit: { dataset: id }, taxa, scenarios });
  const { mean, upper } = result.trajectories.find(({ scenario }) => scenario === "none");
  const request = { taxa, prepare: { transform: result.scale } };
  const { series } = await daemon.expect(200, "POST", `/datasets/${id}/series`, request);
  const baselines = series.map(({ prepared }) => prepared.values[0][0]);
  const centre = baselines.reduce((sum, value) => sum + value) / 12;
  const squares = baselines.reduce((sum, value) => sum + (value - centre) ** 2, 0);
  const studentsQuantile = 1.7959;
  assert.ok(Math.abs(upper - mean - studentsQuantile * Math.sqrt(squares / 11 / 12)) < 1e-3);
});

test("postpartum: Lactobacillus falls", async () => {
  const { id } = await importStudy(daemon, "postpartum");
  const result = await run({ type: "select", dataset: id });
  assertListed(result, "Lactobacillus", "down");
  assert.ok(selectedIn(result).some(({ direction }) => direction === "up"));
});

test("aquaculture: a pH contrast, and a sweep of ten levels that follows it", async () => {
  const { id } = await importStudy(daemon, "aquaculture");
  const training = { dataset: id, prepare: { min_prevalence: 0.4 } };
  const contrast = { treated: { pH: 7 }, control: { pH: 4.3 }, horizon: 4 };
  const { taxa } = await run({ type: "select", ...training, ...contrast });
  assert.equal(taxa.length, 128);
  const levels = Array.from({ length: 10 }, (_, i) => 4.3 + 0.3 * i);
  const scenarios = levels.map((pH, i) => ({ name: `level ${i}`, interventions: { pH } }));
  const sweep = await run({ type: "counterfactual", fit: training, horizon: 4, scenarios });
  assert.equal(sweep.trajectories.length, 10 * 128 * 4);
  const strongest = taxa.reduce((best, row) => (row.p < best.p ? row : best));
  const steps = scenarios.slice(1).map(({ name }) => meanDifference(sweep, name, strongest.taxon));
  steps.forEach((value, i) => assert.ok((value - (steps[i - 1] ?? 0)) * strongest.effect > 0));
});

test("values after the origin, in subjects not trained on, change no forecast", async () => {
  const samples = readRows("diet", "samples.csv").slice(1);
  const heldOut = ["Animal1", "Animal5", "Plant2", "Plant7"];
  const trained = [...new Set(samples.map((row) => row[1]))].filter((s) => !heldOut.includes(s));
  const origin = -1;
  const samplesFile = await daemon.uploadPath(studyPath("diet", "samples.csv"));
  const forecastWith = async (isChanged) => {
    const changed = new Set(
      samples.filter(([, s, time]) => heldOut.includes(s) && isChanged(+time)).map(([id]) => id),
    );
    const counts = readRows("diet", "counts.csv").map(([id, ...values]) => [
      id,
      ...(changed.has(id) ? values.reverse().map((value) => 3 * value + 1) : values),
    ]);
    const { id } = await daemon.expect(201, "POST", "/datasets", {
      abundance: await daemon.upload("counts.csv", counts.join("\n")),
      samples: samplesFile,
      interventions: ["Plant", "Animal"],
    });
    const fit = { dataset: id, prepare: { min_prevalence: 0.4, subjects: trained } };
    const { taxa, series } = await run({ type: "forecast", fit, subjects: heldOut, origin });
    return { taxa, series };
  };
  const plain = await forecastWith(() => false);
  assert.deepEqual(await forecastWith((time) => time > origin), plain);
  assert.notDeepEqual(await forecastWith((time) => time >= origin), plain);
});

test("the daemon then stops cleanly", () => daemon.stop());
