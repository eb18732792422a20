// The real studies under TAXASHIFT_REFERENCE: how to import each, and its files as plain tables.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { reference } from "./harness.mjs";

const tidy = { abundance: "counts.csv", samples: "samples.csv" };
const bySample = (rows) => rows;
const byTaxon = (rows) => rows[0].map((_, column) => rows.map((row) => row[column]));

// `columns` names the sample, subject and time; `arrange` gives the counts a row per sample.
const studies = {
  antibiotics: { files: { ...tidy, schedule: "schedule.csv" } },
  aquaculture: { settings: { interventions: ["pH", "AS"] } },
  diet: { settings: { interventions: ["Plant", "Animal"] } },
  fermented: {
    files: { ...tidy, taxonomy: "taxonomy.csv" },
    settings: { interventions: ["fiber", "fermented"] },
  },
  postpartum: { settings: { interventions: ["postpartum"] } },
  probiotic: { settings: { interventions: ["lgg"] } },
  yogurt: { settings: { interventions: ["yogurt", "yogurt_oats"] } },
  inulin: {
    folder: "as_published/inulin",
    files: { abundance: "otu_table_97.txt", samples: "meta_data.csv" },
    settings: { interventions: [{ name: "inulin", column: "Diet", level: "Inulin", after: 0 }] },
    columns: ["SampleID", "MiceID", "Day"],
    arrange: (rows) => byTaxon(rows.slice(1)),
  },
  clindamycin: {
    folder: "as_published/clindamycin",
    files: { abundance: "vendors.subsample.shared", samples: "vendor_metadata.csv" },
    settings: {
      interventions: [],
      schedule: [{ name: "clindamycin", start: -1, end: -1 }],
      columns: { group: ["experiment", "vendor", "cage"] },
    },
    columns: ["id", "mouse_id", "day"],
    arrange: (rows) => rows.map(([, sample, , ...counts]) => [sample, ...counts]),
  },
};

export const studyPath = (study, file) =>
  join(reference, "studies", studies[study].folder ?? study, file);

/** A file's cells. None of those read has a separator within quotes. */
export const readRows = (study, file) =>
  readFileSync(studyPath(study, file), "utf8")
    .trim()
    .split(/\r?\n/)
    .map((line) => line.replaceAll('"', "").split(file.endsWith(".csv") ? "," : "\t"));

/** Returns the dataset. */
export function importStudy(client, study) {
  const { files = tidy, settings } = studies[study];
  const paths = Object.entries(files).map(([role, file]) => [role, studyPath(study, file)]);
  return client.importPaths(Object.fromEntries(paths), { name: study, ...settings });
}

/** Gives {taxa, samples}. A sample has its file's columns, and subject, time and counts. */
export function readStudy(study) {
  const {
    files = tidy,
    columns: [id, subject, time] = ["sample", "subject", "time"],
    arrange = bySample,
  } = studies[study];
  const [[, ...taxa], ...table] = arrange(readRows(study, files.abundance));
  const counts = new Map(table.map(([sample, ...values]) => [sample, values.map(Number)]));
  const [header, ...rows] = readRows(study, files.samples);
  const samples = rows
    .map((cells) => Object.fromEntries(header.map((name, i) => [name, cells[i]])))
    .filter((row) => counts.has(row[id]))
    .map((row) => ({
      ...row,
      subject: row[subject],
      time: +row[time],
      counts: counts.get(row[id]),
    }));
  return { taxa, samples };
}
