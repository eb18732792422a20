// The screen's names for the API's settings and their values.
import { capitalised, number } from "./format";
import { LEARNERS } from "./words";

export const LABELS = {
  "columns.sample": "Sample id",
  "columns.subject": "Subject",
  "columns.time": "Time",
  "columns.period": "Period",
  "columns.group": "Cage or household",
  "columns.site": "Sites",
  "columns.replicate": "Replicates",
  "columns.measurements": "Measurements to read",
  "columns.measurement_time": "Time of the measurements",
  "columns.load": "Columns of total loads",
  "columns.abundance": "Column of abundances",
  "columns.metadata": "Columns that are no taxa",
  "exclude.taxa": "Taxa to leave out",
  "exclude.samples": "Samples to leave out",
  "exclude.subjects": "Subjects to leave out",
  "align.column": "Count time from",
  "align.level": "That label",
  "interventions[].column": "Column",
  "interventions[].name": "Name",
  "interventions[].level": "Treated means",
  "interventions[].reference": "Untreated means",
  "interventions[].after": "Began at time",
  "interventions[].until": "Ended at time",
  "interventions[].first_sample": "First sample of a period",
  "interventions[].sequences": "Treatments by period",
  name: "Name of the study",
  align: "Count time from",
  randomised: "The arms were assigned by lot",
  empty_subject: "A course without a subject",
  time_zone: "Time zone",
  time_unit: "Its unit",
  time_map: "Time of each visit",
  period_starts: "Start of each period",
  id_pattern: "Pattern of the ids",
  match_ids: "Match sample ids",
  decimal_mark: "Decimal mark",
  date_order: "Dates",
  letter_case: "Labels that differ in case",
  empty_as_zero: "An empty abundance is",
  keep_organelles: "Keep chloroplasts and mitochondria",
  scale: "The abundances are",
  orientation: "Samples are in",
  level: "Level to read",
  encoding: "Text encoding",
  sheet: "Sheet",
  keep: "Keep only some samples",
  covariates: "Covariates",
  categorical: "Columns to take as labels",
};

/** Those of analyses and plans. */
export const JOB_LABELS = {
  "prepare.rank": "Rank",
  "prepare.min_prevalence": "Least prevalence (%)",
  "prepare.transform": "Transform",
  "prepare.min_reads": "Fewest reads",
  "prepare.step": "Time step",
  "prepare.until": "Train until time",
  "prepare.interpolation": "Between samples",
  "prepare.covariates": "Covariates that may change the response",
  "prepare.subjects": "Subjects to train on",
  "prepare.adjust": "Adjust for",
  "prepare.exclude.taxa": "Leave out taxa",
  "prepare.exclude.samples": "Leave out samples",
  "prepare.exclude.subjects": "Leave out subjects",
  "model.learner": "Learner",
  "model.abundance_lags": "Abundance lags",
  "model.intervention_lags": "Intervention lags",
  "moderator.covariate": "Host factor",
  shift: "Judge each taxon against the typical one",
  seed: "Seed",
  fdr: "False discovery rate",
  splits: "Splits",
  folds: "Folds",
  horizon: "Look ahead",
  noise_sd: "Noise (SD of log)",
  subject_sd: "Baselines (SD of log)",
  not_carried: "Share that lack a taxon",
  detection_limit: "Reads at the limit of detection",
  half_time: "Half-time of the response",
  recovery_half_time: "Half-time of the recovery",
  response_sd: "Response (SD ÷ mean)",
  drift_sd: "Drift (SD of log)",
  missed: "Share of samples lost",
  cage_size: "Subjects per cage",
  cage_share: "Variance that a cage shares",
  control_share: "Share of controls",
  target_power: "Target power",
  repeats: "Simulations per size",
  fold_change: "Fold change",
  responders: "Taxa that respond",
  responder_prevalence: "Responders’ least prevalence",
  "course.from": "Treated from",
  "course.to": "Treated until",
  "second_course.from": "Second period from",
  "second_course.to": "Second period until",
};

export const TRANSFORM_NAMES = {
  size_factor_asinh: "Size factors, then asinh",
  size_factor: "Size factors",
  relative: "Relative abundance",
  clr: "Centred log-ratio",
  asinh: "asinh",
  share_asinh: "Shares, then asinh",
  none: "None",
};

export const CHOICES = {
  scale: {
    counts: "Read counts",
    relative: "Shares, or other relative values",
    absolute: "Absolute amounts",
    transformed: "Already transformed",
  },
  orientation: { samples_in_rows: "Rows", samples_in_columns: "Columns" },
  match_ids: {
    exact: "Exactly",
    case: "In any case",
    punctuation: "Whatever their punctuation",
    r_names: "As R changed them",
    numbers: "As a spreadsheet changed them",
    suffix: "Without a pipeline's suffix",
    path: "Within the names of files",
  },
  decimal_mark: { ".": "Point", ",": "Comma" },
  date_order: { day_month: "Day, then month", month_day: "Month, then day" },
  letter_case: { merge: "Are the same", keep: "Are different" },
  empty_subject: { above: "For the subject above", everyone: "For every subject" },
  empty_as_zero: { false: "A fault", true: "Zero" },
  "interventions[].first_sample": { baseline: "Before its treatment", treated: "Already treated" },
};

export const lookUp = <T>(table: Record<string, T> | undefined, key: string) =>
  table && Object.hasOwn(table, key) ? table[key] : undefined;

/** The setting that a fault's path lies in, such as `keep` for keep.site. */
export const settingAt = (field: string) =>
  field
    .replace(/\[\d+\]/, "[]")
    .replace(/^(keep|encoding)\..*/, "$1")
    .replace(/^sheets\..*/, "sheet");

export const labelAt = (field: string) => lookUp(LABELS, settingAt(field));

export const choicesAt = (field: string) =>
  lookUp<Record<string, string>>(CHOICES, settingAt(field));

export const choiceName = (field: string, choice: string) =>
  lookUp(choicesAt(field), choice) ?? choice;

/** The screen's name for a setting. One that has no control is spelt out. */
export const settingName = (field: string) =>
  labelAt(field) ??
  lookUp(JOB_LABELS, field.replace(/^fit\.|\[\d+\]/g, "")) ??
  capitalised(
    field
      .replace(/^(fit\.)?(prepare\.|model\.(settings\.)?)?/, "")
      .replace(/\[(\d+)\]/g, (_, index: string) => ` ${Number(index) + 1}`)
      .replaceAll(".", ", ")
      .replaceAll("_", " "),
  );

const VALUES: Record<string, string> = { ...LEARNERS, ...TRANSFORM_NAMES };
const SPELT_ITEMS = 6;

function valueInWords(value: unknown): string {
  if (value == null) return "automatic";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "string") return lookUp(VALUES, value) ?? value;
  if (typeof value === "number") return String(value);
  const items = Array.isArray(value)
    ? value.map(valueInWords)
    : Object.entries(value).map(([key, one]) => `${key} ${valueInWords(one)}`);
  const more = items.length > SPELT_ITEMS ? ` and ${items.length - SPELT_ITEMS} more` : "";
  return items.slice(0, SPELT_ITEMS).join(", ") + more || "none";
}

/** Such as "Rank: genus". */
export function settingInWords(path: string, value: unknown): string {
  const label = settingName(path);
  const inPercent = label.endsWith("(%)") && typeof value === "number";
  return `${label}: ${inPercent ? number(100 * value) : valueInWords(value)}`;
}
