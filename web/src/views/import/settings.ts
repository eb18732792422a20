import type { Api, Fault } from "../../api/types";
import { joined } from "../../text/format";
import { type Preview, type Role, ROLES, type Upload, valueColumns } from "./uploads";

export type Column = Preview["columns"][number];
export type InterventionDraft = Api["InterventionRequest"];

type OfFiles = Role | "encoding" | "revises";

export type Settings = Omit<Api["DatasetRequest"], OfFiles | "interventions"> & {
  interventions?: InterventionDraft[];
  /** A schedule that came in a request, not in a file. */
  courses?: Api["Course"][];
};

export interface SettingsProps {
  uploads: Upload[];
  settings: Settings;
  /** Those of the last try. */
  faults: Fault[];
  onChange: (changes: Settings) => void;
}

export const withRole = (uploads: Upload[], role: Role) => uploads.find((one) => one.role === role);

/** A column of which only the name is known. */
export const unseenColumn = (name: string): Column => ({
  name,
  type: "text",
  role: null,
  distinct: Infinity,
  missing: 0,
  levels: [],
});

/** Those of the samples table, or else of the abundances, and those that the ids are split into. */
export function sampleColumns(uploads: Upload[], { id_pattern }: Settings): Column[] {
  const sheet = withRole(uploads, "samples")?.preview;
  const own = (sheet ?? withRole(uploads, "abundance")?.preview)?.columns ?? [];
  // A sheet that looked like abundances was previewed without its columns.
  const header = own.length === 0 ? (sheet?.head[0] ?? []) : [];
  const parts = id_pattern?.match(/(?<=\{)[^{}]+(?=\})/g) ?? [];
  return [...own, ...[...header, ...parts].filter(Boolean).map(unseenColumn)];
}

/** The columns of the samples, then those that only the subjects table has. */
export function describedColumns(uploads: Upload[], settings: Settings): Column[] {
  const samples = sampleColumns(uploads, settings);
  const subjects = withRole(uploads, "subjects")?.preview?.columns ?? [];
  const added = subjects.filter(({ name }) => !samples.some((column) => column.name === name));
  return [...samples, ...added.map((column) => ({ ...column, constant_within_subject: true }))];
}

/** The column that was chosen, or else the preview's guess. A guess is shown but never sent: left
 * to itself, the server checks its own choice and asks if in doubt. */
export function columnFor(
  uploads: Upload[],
  settings: Settings,
  role: "sample" | "subject" | "time",
) {
  const chosen = [settings.columns?.[role] ?? []].flat().at(-1);
  return sampleColumns(uploads, settings).find((column) =>
    chosen === undefined ? column.role === role : column.name === chosen,
  );
}

/** Which label of an arm means treated is never guessed: a wrong one would turn every sign. */
export function interventionFor(column: Column): InterventionDraft {
  return column.constant_within_subject
    ? { column: column.name, after: "" }
    : { column: column.name };
}

/** Until the user says otherwise, the interventions are those that the previews suggest. */
export function withGuesses(uploads: Upload[], chosen: Settings): Settings {
  const columns = withRole(uploads, "schedule") ? [] : describedColumns(uploads, chosen);
  const named = columns.filter(({ role }) => role === "intervention");
  const arms = columns.filter(({ role }) => role === "arm").slice(0, 1);
  return { interventions: (named.length > 0 ? named : arms).map(interventionFor), ...chosen };
}

/** An arm's numbers are doses only if some are zero; 1 and 2 are labels. */
export const holdsDoses = (column: Column | undefined) => column?.min === 0;

export function whyNotReady(uploads: Upload[], settings: Settings): string | false {
  if (uploads.some(({ error }) => error && !valueColumns(error)))
    return "Replace or remove the files that could not be read.";
  if (uploads.some(({ preview, error }) => !preview && !error)) return "Waiting for the files…";
  if (uploads.some(({ error }) => error) && !settings.columns?.abundance) {
    return "Choose the column of abundances.";
  }
  const twin = uploads.find((one) => one.role && withRole(uploads, one.role) !== one)?.role;
  if (twin) return `Two files are marked “${ROLES[twin]}”. Say what each holds, or remove one.`;
  if (!withRole(uploads, "abundance")) return "Add a table of abundances.";
  const columns = describedColumns(uploads, settings);
  if (settings.columns?.group === undefined && columns.some(({ role }) => role === "group")) {
    return "Say whether subjects share cages or households.";
  }
  const lacksLevel = ({ column, after, level, reference }: InterventionDraft) =>
    column !== undefined &&
    after !== undefined &&
    (level ?? reference) === undefined &&
    !holdsDoses(columns.find(({ name }) => name === column));
  if (settings.interventions?.some(lacksLevel)) return "Say which label means treated.";
  const treated =
    settings.interventions?.length || settings.courses?.length || withRole(uploads, "schedule");
  if (treated) return false;
  return columns.length > 0
    ? "Add an intervention."
    : "Add a sheet of samples, or an intervention.";
}

/** A typed time is a number if it reads as one, and otherwise a date for the server to read. */
function moment(text: string | number | undefined) {
  if (typeof text !== "string") return text;
  if (text.trim() === "") return undefined;
  return Number.isFinite(Number(text)) ? Number(text) : text.trim();
}

export function defaultName({ interventions = [] }: Settings): string {
  const names = interventions.flatMap((one) => one.name?.trim() || (one.level ?? one.column ?? []));
  return `${joined(names.map(String)) || "Untitled"} study`.slice(-200);
}

/** Every role is named, with null for no file, since a revision keeps what it is not told. */
export function datasetRequest(uploads: Upload[], { courses, ...settings }: Settings) {
  const byRole = (value: (upload: Upload) => string | undefined) =>
    Object.fromEntries(uploads.flatMap((one) => (one.role ? [[one.role, value(one)]] : [])));
  return {
    ...settings,
    ...Object.fromEntries(Object.keys(ROLES).map((role) => [role, null])),
    schedule: courses ?? null,
    ...byRole(({ id }) => id),
    name: settings.name?.trim() || defaultName(settings),
    sheets: { ...settings.sheets, ...byRole(({ sheet, preview }) => sheet ?? preview?.sheet) },
    encoding: byRole(({ encoding }) => encoding),
    interventions: settings.interventions?.map(({ name, after, until, ...rest }) => ({
      ...rest,
      name: name?.trim() || undefined,
      after: moment(after),
      until: moment(until),
    })),
  };
}
