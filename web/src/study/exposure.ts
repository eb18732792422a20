// Who got what and when. The server says it; these arrange it for drawing.
import { group } from "d3-array";
import type { Series, SubjectSeries } from "../api/types";
import type { Period } from "../figures/time";

/** A subject's value of an intervention at each of its samples. */
export function readings(series: Series, subject: SubjectSeries, name: string): (number | null)[] {
  const index = series.interventions.indexOf(name);
  return subject.interventions.map((values) => values[index] ?? null);
}

/** Whether an intervention came in courses, and is not a continuous input. */
export const isDosed = (series: Series, name: string) =>
  Object.hasOwn(series.series[0]?.exposure ?? {}, name);

/** The doses at which an intervention was given, from the lowest. */
export const dosesOf = ({ series }: Series, name: string) =>
  [
    ...new Set(series.flatMap(({ exposure }) => (exposure[name] ?? []).map(({ dose }) => dose))),
  ].sort((a, b) => a - b);

/** Whether some subject got both interventions at once. */
export const givenTogether = ({ series }: Series, names: [string, string]) =>
  series.map(spansOf).some((spans) => {
    const [left = [], right = []] = names.map((name) =>
      spans.filter(({ intervention }) => intervention === name),
    );
    return left.some((a) =>
      right.some((b) => a.from === b.from || (a.from < b.to && b.from < a.to)),
    );
  });

export interface Span {
  intervention: string;
  from: number;
  to: number;
  dose: number;
}

/** A subject's courses by their start. One without a start or an end takes that of the samples. */
export function spansOf({ exposure, times }: SubjectSeries): Span[] {
  const [first = 0, last = 0] = [times[0], times.at(-1)];
  return Object.entries(exposure)
    .flatMap(([intervention, courses]) =>
      (courses ?? []).map(({ from, to, dose }) => ({
        intervention,
        from: from ?? first,
        to: to ?? Math.max(last, from ?? last),
        dose,
      })),
    )
    .sort((a, b) => a.from - b.from);
}

/** The courses that most of the exposed among these subjects had at the same times, if any. */
export function commonSpans(subjects: SubjectSeries[]): Span[] {
  const exposed = subjects.map(spansOf).filter(({ length }) => length > 0);
  const alike = group(exposed, (spans) => spans.map(({ from, to }) => `${from} ${to}`).join());
  return [...alike.values()].find(({ length }) => length > exposed.length / 2)?.[0] ?? [];
}

/** On an axis that counts from each subject's start, the courses that most of an arm had apart
 * from those asked about, as in the other period of a crossover. */
export function otherSpans(series: Series, asked: Period[]): Span[] {
  const arms = group(series.series, (one) => one.group).values();
  const spans = [...arms].flatMap((arm) => {
    const same = group(arm, ({ start }) => start);
    const [start, most] = [...same].find(([, { length }]) => length > arm.length / 2) ?? [];
    return most && start != null
      ? commonSpans(most).map((span) => ({ ...span, from: span.from - start, to: span.to - start }))
      : [];
  });
  const apart = spans.filter(({ from, to }) =>
    asked.every((one) => from !== one.from && (to <= one.from || from >= one.to)),
  );
  return [...new Map(apart.map((span) => [`${span.from} ${span.to}`, span])).values()];
}

const collator = new Intl.Collator("en", { numeric: true });
export const naturalOrder = (a: string, b: string) => collator.compare(a, b);

/** In natural order, so that mouse 2 stands before mouse 10. */
export const subjectsInOrder = (series: Series) =>
  [...series.series].sort((a, b) => naturalOrder(a.subject, b.subject));
