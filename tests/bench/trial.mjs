// A made-up trial of any size, as the files and the request that import it.
import { randomStream } from "../e2e/fixtures.mjs";
import { range } from "../e2e/heavy.mjs";

/**
 * Each intervention goes to a random half of the subjects, for a quarter of the visits, and moves a
 * tenth of the taxa. A taxon's log keeps most of its last value, so that links can be looked for.
 * The share `missed` of the samples is lost. With `arms`, each subject gets one intervention or none.
 */
export function trial({ subjects, visits, taxa, interventions, missed = 0, arms = false }) {
  const random = randomStream(3);
  const noise = range(10_007, () => random() + random() + random() - 1.5);
  const names = range(interventions, (d) => `drug${d + 1}`);
  const starts = names.map(() => Math.floor(visits * (0.2 + 0.4 * random())));
  const counts = [`sample,${range(taxa, (j) => `t${j}`)}`];
  const samples = [`sample,subject,time,${names}`];
  for (let subject = 0; subject < subjects; subject++) {
    const given = names.map((_, d) =>
      arms ? subject % (interventions + 1) === d : random() < 0.5,
    );
    const levels = range(taxa, () => 4 + 2 * random());
    const wander = range(taxa, () => 0);
    for (let visit = 0; visit < visits; visit++) {
      const doses = starts.map((start, d) =>
        Number(given[d] && visit > start && visit <= start + visits / 4),
      );
      let draw = Math.floor(noise.length * random());
      const row = levels.map((level, j) => {
        draw = (draw * 31 + j) % noise.length;
        wander[j] =
          0.6 * wander[j] +
          noise[draw] +
          (j % 10 === 0 ? 0.4 * doses[(j / 10) % interventions] : 0);
        return Math.round(Math.exp(level + wander[j]));
      });
      if (missed > 0 && random() < missed) continue;
      counts.push(`s${subject}v${visit},${row}`);
      samples.push(`s${subject}v${visit},host${subject},${visit},${doses}`);
    }
  }
  return { abundance: counts.join("\n"), samples: samples.join("\n"), interventions: names };
}
