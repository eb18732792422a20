// The changes of settings that mend a fault in one click.
import type { Fault } from "../../api/types";
import { joined } from "../../text/format";
import { choiceName, choicesAt, lookUp, settingAt } from "../../text/settings";
import type { Settings } from "./settings";

export interface Mend {
  label: string;
  /** The settings afterwards. */
  settings: Settings;
  /** It only brings up fields, which the user must fill in. */
  asks?: true;
}

/** Their choices are keys that each need a value, for which the form has fields. */
const KEYED = ["time_map", "period_starts", "interventions[].sequences"];

/** A copy with the value at a fault's path, such as interventions[0].level, replaced. */
export function withValueAt(settings: Settings, field: string, value: unknown): Settings {
  const replace = (at: unknown, [key, ...rest]: string[]): unknown => {
    if (key === undefined) return value;
    if (Array.isArray(at)) {
      return at.map((one: unknown, index) => (index === Number(key) ? replace(one, rest) : one));
    }
    const parent = (at ?? {}) as Record<string, unknown>;
    return { ...parent, [key]: replace(parent[key], rest) };
  };
  // The name of a column may hold dots itself.
  const path = field.startsWith("keep.") ? ["keep", field.slice(5)] : field.split(/[.[\]]+/);
  return replace(settings, path.filter(Boolean)) as Settings;
}

interface Remedy {
  field: string;
  value?: unknown;
}

const namesIn = (value: unknown) => [value].flat().map(String);

/** By setting: the words on the button for a value. `column` is the fault's. */
const WORDS: Record<string, (value: unknown, column?: string) => string> = {
  keep: (value) => `Keep only “${String(value)}”`,
  "interventions[].reference": (value) => `“${String(value)}” is untreated`,
  "interventions[].level": (value) => `“${String(value)}” is treated`,
  empty_as_zero: () => "Read them as zero",
  align: (value) => `From ${value ? "each subject's" : "the study's"} first sample`,
  "columns.site": (value) => `A series for each ${String(value)}`,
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
};

export function remedyName({ field, value }: Remedy, column?: string): string {
  const words = lookUp(WORDS, settingAt(field));
  if (words) return words(value, column);
  return choicesAt(field) ? choiceName(field, String(value)) : `Use “${joined(namesIn(value))}”`;
}

export function mendsFor(fault: Fault, settings: Settings): Mend[] {
  const { code, field = "", column, remedies = [] } = fault;
  // The form holds this version's settings, so sending them to the latest would undo it unasked.
  if (code === "not_latest") {
    return [
      { label: "Revise this version anyway", settings: { ...settings, discard_later: true } },
    ];
  }
  if (code === "arm_without_start") {
    const sequences = field.replace(/after$/, "sequences");
    return [
      { label: "It is an arm", settings: withValueAt(settings, field, ""), asks: true },
      { label: "It is a sequence", settings: withValueAt(settings, sequences, {}), asks: true },
    ];
  }
  if (KEYED.includes(settingAt(field))) return [];
  const named = Object.keys(choicesAt(field) ?? {}).map((value) => ({ field, value }));
  return (remedies.length > 0 ? remedies : named).map((remedy) => ({
    label: remedyName(remedy, column),
    settings: withValueAt(settings, remedy.field, remedy.value),
  }));
}

/** The keys for which a fault asks values. */
export const askedKeys = (faults: Fault[], field: string) =>
  faults.flatMap((fault) => (fault.field === field ? (fault.choices ?? []) : []));
