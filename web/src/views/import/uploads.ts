// The files of an import. Their ids are kept in the address, so that a reload loses no upload.
import { useEffect, useRef, useState } from "preact/hooks";
import { asError, call, route, upload } from "../../api/client";
import type { Api } from "../../api/types";
import { setParams, useParams } from "../../app/router";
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
};

export interface Upload {
  key: number;
  name: string;
  progress: number;
  stop: AbortController;
  id?: string;
  preview?: Preview;
  role?: Role;
  error?: Error;
}

export function useUploads(encoding: string) {
  const { limits } = useMe();
  const restored = useRef(useParams().getAll("file"));
  const lastKey = useRef(0);
  const [uploads, setUploads] = useState<Upload[]>([]);

  const change = (key: number, changes: (before: Upload) => Partial<Upload>) =>
    setUploads((all) => all.map((one) => (one.key === key ? { ...one, ...changes(one) } : one)));

  const inspect = (key: number, id: string, query: { encoding: string; sheet?: string }) => {
    const sheet = query.sheet === undefined ? "" : route`&sheet=${query.sheet}`;
    change(key, () => ({ error: undefined }));
    call<Preview>({ path: route`/files/${id}/preview?encoding=${query.encoding}` + sheet }).then(
      (preview) => change(key, ({ role }) => ({ preview, role: role ?? preview.role })),
      (thrown) => change(key, () => ({ preview: undefined, error: asError(thrown) })),
    );
  };

  const start = (name: string, store: (item: Upload) => Promise<Api["File"]>) => {
    const item = { key: ++lastKey.current, name, progress: 0, stop: new AbortController() };
    setUploads((all) => [...all, item]);
    store(item).then(
      (file) => {
        change(item.key, () => ({ id: file.id, name: file.name }));
        inspect(item.key, file.id, { encoding });
      },
      (thrown) => change(item.key, () => ({ error: asError(thrown) })),
    );
  };

  const add = (file: File) =>
    start(file.name, async ({ key, stop }) => {
      // A server can refuse a long body only by hanging up, which a browser cannot explain.
      if (file.size > limits.upload_bytes) {
        throw new Error(
          `This file has ${bytes(file.size)}, and the server takes ${bytes(limits.upload_bytes)} ` +
            "at most. Compress it with gzip.",
        );
      }
      return upload(file, (progress) => change(key, () => ({ progress })), stop.signal);
    });

  useEffect(() => {
    for (const id of restored.current.splice(0)) {
      start("An earlier upload", () => call({ path: route`/files/${id}` }));
    }
  });

  const ids = uploads.flatMap(({ id }) => id ?? []).join(" ");
  useEffect(() => setParams({ file: ids.split(" ").filter(Boolean) }), [ids]);

  return {
    uploads,
    add,
    remove: ({ key, stop }: Upload) => {
      stop.abort();
      setUploads((all) => all.filter((one) => one.key !== key));
    },
    setRole: ({ key }: Upload, role: Role) => change(key, () => ({ role })),
    reread: ({ key, id }: Upload, query: { encoding: string; sheet?: string }) =>
      id && inspect(key, id, query),
  };
}
