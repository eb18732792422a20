import { quantile, ticks } from "d3-array";
import type { Api, Dataset, Intervention, Scenario, Units } from "../api/types";
import { joined, number } from "../text/format";
import { timeSpan } from "../text/words";
import type { Study } from "./context";
import { exposedRuns, readings } from "./exposure";

export type Course = Scenario[string];
export type Clock = Omit<Units, "scale">;

const HELD_HORIZON = 4;
const LONGEST_PULSE = 8;
const STEPS_TO_RECOVER = 4;

/** The value of an intervention that a scenario leaves out. */
export const resting = ({ kind, median }: Intervention) => (kind === "on_off" ? 0 : (median ?? 0));

export const courseOf = (scenario: Scenario, name: string): Course | undefined =>
  Object.hasOwn(scenario, name) ? scenario[name] : undefined;

/** The value at each lag. */
export function expand(scenario: Scenario, intervention: Intervention, horizon: number): number[] {
  const course = courseOf(scenario, intervention.name);
  const rest = resting(intervention);
  return Array.from({ length: horizon }, (_, lag) => {
    if (course === undefined || typeof course === "number") return course ?? rest;
    if (Array.isArray(course)) return course[lag] ?? course.at(-1) ?? rest;
    const { dose = 1, start = 0, length, every } = course;
    const phase = every ? (lag - start) % every : lag - start;
    return lag >= start && phase < (length ?? Infinity) ? dose : rest;
  });
}

/** Gives each list one value per step, as the editor draws it. */
export function fitToHorizon(scenario: Scenario, dataset: Dataset, horizon: number): Scenario {
  const lists = dataset.intervention_details
    .filter(({ name }) => Array.isArray(courseOf(scenario, name)))
    .map((intervention) => [intervention.name, expand(scenario, intervention, horizon)] as const);
  return { ...scenario, ...Object.fromEntries(lists) };
}

/** The interventions whose values differ between two scenarios. */
export function differing(dataset: Dataset, a: Scenario, b: Scenario, horizon: number) {
  return dataset.intervention_details.filter(
    (item) => expand(a, item, horizon).join() !== expand(b, item, horizon).join(),
  );
}

function courseInWords(values: number[], intervention: Intervention, clock: Clock): string {
  const state = (value: number) =>
    intervention.kind === "on_off" && (value === 0 || value === 1)
      ? ["off", "on"][value]
      : `at ${number(value)}`;
  const starts = values.flatMap((value, lag) => (value === values[lag - 1] ? [] : [lag]));
  if (starts.length === 1) return `${intervention.name} ${state(values[0] ?? 0)} throughout`;
  if (starts.length > 4) return `${intervention.name} at ${values.map(number).join(", ")} in turn`;
  const phases = starts.map((start, index) => {
    const end = starts[index + 1];
    const span = end && ` for ${timeSpan((end - start) * clock.step, clock.time_unit)}`;
    return `${state(values[start] ?? 0)}${span ?? ""}`;
  });
  return `${intervention.name} ${phases.join(", then ")}`;
}

/** Describes the interventions that any of the compared scenarios sets. */
export function scenarioInWords(
  scenario: Scenario,
  compared: Scenario[],
  { dataset, horizon, clock }: { dataset: Dataset; horizon: number; clock: Clock },
): string {
  const phrases = dataset.intervention_details
    .filter(({ name }) => [scenario, ...compared].some((one) => Object.hasOwn(one, name)))
    .map((item) => courseInWords(expand(scenario, item, horizon), item, clock));
  return phrases.length > 0 ? joined(phrases) : "no intervention";
}

export interface Contrast {
  treated: Scenario;
  control: Scenario;
  horizon: number;
}

/** Round values just inside the 10th and 90th percentiles. */
export function usualRange({ timeline }: Study, intervention: Intervention): [number, number] {
  const values = timeline.series
    .flatMap((subject) => readings(timeline, subject, intervention.name))
    .filter((value) => value !== null);
  const round = ticks(quantile(values, 0.1) ?? 0, quantile(values, 0.9) ?? 0, 20);
  const [low = 0, high = 0] = [round[0], round.at(-1)];
  return low < high ? [low, high] : [intervention.min ?? 0, intervention.max ?? 1];
}

/** The course as it was mostly given, with time to recover after it, against none. */
export function usualContrast(study: Study, intervention: Intervention, step: number): Contrast {
  const { name } = intervention;
  if (intervention.kind === "continuous") {
    const [low, high] = usualRange(study, intervention);
    return { treated: { [name]: high }, control: { [name]: low }, horizon: HELD_HORIZON };
  }
  const runs = study.timeline.series.flatMap((one) => exposedRuns(study.timeline, one, name));
  const lengths = runs.filter((run) => run.ends).map((run) => (run.last - run.first) / step + 1);
  const length = Math.round(quantile(lengths, 0.5) ?? Infinity);
  return lengths.length > runs.length / 2 && length <= LONGEST_PULSE
    ? { treated: { [name]: { length } }, control: {}, horizon: length + STEPS_TO_RECOVER }
    : { treated: { [name]: 1 }, control: {}, horizon: HELD_HORIZON };
}

/** The length of a spec's steps. It is unknown, so plain steps, if it is chosen for a subset. */
export function clockOf({ timeline }: Study, prepare: Api["Prepare"] = {}): Clock {
  if (prepare.step) return { step: prepare.step, time_unit: timeline.time_unit };
  return prepare.subjects || prepare.until != null ? { step: 1, time_unit: "step" } : timeline;
}
