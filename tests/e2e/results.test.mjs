// The names and sizes that a reader of a result sees, on a study that samples other fish each day.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { randomStream } from "./fixtures.mjs";
import { startDaemon } from "./harness.mjs";

const daemon = await startDaemon();
after(() => daemon.stop());

const READS = 1000;
const NAMES = [
  "Aeromonas veronii",
  "a clade within genus Aeromonas",
  "a clade within family Comamonadaceae",
  ...Array.from({ length: 26 }, (_, at) => `Genus${String.fromCharCode(97 + at)} alba`),
];
const ids = NAMES.map((_, at) => `t${at}`);

/** Every fish has the first taxon at the start. Later only a third of the exposed do. */
async function importFish() {
  const random = randomStream(3);
  const samples = [["sample", "subject", "day", "arm", "tank", "length"]];
  const abundance = [["sample", ...ids]];
  for (let tank = 0; tank < 12; tank++) {
    for (const day of [0, 14]) {
      for (let fish = 0; fish < 6; fish++) {
        const id = `f${tank}_${day}_${fish}`;
        const lost = tank % 2 === 1 && day > 0 && fish > 1;
        samples.push([id, id, day, tank % 2 ? "worms" : "none", `T${tank}`, 2 + random()]);
        const reads = ids.map(() => Math.round(READS * (0.5 + random())));
        abundance.push([id, lost ? 0 : reads[0], ...reads.slice(1)]);
      }
    }
  }
  const taxonomy = [["taxon", "description"], ...ids.map((id, at) => [id, NAMES[at]])];
  const request = {
    columns: { group: "tank" },
    interventions: [{ column: "arm", level: "worms", after: 0 }],
  };
  for (const [role, rows] of Object.entries({ abundance, samples, taxonomy })) {
    request[role] = await daemon.upload(`${role}.csv`, rows.map((row) => `${row}\n`).join(""));
  }
  return (await daemon.expect(201, "POST", "/datasets", request)).id;
}

const dataset = await importFish();
const series = (request) => daemon.expect(200, "POST", `/datasets/${dataset}/series`, request);

test("a fall is no larger than one from the usual reads to none", async () => {
  const { result } = await daemon.run({ type: "select", dataset });
  const fold = 2 ** result.taxa.find(({ taxon }) => taxon === "t0").log2_fold_change;
  assert.ok(fold > 1 / (3 * READS) && fold < 1 / 3, String(fold));
});

test("a description that ends in a genus joins it, and the rest form no group", async () => {
  const prepare = { rank: "genus" };
  const { matches, notices } = await series({ prepare, search: "" });
  assert.equal(matches[0].id, "Aeromonas");
  assert.equal(matches.length, NAMES.length - 2);
  assert.match(notices.find(({ code }) => code === "taxa_unclassified").message, /1 of the 29/);
  const [summed, apart] = await Promise.all([
    series({ prepare, taxa: ["Aeromonas"] }),
    series({ taxa: ["t0", "t1"] }),
  ]);
  const [one, other] = apart.series[0].raw[0];
  assert.deepEqual(summed.series[0].raw[0], [one + other]);
});

test("subjects that are split at a median are named in words", async () => {
  const groups = new Set((await series({ by: "length" })).series.map(({ group }) => group));
  assert.deepEqual([...groups].map((name) => name.replace(/\(2\.\d\d?\)$/, "(2.5)")).sort(), [
    "length above its median (2.5)",
    "length up to its median (2.5)",
  ]);
});
