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
