// A trial with all that a paper reports: three arms, lineages, a tree and host measurements.
import { asFiles, uniform } from "./trial.mjs";

export const START = 10;
export const DAYS = [START, 17, 24, 38];
export const ARMS = ["none", "oats", "kefir"];

const SUBJECTS = 8;
const GENUS_SIZE = 4;

const firmicute = (family, genus) => `k__Bacteria;p__Firmicutes;f__${family};g__${genus}`;

/** Each has four taxa. `oats` and `kefir` are the logs of their changes on days 17 and 24. */
const GENERA = [
  { lineage: firmicute("Lachnospiraceae", "Clostridium"), oats: 1 },
  { lineage: firmicute("Lachnospiraceae", "Blautia"), kefir: -1.5 },
  { lineage: firmicute("Clostridiaceae", "Clostridium") },
  { lineage: "k__Bacteria", oats: 1.5 },
  { lineage: firmicute("Oscillospiraceae", ""), level: 8 },
  ...Array.from({ length: 24 }, (_, at) => ({
    lineage: `k__Bacteria;p__Bacteroidota;f__Family${at % 3};g__Genus${at}`,
  })),
];

const TAXA = GENERA.flatMap((genus, place) =>
  Array.from({ length: GENUS_SIZE }, (_, at) => ({
    id: `Otu${place * GENUS_SIZE + at + 1}`,
    ...genus,
  })),
);

/** It is found in a few of the subjects on oats alone, on one day. */
export const RARE = "Otu200";
/** Butyrate goes with it. */
export const PARTNER = "Otu30";

const newick = (ids) =>
  ids.length === 1
    ? `${ids[0]}:0.1`
    : `(${newick(ids.slice(0, ids.length >> 1))},${newick(ids.slice(ids.length >> 1))}):0.1`;

/** Gives the dataset. With `ownDays`, each subject comes up to four days after each later visit. */
export async function importPaper(daemon, { ownDays = false } = {}) {
  const random = uniform(5);
  const ids = [...TAXA.map(({ id }) => id), RARE];
  const samples = [["sample", "subject", "day", "arm"]];
  const abundance = [["sample", ...ids]];
  const measurements = [["sample", "glucose", "butyrate"]];
  for (let subject = 0; subject < ARMS.length * SUBJECTS; subject++) {
    const arm = ARMS[subject % ARMS.length];
    for (const day of DAYS) {
      const [id, on] = [`S${subject}_${day}`, Number(day === 17 || day === 24)];
      const logs = TAXA.map(
        (taxon) => (taxon.level ?? 4) + on * (taxon[arm] ?? 0) + 1.5 * random(),
      );
      const slip = ownDays && day > START ? Math.round(40 * random()) / 10 : 0;
      samples.push([id, `mouse${subject}`, day + slip, arm]);
      const rare = arm === "oats" && day === 17 && subject < 21 ? 400 : 0;
      abundance.push([id, ...logs.map((log) => Math.round(Math.exp(log))), rare]);
      const glucose = 5 + 2 * on * Number(arm === "oats") + random();
      const butyrate = 10 + logs[ids.indexOf(PARTNER)] + 0.3 * random();
      measurements.push([id, glucose.toFixed(2), butyrate.toFixed(2)]);
    }
  }
  const taxonomy = [
    ["taxon", "taxonomy"],
    ...TAXA.map(({ id, lineage }) => [id, lineage]),
    [RARE, firmicute("Lactobacillaceae", "Lactobacillus")],
  ];
  const request = {
    name: "paper",
    tree: await daemon.upload("tree.nwk", `${newick(ids)};`),
    interventions: ARMS.slice(1).map((level) => ({
      ...{ name: level, column: "arm", level, reference: "none" },
      ...{ after: START, until: ownDays ? 30 : 24 },
    })),
  };
  for (const { name, content } of asFiles({ abundance, samples, taxonomy, measurements })) {
    request[name.replace(".csv", "")] = await daemon.upload(name, content);
  }
  return daemon.expect(201, "POST", "/datasets", request);
}
