import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError, asError, call, callPatiently, route, upload } from "../../api/client";
import type { Api } from "../../api/types";
import { useMe } from "../../app/session";
import { bytes } from "../../text/format";

export type Preview = Api["FilePreview"];
export type Role = Preview["role"];

export const ROLES: Record<Role, string> = {
  abundance: "Abundances",
  samples: "Samples",
  subjects: "Subjects",
  taxonomy: "Taxonomy",
  schedule: "Schedule of doses",
  loads: "Total loads",
  tree: "Tree of the taxa",
  measurements: "Host measurements",
};

export const isRole = (name: string): name is Role => Object.hasOwn(ROLES, name);

/** How a file is read. */
export interface Reading {
  role?: Role;
  sheet?: string;
  encoding?: string;
}

export interface StoredFile extends Reading {
  id: string;
  name: string;
  /** By a study, so that it cannot be deleted. */
  inUse?: boolean;
}

export interface Upload extends Omit<StoredFile, "id"> {
  key: number;
  progress: number;
  /** Ends the upload or the preview that is under way. */
  stop: AbortController;
  id?: string;
  preview?: Preview;
  error?: Error;
  /** The encoding of the file that it replaced, which is tried if it is no UTF-8. */
  likely?: string;
}

/** What a draft keeps of the uploads. */
export const storedFiles = (uploads: Upload[]): StoredFile[] =>
  uploads.flatMap(({ id, name, role, sheet, encoding, inUse }) =>
    id === undefined ? [] : { id, name, role, sheet, encoding, inUse },
  );

/** The columns to choose from, if an archive's preview failed only for want of that choice. */
export function valueColumns(error: Error | undefined): string[] | undefined {
  const [fault] = error instanceof ApiError ? error.faults : [];
  return fault?.field === "columns.abundance" ? fault.choices : undefined;
}

let lastKey = 0;
const entry = (file: Omit<Upload, "key" | "progress" | "stop">): Upload => ({
  ...file,
  key: ++lastKey,
  progress: 0,
  stop: new AbortController(),
});

export function useUploads(restored: StoredFile[]) {
  const { limits } = useMe();
  const [uploads, setUploads] = useState(() => restored.map(entry));

  const change = (key: number, changes: (before: Upload) => Partial<Upload>) =>
    setUploads((all) => all.map((one) => (one.key === key ? { ...one, ...changes(one) } : one)));

  const inspect = (item: Upload) => {
    const { key, id = "", sheet, encoding = "UTF-8", likely, stop } = item;
    const { signal } = stop;
    const path =
      route`/files/${id}/preview?encoding=${encoding}` + (sheet ? route`&sheet=${sheet}` : "");
    callPatiently<Preview>({ path }, signal).then(
      (preview) => change(key, ({ role }) => ({ preview, role: role ?? preview.role })),
      (thrown) => {
        const error = asError(thrown);
        if (signal.aborted) return;
        if (likely && error instanceof ApiError && error.faults[0]?.code === "encoding") {
          const retried = { encoding: likely, likely: undefined };
          change(key, () => retried);
          inspect({ ...item, ...retried });
          return;
        }
        change(key, ({ role }) => ({ error, role: valueColumns(error) ? "abundance" : role }));
      },
    );
  };

  const unread = useRef([...uploads]);
  useEffect(() => unread.current.splice(0).forEach(inspect));

  /** Also deletes the files that nothing else needs. If that fails, they expire all the same. */
  const remove = (gone: Upload[]) => {
    const keys = gone.map(({ key }) => key);
    const needed = uploads.filter((one) => one.inUse || !keys.includes(one.key));
    for (const { stop } of gone) stop.abort();
    for (const id of new Set(gone.map((one) => one.id))) {
      if (id === undefined || needed.some((one) => one.id === id)) continue;
      call({ method: "DELETE", path: route`/files/${id}` }).catch(() => undefined);
    }
    setUploads((all) => all.filter(({ key }) => !keys.includes(key)));
  };

  const store = async (file: File, items: [Upload, ...Upload[]]) => {
    // A server can refuse a long body only by hanging up, which a browser cannot explain.
    if (file.size > limits.upload_bytes) {
      throw new Error(
        `This file has ${bytes(file.size)}, and the server takes ${bytes(limits.upload_bytes)} ` +
          "at most. Compress it with gzip.",
      );
    }
    const [{ key, stop }] = items;
    const report = (progress: number) => change(key, () => ({ progress }));
    const { id, name } = await upload(file, report, stop.signal);
    for (const item of items) {
      change(item.key, () => ({ id, name }));
      inspect({ ...item, id });
    }
  };

  /** If it replaces those with its name, it is read for the same things. */
  const add = (file: File, { replacing = false } = {}) => {
    const { name } = file;
    const replaced = uploads.filter((one) => replacing && one.name === name);
    const [first = entry({ name }), ...rest] = replaced.map(({ role, sheet, encoding }) =>
      entry({ name, role, sheet, likely: encoding }),
    );
    remove(replaced);
    setUploads((all) => [...all, first, ...rest]);
    store(file, [first, ...rest]).catch((thrown) => {
      for (const { key } of [first, ...rest]) change(key, () => ({ error: asError(thrown) }));
    });
  };

  const reread = (item: Upload, reading: Reading) => {
    const fresh = {
      ...reading,
      likely: undefined,
      preview: undefined,
      error: undefined,
      stop: new AbortController(),
    };
    item.stop.abort();
    change(item.key, () => fresh);
    inspect({ ...item, ...fresh });
  };

  /** Reads one more sheet of a workbook, as a file of its own. */
  const addSheet = ({ id, name, inUse }: Upload, sheet: string) => {
    const item = entry({ id, name, inUse, sheet });
    setUploads((all) => [...all, item]);
    inspect(item);
  };

  const setRole = ({ key }: Upload, role: Role) => change(key, () => ({ role }));
  return { uploads, add, addSheet, remove, reread, setRole };
}

export type Uploads = ReturnType<typeof useUploads>;
