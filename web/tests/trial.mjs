// A small trial as a user would upload it. Half the mice get a drug on days 4 to 6.

export const MARKUP = "<img src=x onerror=alert(1)>&amp;";
export const FORMULA = "=cmd()";

/** The first two rise under the drug, and the next two fall. */
export const TAXA = [
  MARKUP,
  FORMULA,
  "Akkermansia",
  "constructor",
  ...Array.from({ length: 20 }, (_, index) => `Otu${index + 5}`),
];

const MICE = 12;
const DAYS = 12;

/** Park and Miller's generator. */
function uniform(seed) {
  let state = seed;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

const csv = (rows) => rows.map((row) => `${row.join(",")}\n`).join("");

export function trialRows() {
  const random = uniform(2024);
  const samples = [["sample", "subject", "day", "drug", "sex"]];
  const counts = [["sample", ...TAXA]];
  for (let mouse = 1; mouse <= MICE; mouse++) {
    const baselines = TAXA.map(() => 5 + random());
    for (let day = 0; day < DAYS; day++) {
      const id = `S${mouse}_${day}`;
      const drug = Number(mouse > MICE / 2 && day >= 4 && day <= 6);
      const effect = (taxon) => drug * ([2, 2, -2, -2][taxon] ?? 0);
      samples.push([id, `mouse${mouse}`, day, drug, mouse % 2 ? "F" : "M"]);
      counts.push([
        id,
        ...baselines.map((log, at) => Math.round(Math.exp(log + effect(at) + random()))),
      ]);
    }
  }
  return { counts, samples };
}

export const asFiles = (tables) =>
  Object.entries(tables).map(([name, rows]) => ({ name: `${name}.csv`, content: csv(rows) }));
