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
