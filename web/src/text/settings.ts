// The screen's names for the API's settings. Controls and the server's messages both take them
// from here, so that a message always names a control that is there.

export const LABELS = {
  "columns.sample": "Sample id",
  "columns.subject": "Subject",
  "columns.time": "Time",
  "columns.period": "Period",
  "columns.group": "Cage or household",
  "columns.load": "Columns of total loads",
  "columns.abundance": "Column of abundances",
  "columns.metadata": "Columns that are no taxa",
  "exclude.taxa": "Taxa to leave out",
  "exclude.samples": "Samples to leave out",
  "exclude.subjects": "Subjects to leave out",
  "align.column": "Count time from",
  "align.level": "That label",
  "prepare.rank": "Rank",
  "interventions[].column": "Column",
  "interventions[].name": "Name",
  "interventions[].level": "Treated means",
  "interventions[].reference": "Untreated means",
  "interventions[].after": "Began at time",
  "interventions[].until": "Ended at time",
  "interventions[].first_sample": "First sample of a period",
  "interventions[].sequences": "Treatments by period",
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
  empty_as_zero: { false: "A fault", true: "Zero" },
  "interventions[].first_sample": { baseline: "Before its treatment", treated: "Already treated" },
};

const lookUp = <T>(table: Record<string, T> | undefined, key: string) =>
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

/** Advice that is written as JSON, where the screen has buttons. */
const PHRASES: [RegExp, string][] = [
  [/ When did the treatment begin\? Give it as .*/, " Or is it the sequence of a crossover?"],
  [/(?<=^Samples of one subject differ in .*\.) Set keep\..*/, " Which are to be analysed?"],
  [/ If they are different subjects, set columns\.subject to \[.*/, " What are they?"],
  [/, as in \{".*\]\}/, ""],
  [/import again with columns\.group set to it, or to null/, "you are asked about it"],
  [/give columns\.group as a list with/, "revise the study, and beside columns.group choose"],
  [/leave out `after`/, "say that it holds each sample's state"],
  [/set id_pattern or columns\./, "set id_pattern, or choose the columns."],
  [/an id_pattern/, "id_pattern,"],
];

const PATH = String.raw`interventions\[\d+\]\.\w+|[a-z]+(?:[._][a-z]+)+`;
/** These are plain words too, and name a setting only after "set" or "in". */
const WORD = String.raw`(?<=[Ss]et )(?:scale|orientation|level|encoding|sheet|align)|(?<= in )categorical`;
const MENTION = new RegExp(String.raw`\b(${PATH}|${WORD})\b|\x60(\w+)\x60`, "g");

/** A message of the server, with the names of controls in place of those of fields. */
export function inScreenWords(message: string): string {
  let choices: Record<string, string> | undefined;
  const plain = PHRASES.reduce((text, [from, to]) => text.replace(from, to), message);
  const named = plain.replace(MENTION, (whole, bare?: string, ticked?: string) => {
    const field = bare ?? ticked ?? "";
    const label = labelAt(field === "align" ? "align.column" : field);
    choices ??= choicesAt(field);
    return label ? `“${label}”` : whole;
  });
  return named.replace(/(?<= to )"?(\w+)"?/g, (whole, value: string) => {
    const name = lookUp(choices, value);
    return name ? `“${name}”` : whole;
  });
}
