// The community job and presence, held against plain calculations from the samples.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { reference, startDaemon } from "./harness.mjs";
import { importStudy } from "./real-studies.mjs";

const daemon = await startDaemon();
const run = async (spec) => (await daemon.run(spec)).result;
const outcome = (result, name) => result.outcomes.find((each) => each.name === name);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;
const dot = (left, right) => sum(left.map((value, k) => value * right[k]));
const brayCurtis = (left, right) => sum(left.map((value, j) => Math.abs(value - right[j]))) / 2;
const assertNear = (found, expected, tolerance = 1e-5) =>
  assert.ok(Math.abs(found - expected) <= tolerance, `${found} against ${expected}`);

/** Shares of 30 taxa. On day 7 the even subjects are treated, and lose the first ten. */
async function makeStudy(subjects) {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const samples = [];
  for (let subject = 0; subject < subjects; subject++) {
    const own = Array.from(
      { length: 30 },
      (_, j) => (1 + 3 * random()) * (j % 3 === subject % 3 ? 4 : 1),
    );
    for (const day of [0, 7, 30]) {
      const drug = Number(subject % 2 === 0 && day === 7);
      const amounts = own.map((value, j) =>
        (drug && j < 10) || random() < 0.05 ? 0 : value * (1 + random()),
      );
      const shares = amounts.map((value) => value / sum(amounts));
      samples.push({ name: `s${subject}d${day}`, subject, day, drug, shares });
    }
  }
  const table = [
    ["taxon", ...samples.map(({ name }) => name)],
    ...samples[0].shares.map((_, j) => [`t${j}`, ...samples.map(({ shares }) => shares[j])]),
  ];
  const metadata = [
    ["sample", "subject", "day", "drug"],
    ...samples.map(({ name, subject, day, drug }) => [name, `p${subject}`, day, drug]),
  ];
  const upload = (name, rows) => daemon.upload(name, rows.join("\n"));
  const { id } = await daemon.expect(201, "POST", "/datasets", {
    abundance: await upload("shares.csv", table),
    samples: await upload("samples.csv", metadata),
    interventions: ["drug"],
  });
  return { dataset: id, samples };
}

/** The first principal coordinate of all pairs, by power iteration. */
function firstAxis(samples) {
  const squares = samples.map((one) =>
    samples.map((other) => brayCurtis(one.shares, other.shares) ** 2),
  );
  const means = squares.map(mean);
  const grand = mean(means);
  const centred = squares.map((row, i) =>
    row.map((value, k) => (means[i] + means[k] - grand - value) / 2),
  );
  let axis = samples.map((_, i) => Math.sin(i));
  for (let round = 0; round < 600; round++) {
    const length = Math.hypot(...axis);
    axis = centred.map((row) => dot(row, axis) / length);
  }
  const value = Math.hypot(...axis);
  return axis.map((each) => each / Math.sqrt(value));
}

const rowsFor = (result, samples) =>
  samples.map(({ name }) => result.samples.find(({ sample }) => sample === name));

const small = await makeStudy(20);

test("each sample's measures, the ordination and the composition are the plain ones", async () => {
  const { dataset, samples } = small;
  const result = await run({ type: "community", dataset });
  const rows = rowsFor(result, samples);
  const axis = firstAxis(samples);
  const sign = Math.sign(axis[0] * rows[0].axes[0]);
  samples.forEach(({ shares, subject }, i) => {
    assertNear(
      rows[i].shannon,
      -sum(shares.map((share) => (share > 0 ? share * Math.log(share) : 0))),
    );
    assertNear(rows[i].from_baseline, brayCurtis(shares, samples[3 * subject].shares));
    assertNear(rows[i].axes[0], sign * axis[i], 1e-4);
  });
  const [{ taxa, rows: means }] = result.compositions;
  const treated = means.find(({ arm, time }) => arm === "drug" && time === 7);
  taxa.forEach((taxon, k) => {
    const own = samples.filter(({ drug }) => drug).map(({ shares }) => shares[taxon.slice(1)]);
    assertNear(treated.shares[k], mean(own));
  });
  assert.deepEqual([means.length, treated.num_samples], [6, 10]);
});

