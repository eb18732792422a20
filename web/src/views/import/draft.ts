// An unfinished import is kept with its tab, so that it outlasts a reload or a look elsewhere.
import type { Api, Dataset } from "../../api/types";
import type { Settings } from "./settings";
import { isRole, type Role, type StoredFile } from "./uploads";

/** A request whose end has not been seen. Sent again under its key, it makes no second study. */
export interface Attempt {
  key: string;
  request: object;
  job?: string;
}

export interface Draft {
  files: StoredFile[];
  settings: Settings;
  attempt?: Attempt;
}

export const EMPTY_DRAFT: Draft = { files: [], settings: {} };

export function draftStore(user: string, revised: Dataset | undefined) {
  const key = `taxashift.import ${user} ${revised?.id ?? ""}`;
  // A name that the draft did not change follows the study's, which may be renamed meanwhile.
  const named = (draft: Draft, name: string | undefined) => ({
    ...draft,
    settings: { ...draft.settings, name },
  });
  return {
    get: () => {
      const draft = JSON.parse(sessionStorage.getItem(key) ?? "null") as Draft | null;
      return draft && named(draft, draft.settings.name ?? revised?.name);
    },
    set: (draft: Draft) => {
      const kept = draft.settings.name === revised?.name ? named(draft, undefined) : draft;
      sessionStorage.setItem(key, JSON.stringify(kept));
    },
    clear: () => sessionStorage.removeItem(key),
  };
}

/** The files and settings that made a study. */
export function draftOf({ name, files, spec }: Dataset): Draft {
  const { encoding, sheets, interventions = [], schedule } = spec as Partial<Api["DatasetRequest"]>;
  const stored = (role: Role, file: Dataset["files"][number]): StoredFile => ({
    id: file.id,
    name: file.name,
    role,
    sheet: sheets?.[role],
    encoding: typeof encoding === "string" ? encoding : encoding?.[role],
    inUse: true,
  });
  const others = ["type", "seed", "revises", "discard_later", "encoding", "sheets"];
  const settings = Object.entries(spec).filter(([key]) => !isRole(key) && !others.includes(key));
  return {
    files: files.flatMap((file) => (isRole(file.field) ? stored(file.field, file) : [])),
    settings: {
      ...Object.fromEntries(settings),
      name,
      sheets: Object.fromEntries(
        Object.entries(sheets ?? {}).filter(([role]) => !files.some(({ field }) => field === role)),
      ),
      courses: Array.isArray(schedule) ? schedule : undefined,
      interventions: interventions.map((one) => {
        if (typeof one === "string") return { column: one };
        return one.column === undefined && (one.after === undefined || one.level !== undefined)
          ? { ...one, column: one.name }
          : one;
      }),
    },
  };
}
