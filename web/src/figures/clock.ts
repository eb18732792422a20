// The one clock of a result: the study's own where all share a start, as in the server's
// sentences, and otherwise the time since each subject's start.
import type { Scenario } from "../api/types";
import { coursesOf, isTimed } from "../study/scenario";
import { moment, sinceAxis, timeAxis, timeSpan } from "../text/words";

export interface Timed {
  start?: number | null;
  time_unit?: string | null;
}

export function clockOf({ start = null, time_unit: unit }: Timed) {
  const shared = start !== null;
  const at = (since: number) => Number((since + (start ?? 0)).toPrecision(12));
  /** Such as "day 4", or "4 days after the start". */
  const name = (time: number) =>
    shared
      ? moment(time, unit)
      : time === 0
        ? "the start"
        : `${timeSpan(Math.abs(time), unit)} ${time < 0 ? "before" : "after"} the start`;
  const timed = (scenario: Scenario, intervention: string) =>
    coursesOf(scenario, intervention).map((course) =>
      isTimed(course)
        ? { ...course, from: at(course.from ?? 0), to: course.to == null ? null : at(course.to) }
        : course,
    );
  return {
    shared,
    /** Reads a time since the start off this clock. */
    at,
    name,
    when: (time: number) => (shared || time === 0 ? "at " : "") + name(time),
    /** The same courses, on this clock. */
    scenario: (scenario: Scenario): Scenario =>
      Object.fromEntries(Object.keys(scenario).map((one) => [one, timed(scenario, one)])),
    axis: (shared ? timeAxis : sinceAxis)(unit),
    note: shared ? "" : "Times count from each subject's start.",
  };
}

export type Clock = ReturnType<typeof clockOf>;
