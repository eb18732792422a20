import type { Remedy } from "./types";

/** JSON in which the order of the keys does not matter. */
const canonical = (value: unknown) =>
  JSON.stringify(value, (_key, inner: unknown) =>
    inner && typeof inner === "object" && !Array.isArray(inner)
      ? Object.entries(inner)
          .filter(([, entry]) => entry !== undefined)
          .sort(([a], [b]) => a.localeCompare(b))
      : inner,
  );

export const sameSpec = (a: unknown, b: unknown) => canonical(a) === canonical(b);

/** The settings by their paths, such as "prepare.step". */
export function flattened(value: unknown, path: string[] = []): Map<string, unknown> {
  const nested = typeof value === "object" && value !== null && !Array.isArray(value);
  const entries = nested ? Object.entries(value) : [];
  if (entries.length === 0) return new Map([[path.join("."), value]]);
  return new Map(entries.flatMap(([key, inner]) => [...flattened(inner, [...path, key])]));
}

/** A copy with the value at a field's path, such as interventions[0].level, replaced. */
export function withValueAt<T>(request: T, field: string, value: unknown): T {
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
  return replace(request, path.filter(Boolean)) as T;
}

/** A job's spec after a remedy, or null if it has no such setting. Those of the training may stand
 * under `fit`. */
export function remedied<T extends object>(spec: T, { field, value }: Remedy): T | null {
  const [root = ""] = field.split(/[.[]/);
  if (root in spec) return withValueAt(spec, field, value);
  const fit = "fit" in spec && typeof spec.fit === "object" ? spec.fit : null;
  return fit && root in fit ? withValueAt(spec, `fit.${field}`, value) : null;
}
