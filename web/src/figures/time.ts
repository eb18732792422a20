// An axis of the study's own time, and the mark of a course on it.
import { pairs } from "d3-array";
import type { Span } from "../study/exposure";
import { joined } from "../text/format";
import { EXPOSURE, OTHER_EXPOSURE, type KeyEntry } from "./chart";

const MOST_TICKS = 16;
/** One gap between visits that takes this share of the axis would squeeze the rest. */
const CROWDING_GAP = 0.55;

/** Ticks stand at the visits if they are few. `note` completes the axis's title. */
export function timeScale(times: number[]) {
  const visits = [...new Set(times)].sort((a, b) => a - b);
  const [first = 0, last = 0] = [visits[0], visits.at(-1)];
  const widest = pairs(visits).reduce((most, [a, b]) => Math.max(most, b - a), 0);
  const crowded = visits.length > 3 && widest > CROWDING_GAP * (last - first) && last > -first;
  const axis =
    visits.length <= MOST_TICKS
      ? { values: visits, format: ".4~f", labelOverlap: "greedy" as const, labelSeparation: 7 }
      : { tickCount: 6 };
  const scale = {
    type: crowded ? ("sqrt" as const) : ("linear" as const),
    domain: [first, last],
    nice: false,
    zero: false,
    padding: 10,
  };
  return {
    x: (field: string, title: string | null = null) =>
      ({ field, type: "quantitative", title, scale, axis }) as const,
    note: crowded ? ", on a square-root scale" : "",
    /** Cuts courses to the axis. */
    shown: (courses: Period[]) =>
      courses
        .filter(({ from, to }) => from <= last && to >= first)
        .map(({ from, to }) => ({ from: Math.max(from, first), to: Math.min(to, last) })),
  };
}

export type TimeScale = ReturnType<typeof timeScale>;

export interface Period {
  from: number;
  to: number;
}

/** Shades the courses. A single dose is a line. */
export const courseLayer = (
  time: TimeScale,
  courses: Period[],
  title: string | null = null,
  color = EXPOSURE,
) => ({
  data: { values: time.shown(courses) },
  mark: { type: "rect" as const, color, fillOpacity: 0.2, stroke: color },
  encoding: {
    x: time.x("from", title),
    x2: { field: "to" },
    strokeWidth: { condition: { test: "datum.from == datum.to", value: 3 }, value: 0 },
  },
});

/** A band needs two neighbours, so beside times without an estimate the intervals are bars too. */
export const INTERVAL_BAR = { type: "rule", opacity: 0.25, strokeWidth: 7 } as const;

export const courseKey = (courses: Period[], text: string): KeyEntry[] =>
  courses.length > 0 ? [{ mark: "band", color: EXPOSURE, text }] : [];

export const otherCourseLayer = (time: TimeScale, spans: Span[], title: string | null = null) =>
  courseLayer(time, spans, title, OTHER_EXPOSURE);

export function otherCourseKey(spans: Span[]): KeyEntry[] {
  const names = joined([...new Set(spans.map(({ intervention }) => intervention))]);
  const text = `Another course (${names}), in an arm`;
  return spans.length > 0 ? [{ mark: "band", color: OTHER_EXPOSURE, text }] : [];
}
