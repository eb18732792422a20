export interface NamedTaxon {
  taxon: string;
  label: string;
}

/** Names by id. They are distinct, since a figure would otherwise draw two taxa as one. */
export function distinctNames(taxa: NamedTaxon[]): (id: string) => string {
  const uses = new Map<string, number>();
  for (const { label } of taxa) uses.set(label, (uses.get(label) ?? 0) + 1);
  const names = new Map(
    taxa.map(({ taxon, label }) => [taxon, uses.get(label) === 1 ? label : `${label} (${taxon})`]),
  );
  return (id) => names.get(id) ?? id;
}

export const zipTaxa = (ids: string[], labels: string[]): NamedTaxon[] =>
  ids.map((taxon, index) => ({ taxon, label: labels[index] ?? taxon }));

/** Breaks a name into lines of at most so many letters, between its words where it can. */
export function wrapped(text: string, letters: number): string[] {
  const most = Math.max(4, Math.floor(letters));
  const lines = [""];
  for (const word of text.match(new RegExp(`[^ _;|]{1,${most}}[ _;|]*|[ _;|]+`, "gu")) ?? []) {
    const line = lines.pop() ?? "";
    lines.push(...(line && (line + word).trimEnd().length > most ? [line, word] : [line + word]));
  }
  return lines.map((line) => line.trimEnd());
}