test("a loss of taxa shows in every outcome, and so does the recovery", async () => {
  const { id, result } = await daemon.run({ type: "community", dataset: small.dataset });
  assert.ok(result.p < 1e-4);
  for (const [name, direction] of Object.entries({
    richness: "down",
    shannon: "down",
    from_baseline: "up",
  })) {
    const own = outcome(result, name);
    assert.deepEqual([own.direction, own.peak_time, own.recovery_time], [direction, 7, 30], name);
    const change = (arm) => {
      const at = (time) => result.samples.filter((row) => row.arm === arm && row.time === time);
      return mean(at(7).map((row) => row[name])) - mean(at(0).map((row) => row[name]));
    };
    assertNear(own.effects[0].effect, change("drug") - change("none"));
  }
  const wider = await daemon.get(`/jobs/${id}/result?confidence=0.99`);
  assert.ok(wider.outcomes[0].effects[0].lower < result.outcomes[0].effects[0].lower);
  const lines = async (query) =>
    (await daemon.get(`/jobs/${id}/result?format=tsv${query}`)).trim().split("\n");
  assert.equal((await lines("")).length, 1 + 3 * 2);
  assert.equal((await lines("&table=samples")).length, 1 + 60);
  const [header, ...visits] = await lines("&table=separation");
  assert.deepEqual([header.split("\t").includes("dispersion_p"), visits.length], [true, 3]);
  await daemon.expect(422, "GET", `/jobs/${id}/result?fdr=0.1`);
  await daemon.expect(422, "GET", `/jobs/${id}/result?format=tsv&table=taxa`);
});

test("landmarks place many samples as all pairs would", async () => {
  const { dataset, samples } = await makeStudy(120);
  const result = await run({ type: "community", dataset });
  assert.equal(result.ordination.landmarks, 300);
  const exact = firstAxis(samples);
  // The first two axes are nearly tied, so together they must hold the exact first one.
  const held = [0, 1].map((a) => {
    const own = rowsFor(result, samples).map(({ axes }) => axes[a]);
    return dot(own, exact) ** 2 / dot(own, own) / dot(exact, exact);
  });
  assert.ok(sum(held) > 0.97, `${held}`);
});

/** Each pair of columns is a subject, before and under the drug. */
async function importPairs(table) {
  const [, ...names] = table[0];
  const metadata = names.map((name, i) => [name, `p${i >> 1}`, 7 * (i % 2), i % 2]);
  const { id } = await daemon.expect(201, "POST", "/datasets", {
    abundance: await daemon.upload("counts.csv", table.join("\n")),
    samples: await daemon.upload(
      "samples.csv",
      ["sample,subject,day,drug", ...metadata].join("\n"),
    ),
    interventions: ["drug"],
  });
  return id;
}

test("a library of little but excluded reads does not set the even depth", async () => {
  const names = Array.from({ length: 16 }, (_, i) => `s${i}`);
  const reads = (usual, failed) => names.map((_, i) => (i === 5 ? failed : usual + 10 * i));
  const table = [
    ["taxon", ...names],
    ["host", ...reads(100, 50000)],
    ["a", ...reads(3000, 2)],
    ["b", ...reads(2000, 1)],
  ];
  const id = await importPairs(table);
  const result = await run({
    type: "community",
    dataset: id,
    prepare: { exclude: { taxa: ["host"] } },
  });
  assert.deepEqual([result.depth, result.samples.length], [5000, 15]);
});

test("excluded host reads that swell under treatment are no collapse", async () => {
  const names = Array.from({ length: 16 }, (_, i) => `s${i}`);
  const table = [
    ["taxon", ...names],
    ["host", ...names.map((_, i) => (i % 2 ? 1e6 : 10))],
    ...Array.from({ length: 40 }, (_, j) => [`t${j}`, ...names.map((_, i) => 30 + ((i * j) % 17))]),
  ];
  const id = await importPairs(table);
  const collapses = async (taxa) => {
    const prepare = { exclude: { taxa }, min_reads: 0 };
    const { notices } = await run({ type: "select", dataset: id, prepare });
    return notices.some(({ code }) => code === "community_collapsed");
  };
  assert.deepEqual([await collapses([]), await collapses(["host"])], [true, false]);
});

