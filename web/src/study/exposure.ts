import type { Series, SubjectSeries } from "../api/types";

/** A subject's value of an intervention at each of its samples. */
export function readings(series: Series, subject: SubjectSeries, name: string): (number | null)[] {
  const index = series.interventions.indexOf(name);
  return subject.interventions.map((values) => values[index] ?? null);
}

export interface Run {
  /** The times of its first and last sample. */
  first: number;
  last: number;
  /** Whether an unexposed sample follows. */
  ends: boolean;
}

/** The stretches of consecutive samples taken under an on/off intervention. */
export function exposedRuns(series: Series, subject: SubjectSeries, name: string): Run[] {
  const runs: Run[] = [];
  let open: Run | undefined;
  readings(series, subject, name).forEach((value, sample) => {
    const time = subject.times[sample] ?? 0;
    if (value && open) open.last = time;
    else if (value) runs.push((open = { first: time, last: time, ends: false }));
    else if (open && value !== null) {
      open.ends = true;
      open = undefined;
    }
  });
  return runs;
}

/** As the method defines it: the intervention takes more than one value in the subject. */
export function isExposed(series: Series, subject: SubjectSeries, name: string): boolean {
  return new Set(readings(series, subject, name).filter((value) => value !== null)).size > 1;
}

const collator = new Intl.Collator("en", { numeric: true });

/** In natural order, so that mouse 2 stands before mouse 10. */
export const subjectsInOrder = (series: Series) =>
  [...series.series].sort((a, b) => collator.compare(a.subject, b.subject));
