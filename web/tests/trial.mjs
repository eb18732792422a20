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
export function uniform(seed) {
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

export const UNEVEN_DAYS = [-1, 1, 3, 5, 13];

/**
 * Eight of twelve mice get 50 mg from day 1 on, so the column is mostly on. All get one dose of abx
 * on day −1, on which the last mouse was not sampled. pH and AS are read with each sample.
 */
export function unevenRows() {
  const random = uniform(7);
  const taxa = ["Épulopiscium", ...Array.from({ length: 69 }, (_, index) => `Otu${index + 2}`)];
  const samples = [["sample", "subject", "day", "mg", "pH", "AS", "age"]];
  const counts = [["sample", ...taxa]];
  for (let mouse = 1; mouse <= MICE; mouse++) {
    for (const day of UNEVEN_DAYS.slice(mouse === MICE ? 1 : 0)) {
      const id = `S${mouse}_${day + 1}`;
      const mg = mouse > 4 && day > 0 ? 50 : 0;
      const [pH, eels] = [6 + random(), 10 + 30 * random()].map((value) => value.toFixed(2));
      samples.push([id, `mouse${mouse}`, day, mg, pH, eels, (mouse % 6) * 0.4]);
      const log = (taxon) => 5 + (taxon < 3 ? mg / 25 : 0) + random();
      counts.push([id, ...taxa.map((_, taxon) => Math.round(Math.exp(log(taxon))))]);
    }
  }
  return { counts, samples };
}

/**
 * Eight mice an arm, treated on days 7 and 14. `arms` gives each arm's columns, the log of the rise
 * of its first six taxa, and perhaps its own days.
 */
export function armRows(arms) {
  const random = uniform(11);
  const taxa = Array.from({ length: 40 }, (_, index) => `Otu${index + 1}`);
  const samples = [["sample", "subject", "day", ...Object.keys(arms[0].given)]];
  const counts = [["sample", ...taxa]];
  arms.forEach(({ given, rise, days = [0, 7, 14, 28] }, arm) => {
    for (let mouse = 8 * arm + 1; mouse <= 8 * arm + 8; mouse++) {
      for (const day of days) {
        const on = Number(day === 7 || day === 14);
        const id = `S${mouse}_${day}`;
        samples.push([id, `mouse${mouse}`, day, ...Object.values(given).map((dose) => on * dose)]);
        const log = (taxon) => 5 + (taxon < 6 ? on * rise : 0) + random();
        counts.push([id, ...taxa.map((_, taxon) => Math.round(Math.exp(log(taxon))))]);
      }
    }
  });
  return { counts, samples };
}
