// The real studies, from upload to result, with default settings unless stated.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { reference, startDaemon } from "./harness.mjs";

// Meson reads this status as "skipped".
if (!reference) process.exit(77);

const daemon = await startDaemon();

const path = (study, name) => join(reference, "studies", study, `${name}.csv`);
const rows = (study, name) =>
  readFileSync(path(study, name), "utf8")
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
const importReal = (study, interventions) =>
  daemon.importPaths(
    { abundance: path(study, "counts"), samples: path(study, "samples") },
    { name: study, interventions },
  );
const run = async (spec) => (await daemon.run(spec)).result;
const byTaxon = (result) => new Map(result.taxa.map((row) => [row.taxon, row]));
const meanDifference = (result, scenario, taxon) => {
  const lags = result.differences.filter((row) => row.scenario === scenario && row.taxon === taxon);
  return lags.reduce((sum, row) => sum + row.mean, 0) / lags.length;
};

test("diet: the animal diet moves the published taxa, and the counterfactuals agree", async () => {
  const diet = await importReal("diet", ["Plant", "Animal"]);
  assert.deepEqual(
    [diet.num_subjects, diet.num_samples, diet.num_taxa, diet.total],
    [20, 233, 168, 8_327_400],
  );
  const training = { dataset: diet.id, prepare: { min_prevalence: 0.4 } };
  const treated = { Animal: 1 };
  const taxa = byTaxon(await run({ type: "select", ...training, treated, horizon: 4 }));
  for (const [taxon, direction] of Object.entries({ Otu000039: "up", Otu000011: "down" })) {
    assert.deepEqual([taxa.get(taxon).selected, taxa.get(taxon).direction], [true, direction]);
  }
  const inTable = new Set(rows("diet", "counts")[0].slice(1));
  const published = [...new Set(rows("diet", "published_selection").map(([id]) => id))].filter(
    (id) => inTable.has(id),
  );
  const found = published.filter((id) => taxa.get(id)?.selected);
  const selected = [...taxa.values()].filter((row) => row.selected);
  console.log(`${selected.length} selected, ${found.length} of ${published.length} published`);
  assert.ok(found.length >= published.length / 2);

  const fit = await daemon.run({ type: "fit", ...training });
  const scenarios = [{ name: "usual" }, { name: "animal", interventions: treated }];
  const contrast = await run({ type: "counterfactual", fit: fit.id, horizon: 4, scenarios });
  for (const { taxon, direction } of selected) {
    assert.equal(meanDifference(contrast, "animal", taxon) > 0 ? "up" : "down", direction, taxon);
  }
});

test("postpartum: Lactobacillus falls", async () => {
  const { id } = await importReal("postpartum", ["postpartum"]);
  const result = await run({ type: "select", dataset: id, treated: { postpartum: 1 } });
  const { selected, direction } = byTaxon(result).get("Lactobacillus");
  assert.deepEqual([selected, direction], [true, "down"]);
});

test("aquaculture: a pH contrast, and a sweep of ten levels that follows it", async () => {
  const { id } = await importReal("aquaculture", ["pH", "AS"]);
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
  const samples = rows("diet", "samples").slice(1);
  const heldOut = ["Animal1", "Animal5", "Plant2", "Plant7"];
  const trained = [...new Set(samples.map((row) => row[1]))].filter((s) => !heldOut.includes(s));
  const origin = -1;
  const samplesFile = await daemon.uploadPath(path("diet", "samples"));
  const forecastWith = async (isChanged) => {
    const changed = new Set(
      samples.filter(([, s, time]) => heldOut.includes(s) && isChanged(+time)).map(([id]) => id),
    );
    const counts = rows("diet", "counts").map(([id, ...values]) => [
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