test("presence lists the taxa that vanished", async () => {
  const result = await run({
    type: "select",
    dataset: small.dataset,
    outcome: "presence",
    fdr: 0.01,
  });
  const listed = result.taxa.filter(({ selected }) => selected);
  assert.ok(listed.length >= 8);
  for (const { taxon, effect, log2_fold_change: fold } of listed) {
    assert.ok(taxon.slice(1) < 10 && effect < -0.6 && fold === null, taxon);
  }
  const lowest = Math.min(...result.effects.flatMap(({ effect, lower }) => [effect, lower]));
  assert.equal(lowest, -1);
  assert.match(result.summary, /how often they were detected/);
});

test(
  "fermented: richness rises with the foods and not with fibre, unless plates are adjusted for",
  { skip: !reference },
  async () => {
    const { id } = await importStudy(daemon, "fermented");
    const ask = (name) =>
      run({ type: "community", dataset: id, treated: { [name]: 1 }, prepare: { adjust: [] } });
    const result = await ask("fermented");
    const { p, direction, alternative } = outcome(result, "richness");
    assert.ok(p < 0.02 && direction === "up");
    assert.ok(alternative.p > 0.05 && alternative.adjusted.includes("plate"));
    assert.ok(result.notices.some(({ code }) => code === "adjustment_matters"));
    assert.match(result.summary, /Richness rose .* but not once batches are adjusted for/);
    const distance = outcome(result, "from_baseline");
    assert.equal(distance.p, null);
    // A fortnight apart, untreated, a subject's samples are already about as far apart.
    for (const { effect } of distance.effects) assertNear(effect, distance.before, 0.1);
    assert.ok(outcome(await ask("fiber"), "richness").p > 0.05);
  },
);

test("antibiotics: the community responds, and richness falls", { skip: !reference }, async () => {
  const { id } = await importStudy(daemon, "antibiotics");
  const result = await run({ type: "community", dataset: id });
  assert.ok(result.p < 0.01);
  assert.equal(outcome(result, "richness").direction, "down");
});

/** A reference study that comes with a spec. */
async function importPublished(name, more = {}) {
  const folder = join(reference, "studies", name);
  const { dataset } = JSON.parse(readFileSync(join(folder, "spec.json"), "utf8"));
  const { abundance, samples, taxonomy, ...settings } = dataset;
  const files = Object.entries({ abundance, samples, taxonomy, ...more });
  const paths = Object.fromEntries(files.map(([role, file]) => [role, join(folder, file)]));
  return (await daemon.importPaths(paths, settings)).id;
}

test("pig-starch separates on day 21, and not on day 12", { skip: !reference }, async () => {
  const result = await run({ type: "community", dataset: await importPublished("pig-starch") });
  const on = (day) => result.separation.find(({ study_time }) => study_time === day);
  assert.ok(on(0).p > 0.2 && on(12).p > 0.2 && on(21).q < 0.02);
  assert.match(result.summary, /most clearly at day 21/);
  // Richness zigzags, and the starch arm began below the controls.
  assert.match(result.summary, /Richness took another course .* which way is unsure/);
  assert.doesNotMatch(result.summary, /rose|fell/);
});

test("without the controls' baselines, richness is lower", { skip: !reference }, async () => {
  const dataset = await importPublished("mouse-tumours");
  const { summary } = await run({ type: "community", dataset, treated: { AllAbs: 1 } });
  assert.match(summary, /Richness was lower by 1\d\d \(taxa\) than in the controls at day 0/);
});

test("eggs move neither the community nor Faith's diversity", { skip: !reference }, async () => {
  const dataset = await importPublished("eggs", { tree: "tree.nwk.gz" });
  const result = await run({ type: "community", dataset, distance: "weighted_unifrac" });
  const underEggs = result.separation.find(({ time }) => time === 4);
  assert.deepEqual([underEggs.num_treated, underEggs.num_controls], [19, 19]);
  assert.ok(Math.min(result.p, underEggs.p, outcome(result, "faith_pd").p) > 0.05);
});

test("UniFrac and Faith's diversity ignore the rank", { skip: !reference }, async () => {
  const dataset = await importPublished("coral", { tree: "tree.nwk.gz" });
  const spec = {
    type: "community",
    dataset,
    treated: { streptomycin_low: 1 },
    distance: "unifrac",
  };
  const measures = async (rank) => {
    const { samples } = await run({ ...spec, prepare: { rank } });
    return samples.map((row) => [row.faith_pd, row.from_baseline]);
  };
  const expected = await measures(null);
  for (const rank of ["family", "all"]) assert.deepEqual(await measures(rank), expected);
});

test("the daemon then stops cleanly", () => daemon.stop());
