export interface NamedTaxon {
  taxon: string;
  label: string;
}

const MAX_LETTERS = 48;
const ENDING_LETTERS = 32;

/** The end of a name says the most: the lowest rank, or the id that tells namesakes apart. */
function clipped(text: string): string {
  if (text.length <= MAX_LETTERS) return text;
  const start = text.slice(0, MAX_LETTERS - ENDING_LETTERS - 1).replace(/ \S*$/, " ");
  return `${start}…${text.slice(-ENDING_LETTERS).replace(/^\S{0,12} /, " ")}`;
}

/**
 * Names for axes and panels, by id. They are distinct, since a figure would otherwise draw two taxa
 * as one: names that would be clipped alike stay whole.
 */
export function shortNames(taxa: NamedTaxon[]): (id: string) => string {
  const uses = new Map<string, number>();
  for (const { label } of taxa) {
    for (const text of new Set([label, clipped(label)])) uses.set(text, (uses.get(text) ?? 0) + 1);
  }
  const distinct = ({ taxon, label }: NamedTaxon) =>
    [clipped(label), label].find((text) => uses.get(text) === 1) ?? `${label} (${taxon})`;
  const names = new Map(taxa.map((one) => [one.taxon, distinct(one)]));
  return (id) => names.get(id) ?? id;
}

export const zipTaxa = (ids: string[], labels: string[]): NamedTaxon[] =>
  ids.map((taxon, index) => ({ taxon, label: labels[index] ?? taxon }));
