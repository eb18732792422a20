// The changes of settings that mend a fault in one click.
import type { Fault } from "../../api/types";
import { choiceName, choicesAt, settingAt } from "../../text/settings";
import { columnFor, type Settings } from "./settings";
import type { Upload } from "./uploads";

export interface Mend {
  label: string;
  /** The settings afterwards. */
  settings: Settings;
  /** It only brings up fields, which the user must fill in. */
  asks?: true;
}

/** Their choices are keys that each need a value, for which the form has fields. */
const KEYED = ["time_map", "period_starts", "interventions[].sequences"];
/** These are set on the file's own card. */
const OF_FILES = ["encoding", "sheet"];

/** A copy with the value at a fault's path, such as interventions[0].level, replaced. */
function withValueAt(settings: Settings, field: string, value: unknown): Settings {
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

function choiceMends({ field = "", choices }: Fault, settings: Settings): Mend[] {
  const setting = settingAt(field);
  if (field === "" || KEYED.includes(setting) || OF_FILES.includes(setting)) return [];
  const named = choicesAt(field);
  const label = (choice: string) => {
    if (setting === "keep") return `Keep only “${choice}”`;
    if (setting === "interventions[].reference") return `“${choice}” is untreated`;
    if (setting === "interventions[].level") return `“${choice}” is treated`;
    if (setting === "empty_as_zero") return "Read them as zero";
    return named ? choiceName(field, choice) : `Use “${choice}”`;
  };
  return (choices ?? Object.keys(named ?? {})).map((choice) => ({
    label: label(choice),
    settings: withValueAt(
      settings,
      field,
      setting === "empty_as_zero" ? choice === "true" : choice,
    ),
  }));
}

/** Samples of one subject differ in the fault's column. */
function splitMends({ code, column = "" }: Fault, subject: string, settings: Settings): Mend[] {
  const within = (...names: string[]) => withValueAt(settings, "columns.subject", names);
  const merged = { ...settings, categorical: [...(settings.categorical ?? []), column] };
  if (code === "several_sites") {
    return [
      { label: `A series for each ${column}`, settings: within(subject, column) },
      { label: "All as one series", settings: merged },
    ];
  }
  const apart = {
    label: `Different subjects in each ${column}`,
    settings: within(column, subject),
  };
  return settings.interventions?.some((one) => one.column === column)
    ? [apart]
    : [apart, { label: "Repeats, to be averaged", settings: merged }];
}

export function mendsFor(fault: Fault, uploads: Upload[], settings: Settings): Mend[] {
  const { code, field = "", column, choices } = fault;
  if (code === "arm_without_start") {
    const sequences = field.replace(/after$/, "sequences");
    return [
      { label: "It is an arm", settings: withValueAt(settings, field, ""), asks: true },
      { label: "It is a sequence", settings: withValueAt(settings, sequences, {}), asks: true },
    ];
  }
  const subject = columnFor(uploads, settings, "subject")?.name;
  const split =
    code === "several_sites" || (field === "columns.subject" && column !== undefined && !choices);
  return [
    ...choiceMends(fault, settings),
    ...(split && subject !== undefined ? splitMends(fault, subject, settings) : []),
  ];
}

/** The keys for which a fault asks values. */
export const askedKeys = (faults: Fault[], field: string) =>
  faults.flatMap((fault) => (fault.field === field ? (fault.choices ?? []) : []));
