import type { Api } from "../../api/types";
import type { Preview, Role, Upload } from "./uploads";

export type Column = Preview["columns"][number];
export type InterventionDraft = Api["InterventionRequest"];

export type Settings = Omit<Api["DatasetRequest"], Role | "interventions"> & {
  interventions?: InterventionDraft[];
};

export const withRole = (uploads: Upload[], role: Role) => uploads.find((one) => one.role === role);

/** The columns of the samples table, then those that only the subjects table has. */
export function describedColumns(uploads: Upload[]): Column[] {
  const samples = withRole(uploads, "samples")?.preview?.columns ?? [];
  const subjects = withRole(uploads, "subjects")?.preview?.columns ?? [];
  const added = subjects.filter(({ name }) => !samples.some((column) => column.name === name));
  return [...samples, ...added.map((column) => ({ ...column, constant_within_subject: true }))];
}

/** Which label of an arm means treated is never guessed: a wrong one would turn every sign. */
export function interventionFor(column: Column): InterventionDraft {
  return column.constant_within_subject
    ? { column: column.name, after: "" }
    : { column: column.name };
}

/** The settings that the previews suggest, under those that the user chose. */
export function withGuesses(uploads: Upload[], chosen: Settings): Settings {
  const samples = withRole(uploads, "samples")?.preview?.columns ?? [];
  const all = describedColumns(uploads);
  const only = (columns: Column[], role: Column["role"]) => {
    const found = columns.filter((column) => column.role === role);
    return found.length === 1 ? found[0]?.name : undefined;
  };
  const scheduled = withRole(uploads, "schedule") !== undefined;
  const named = samples.filter(({ role }) => role === "intervention");
  const arms = all.filter(({ role }) => role === "arm").slice(0, 1);
  return {
    interventions: scheduled ? [] : (named.length > 0 ? named : arms).map(interventionFor),
    ...chosen,
    columns: {
      sample: only(samples, "sample"),
      subject: only(samples, "subject"),
      time: only(samples, "time"),
      group: only(all, "group"),
      ...chosen.columns,
    },
  };
}

/** A typed time is a number if it reads as one, and otherwise a date for the server to read. */
function moment(text: string | number | undefined) {
  if (typeof text !== "string") return text;
  if (text.trim() === "") return undefined;
  return Number.isFinite(Number(text)) ? Number(text) : text.trim();
}

export const lacksLevel = ({ column, after, level }: InterventionDraft) =>
  column !== undefined && after !== undefined && level === undefined;

export function defaultName({ interventions = [] }: Settings): string {
  const [first] = interventions;
  return `${first?.name?.trim() || (first?.level ?? first?.column ?? "Untitled")} study`.slice(
    -200,
  );
}

export function datasetRequest(uploads: Upload[], settings: Settings) {
  const files = uploads.flatMap(({ role, id }) => (role ? [[role, id] as const] : []));
  const sheets = uploads.flatMap(({ role, preview }) =>
    role && (preview?.sheets?.length ?? 0) > 1 ? [[role, preview?.sheet] as const] : [],
  );
  return {
    ...settings,
    ...Object.fromEntries(files),
    name: settings.name?.trim() || defaultName(settings),
    sheets: Object.fromEntries(sheets),
    interventions: settings.interventions?.map(({ name, after, until, ...rest }) => ({
      ...rest,
      name: name?.trim() || undefined,
      after: moment(after),
      until: moment(until),
    })),
  };
}

/** A copy with the value at a fault's path, such as interventions[0].level, replaced. */
export function withValueAt(settings: Settings, field: string, value: string): Settings {
  const replace = (at: unknown, [key, ...rest]: string[]): unknown => {
    if (key === undefined) return field === "empty_as_zero" ? value === "true" : value;
    if (Array.isArray(at)) return at.with(Number(key), replace(at[Number(key)], rest));
    const parent = (typeof at === "object" ? at : {}) as Record<string, unknown>;
    return { ...parent, [key]: replace(parent[key], rest) };
  };
  return replace(settings, field.split(/[.[\]]+/).filter(Boolean)) as Settings;
}
