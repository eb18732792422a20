// The words on the button that sets a field to a value.
import type { Remedy } from "../api/types";
import { joined, number } from "./format";
import { choiceName, choicesAt, labelAt, lookUp, settingAt, settingInWords } from "./settings";

export const NONE_UNTREATED = "None: only the baselines are untreated";

const namesIn = (value: unknown) => [value].flat().map(String);

/** Such as "drug at 10". A text names an intervention as it was given. */
const scenarioName = (value: unknown) =>
  typeof value === "string"
    ? value
    : joined(
        Object.entries(value as object).map(([name, dose]) =>
          typeof dose === "number" ? `${name} at ${number(dose)}` : name,
        ),
      );

const groupName = (value: unknown) =>
  value === null ? "They are independent" : `They are grouped by ${joined(namesIn(value))}`;

/** By setting. `column` is the diagnostic's. */
const WORDS: Record<string, (value: unknown, column?: string) => string> = {
  keep: (value) => `Keep only “${String(value)}”`,
  "interventions[].reference": (value) =>
    namesIn(value).length > 0 ? `“${String(value)}” is untreated` : NONE_UNTREATED,
  "interventions[].after": () => "It is an arm",
  "interventions[].sequences": () => "It is a sequence",
  time_map: () => "Take the column's own times",
  categorical: () => "Take it as labels",
  revises: () => "Revise the latest version instead",
  discard_later: () => "Revise this version anyway",
  subjects: (value) => `Try ${joined(namesIn(value))} subjects`,
  "interventions[].level": (value) => `“${String(value)}” is treated`,
  empty_as_zero: () => "Read them as zero",
  keep_organelles: () => "Keep them",
  align: (value) => `From ${value ? "each subject's" : "the study's"} first sample`,
  "columns.site": (value) => `A series for each ${String(value)}`,
  "columns.group": groupName,
  "columns.subject": (value, column) =>
    Array.isArray(value) ? `Different subjects in each ${column}` : `Use “${String(value)}”`,
  "columns.replicate": (value, column) =>
    `The same subjects, whatever their ${column ?? joined(namesIn(value))}`,
  "columns.measurements": (value, column) =>
    column ? `Leave out ${column}` : joined(namesIn(value)),
  "columns.measurement_time": (value) =>
    typeof value === "string" ? `Use “${value}”` : "One value per subject",
  "columns.metadata": (value, column) =>
    namesIn(value).includes(column ?? "") ? "They are no taxa" : "They are taxa",
  group: groupName,
  treated: (value) => `Ask for ${scenarioName(value)}`,
  control: (value) => `Compare it with ${scenarioName(value)} instead`,
  times: () => "Ask for those times alone",
  randomised: (value) => `The arms were ${value ? "" : "not "}assigned by lot`,
  "prepare.adjust": (value) =>
    namesIn(value).length > 0
      ? `Adjust for ${joined(namesIn(value))}`
      : "Show the result without adjusting",
};

/** A name from the user's own files needs no label. */
const valueName = (field: string, value: unknown) =>
  labelAt(field) ? `Use “${joined(namesIn(value))}”` : settingInWords(field, value);

export function remedyName({ field, value }: Remedy, column?: string): string {
  const words = lookUp(WORDS, settingAt(field));
  if (words) return words(value, column);
  return choicesAt(field) ? choiceName(field, String(value)) : valueName(field, value);
}
