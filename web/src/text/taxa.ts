export interface NamedTaxon {
  taxon: string;
  label: string;
}

const UNINFORMATIVE = /^(\w__)?(unidentified|unclassified|uncultured|unknown|na)?$/i;
const MAX_LETTERS = 34;

/** Of a lineage, the last rank that says something. */
function lastRank(label: string): string {
  const ranks = label.split(/[;|]/).map((rank) => rank.trim());
  if (ranks.length < 3) return label;
  const index = ranks.findLastIndex((rank) => !UNINFORMATIVE.test(rank));
  const name = ranks[index]?.replace(/^\w__/, "") ?? label;
  return index === ranks.length - 1 ? name : `${name} (unclassified)`;
}

const clipped = (text: string, letters: number) =>
  text.length > letters ? `${text.slice(0, letters - 1)}…` : text;

/**
 * Short names for axes and panels, by id. They are distinct, since a figure would otherwise draw
 * two taxa as one.
 */
export function shortNames(taxa: NamedTaxon[]): (id: string) => string {
  const plain = new Map(taxa.map(({ taxon, label }) => [taxon, lastRank(label || taxon)]));
  const uses = new Map<string, number>();
  for (const name of plain.values()) uses.set(name, (uses.get(name) ?? 0) + 1);
  const taken = new Set<string>();
  const names = new Map<string, string>();
  for (const [id, name] of plain) {
    const tag = uses.get(name) !== 1 && id.length <= 12 ? ` · ${id}` : "";
    const base = clipped(name, MAX_LETTERS - tag.length) + tag;
    let unique = base;
    for (let copy = 2; taken.has(unique); copy++) unique = `${base} [${copy}]`;
    taken.add(unique);
    names.set(id, unique);
  }
  return (id) => names.get(id) ?? id;
}

export const zipTaxa = (ids: string[], labels: string[]): NamedTaxon[] =>
  ids.map((taxon, index) => ({ taxon, label: labels[index] ?? taxon }));
