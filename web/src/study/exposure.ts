// Who got what and when. The server says it; these arrange it for drawing.
import { group, median } from "d3-array";
import type { Series, SubjectSeries } from "../api/types";

/** A subject's value of an intervention at each of its samples. */
export function readings(series: Series, subject: SubjectSeries, name: string): (number | null)[] {
  const index = series.interventions.indexOf(name);
  return subject.interventions.map((values) => values[index] ?? null);
}

/** Whether an intervention came in courses, and is not a continuous input. */
export const isDosed = (series: Series, name: string) =>
  Object.hasOwn(series.series[0]?.exposure ?? {}, name);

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

/** The courses that most exposed subjects had at the same times, if there are any. */
export function commonSpans({ series }: Series): Span[] {
  const exposed = series.map(spansOf).filter(({ length }) => length > 0);
  const alike = group(exposed, (spans) => spans.map(({ from, to }) => `${from} ${to}`).join());
  return [...alike.values()].find(({ length }) => length > exposed.length / 2)?.[0] ?? [];
}

/** The start of each subject's first course of these; without one, the others' usual start. */
export function startsOf(series: Series, names: string[]): (subject: SubjectSeries) => number {
  const own = ({ exposure }: SubjectSeries) =>
    names
      .flatMap((name) => (Object.hasOwn(exposure, name) ? (exposure[name] ?? []) : []))
      .flatMap(({ from }) => from ?? [])
      .sort((a, b) => a - b)[0];
  const usual = median(series.series, own) ?? 0;
  return (subject) => own(subject) ?? usual;
}

const collator = new Intl.Collator("en", { numeric: true });
export const naturalOrder = (a: string, b: string) => collator.compare(a, b);

/** In natural order, so that mouse 2 stands before mouse 10. */
export const subjectsInOrder = (series: Series) =>
  [...series.series].sort((a, b) => naturalOrder(a.subject, b.subject));
