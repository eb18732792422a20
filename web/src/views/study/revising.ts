import { call } from "../../api/client";
import { withValueAt } from "../../api/specs";
import type { Dataset, Remedy } from "../../api/types";
import { useMe } from "../../app/session";

export function useMayRevise({ owner, files }: Dataset): boolean {
  const me = useMe();
  return owner === me.name && !me.read_only && files.length > 0;
}

/** Makes a new version of a study, with one setting changed. */
export function revise({ id, name, spec }: Dataset, { field, value }: Remedy) {
  const [root = ""] = field.split(/[.[]/);
  const changed: Record<string, unknown> = withValueAt(spec, field, value);
  const body = { revises: id, name, [root]: changed[root] };
  return call<Dataset>({ method: "POST", path: "/datasets", body });
}
