// Scenarios as the editors hold them and as sentences name them: in the study's own time.
import { ticks } from "d3-array";
import type { Api, Intervention, Notice, Scenario } from "../api/types";
import { joined, number } from "../text/format";
import { moment, timeSpan } from "../text/words";
import type { Period } from "../figures/time";
import type { Study } from "./context";
import { dosesOf, isDosed } from "./exposure";

export type Course = Api["ScenarioCourse"];

const SPELT_COURSES = 3;

/** A course without times is the one that the study gave. */
export const isTimed = ({ from, to }: Course) => from !== undefined || to !== undefined;

/** An intervention's courses in a scenario that is in real time; none if it is left out. */
export function coursesOf(scenario: Scenario, name: string): Course[] {
  const entry = Object.hasOwn(scenario, name) ? scenario[name] : undefined;
  return [entry ?? []]
    .flat()
    .map((course) => (typeof course === "number" ? { dose: course } : course));
}

function stepsAsCourses(entry: Scenario[string], horizon: number, step: number): Course[] {
  const span = (first: number, length: number | null | undefined, dose: number) => ({
    from: Number((first * step).toPrecision(12)),
    to: length ? Number(((first + length) * step).toPrecision(12)) : null,
    dose,
  });
  if (typeof entry === "number") return [span(0, null, entry)];
  return [entry].flat().flatMap((course, lag, all) => {
    if (typeof course === "number") {
      if (course === all[lag - 1]) return [];
      const length = all.slice(lag).findIndex((next) => next !== course);
      return span(lag, length < 0 ? null : length, course);
    }
    if (isTimed(course)) return course;
    const { start = 0, length, every, dose = 1 } = course;
    const repeats = every ? Math.ceil((horizon - start) / every) : 1;
    return Array.from({ length: repeats }, (_, k) => span(start + k * (every ?? 0), length, dose));
  });
}

interface Schedule {
  horizon?: number;
  times?: number[] | null;
}

/** Scripts may count in steps, as the first release did. */
export function inRealTime(scenario: Scenario, { horizon }: Schedule, step: number): Scenario {
  if (horizon === undefined) return scenario;
  return Object.fromEntries(
    Object.entries(scenario).map(([name, entry]) => [name, stepsAsCourses(entry, horizon, step)]),
  );
}

export const stepTimes = (steps: number, step: number) =>
  Array.from({ length: steps }, (_, lag) => Number(((lag + 1) * step).toPrecision(12)));

/** Null leaves the times to the study's visits. */
export const timesAsked = ({ horizon, times }: Schedule, step: number) =>
  times ?? (horizon === undefined ? null : stepTimes(horizon, step));

/** A scenario as the server computed it, less the on/off interventions that stay off. Doses that
 * the notices say were taken together have no one value. */
export function activeIn(computed: Api["ComputedScenario"], notices: Notice[] = []): Scenario {
  const pooled = notices
    .flatMap(({ code, remedies = [] }) => (code === "doses_pooled" ? remedies : []))
    .flatMap(({ value }) => Object.keys(value as object));
  const undosed = (entry: (typeof computed)[string]) =>
    typeof entry === "number" ? entry : entry.map(({ from, to }) => ({ from, to }));
  return Object.fromEntries(
    Object.entries(computed)
      .filter(([, entry]) => entry !== 0)
      .map(([name, entry]) => [name, pooled.includes(name) ? undosed(entry) : entry]),
  );
}

/** When any of the scenarios gives any of these interventions, each period once. */
export function periodsOf(scenarios: Scenario[], names: string[]): Period[] {
  const periods = scenarios
    .flatMap((scenario) => names.flatMap((name) => coursesOf(scenario, name)))
    .filter((course) => isTimed(course) && course.dose !== 0)
    .map(({ from = 0, to }) => ({ from, to: to ?? Infinity }));
  return [...new Map(periods.map((one) => [`${one.from} ${one.to}`, one])).values()];
}

function courseInWords(course: Course, plainDose: boolean, unit: string | null): string {
  const { from = 0, to, dose } = course;
  const amount = dose === undefined || (plainDose && dose === 1) ? "" : `at ${number(dose)}`;
  if (!isTimed(course)) return amount || "as it was given";
  let when = `from ${moment(from, unit)} on`;
  if (to === from) when = `once, at ${moment(from, unit)}`;
  else if (to != null && from === 0) when = `for ${timeSpan(to, unit)}`;
  else if (to != null) when = `from ${moment(from, unit)} to ${number(to)}`;
  else if (from === 0) when = "throughout";
  return `${amount} ${when}`.trim();
}

export function scenarioInWords({ dataset, timeline }: Study, scenario: Scenario): string {
  const phrases = dataset.interventions.flatMap((name) => {
    const onOff = isDosed(timeline, name);
    const courses = coursesOf(scenario, name).filter(({ dose }) => !onOff || dose !== 0);
    if (courses.length === 0) return [];
    if (courses.length > SPELT_COURSES) return `${courses.length} courses of ${name}`;
    const plain = onOff && dosesOf(timeline, name).length < 2;
    const parts = courses.map((course) => courseInWords(course, plain, dataset.time.unit));
    return `${name} ${parts.join(", then ")}`;
  });
  if (phrases.length > 0) return joined(phrases);
  return dataset.interventions.every((name) => isDosed(timeline, name))
    ? "no intervention"
    : "the usual conditions";
}

/** Round values just inside the 10th and 90th percentiles. */
export function usualRange({ timeline }: Study, intervention: Intervention): [number, number] {
  const [p10, p90] = timeline.reading_deciles[intervention.name] ?? [];
  const round = ticks(p10 ?? 0, p90 ?? 0, 20);
  const [low = 0, high = 0] = [round[0], round.at(-1)];
  return low < high ? [low, high] : [intervention.min ?? 0, intervention.max ?? 1];
}

/** The step that a spec's horizon counts in. */
export const stepOf = ({ timeline }: Study, prepare: Api["Prepare"] = {}) =>
  prepare.step ?? timeline.step;
