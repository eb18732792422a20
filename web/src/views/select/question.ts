// What a selection asks, in words, and how to ask it.
import { call, route } from "../../api/client";
import { submitJob } from "../../api/jobs";
import { sameSpec } from "../../api/specs";
import type { Api, JobOf, JobType, Scenario, Selection, SpecOf } from "../../api/types";
import { href, navigate, type Params } from "../../app/router";
import { trainingInWords } from "../../editors/TrainingFields";
import { type Clock, clockOf, type Timed } from "../../figures/clock";
import type { Study } from "../../study/context";
import { activeIn, inRealTime, scenarioInWords, stepOf, timesAsked } from "../../study/scenario";
import { count, joined, number, taxaCount } from "../../text/format";
import { timesInWords } from "../../text/words";

export type SelectSpec = SpecOf<"select">;
/** The results page shows one contrast, or all arms at once. */
export const RESULT_TYPES = ["select", "compare"] satisfies JobType[];
export type ResultType = (typeof RESULT_TYPES)[number];
export type ResultSpec = SpecOf<ResultType>;
type Asked = Omit<SelectSpec, "type" | "dataset">;

export interface Contrast {
  treated: Scenario;
  control: Scenario;
}

export const DEFAULT_RATE = 0.2;

export const asGiven = (name: string): Scenario => ({ [name]: {} });

/** The same settings with another question, at that one's own visits. */
export const asking = (spec: ResultSpec, contrast: Contrast): SelectSpec => ({
  ...spec,
  ...contrast,
  type: "select",
  horizon: undefined,
  times: null,
});

export function askingAllArms(spec: ResultSpec): SpecOf<"compare"> {
  const settings: Asked & { dataset: string } = asking(spec, { treated: {}, control: {} });
  delete settings.treated;
  return { ...settings, type: "compare" };
}

export const hasSeveralArms = (design: Api["Design"] | undefined) =>
  design?.jobs.some(({ type, supported }) => type === "compare" && supported) ?? false;

/** What the jobs beside a selection share with it. */
export function questionOf(spec: SelectSpec | SpecOf<"community" | "host">) {
  const { dataset, prepare, treated, control, horizon, times } = spec;
  const { group, moderator, randomised, shift } = spec;
  return {
    dataset,
    prepare,
    treated,
    control,
    horizon,
    times,
    group,
    moderator,
    randomised,
    shift,
  };
}

/** What a spec asks for, in real time. */
export function contrastOf(
  study: Study,
  spec: Asked,
  step = stepOf(study, spec.prepare),
): Contrast {
  const { treated = asGiven(study.dataset.interventions[0] ?? ""), control = {} } = spec;
  return { treated: inRealTime(treated, spec, step), control: inRealTime(control, spec, step) };
}

/** What was computed. Results of the first release do not say. */
export const contrastIn = (study: Study, spec: Asked, result: Selection): Contrast =>
  result.treated && result.control
    ? { treated: activeIn(result.treated, result.notices), control: activeIn(result.control) }
    : contrastOf(study, spec, result.step);

const MOST_NAMED_TIMES = 6;

function visitsInWords(times: number[], clock: Clock, unit: string | null): string {
  if (clock.at(0) === 0) return `${timesInWords(times, unit)} from the start`;
  const [first = "", ...rest] = times.map((time) => clock.name(clock.at(time)));
  return times.length > MOST_NAMED_TIMES
    ? `${times.length} times, ${first} to ${rest.at(-1)}`
    : joined([first, ...rest]);
}

/** With a result's `start`, it speaks in the study's own clock. No `treated` means every arm. */
export function contrastInWords(
  study: Study,
  { treated, control }: Partial<Contrast> & Pick<Contrast, "control">,
  { moderator, times, start }: Pick<SelectSpec, "moderator" | "times"> & Pick<Timed, "start">,
): string {
  const { unit } = study.dataset.time;
  const clock = clockOf({ start, time_unit: unit });
  const words = (scenario: Scenario) => scenarioInWords(study, clock.scenario(scenario));
  const value = (side: number) => {
    const level = moderator?.values[side];
    return typeof level === "number" ? number(level) : level;
  };
  return (
    `Compared: ${treated ? words(treated) : "each arm as it was given"}, against ${words(control)}` +
    (times ? `, at ${visitsInWords(times, clock, unit)}.` : ".") +
    (moderator
      ? ` Tested is that difference where ${moderator.covariate} is ${value(1)}, minus that where it is ${value(0)}.`
      : "")
  );
}

/** With every setting that could tell two runs apart. */
export function selectionInWords(study: Study, spec: ResultSpec): string {
  const times = timesAsked(spec, stepOf(study, spec.prepare));
  const settings = [
    `q = ${spec.fdr ?? DEFAULT_RATE}`,
    spec.outcome === "presence" && "presence",
    ...trainingInWords(study, spec),
    spec.taxa && `${taxaCount(spec.taxa.length)} planned`,
    spec.randomised && "randomised",
    spec.shift === false && "no reference",
    spec.group && `grouped by ${spec.group}`,
    (spec.splits ?? 25) !== 25 && count(spec.splits ?? 0, "split"),
  ].filter(Boolean);
  const { treated, control } = contrastOf(study, spec);
  const contrast = spec.type === "compare" ? { control } : { treated, control };
  const question = contrastInWords(study, contrast, { ...spec, times });
  return `${question} (${settings.join(", ")})`;
}

export const resultsAddress = (dataset: string) => ["studies", dataset, "select"];

export const listResults = async (type: ResultType, dataset: string) =>
  (await call<Api["JobList"]>({ path: route`/jobs?type=${type}&dataset=${dataset}` })).items.filter(
    ({ status }) => status !== "failed" && status !== "cancelled",
  ) as JobOf<ResultType>[];

/** Opens the result of a spec, and runs it only if nobody has. The rate needs no new run. */
export async function openSelection(spec: ResultSpec, kept: Params = {}) {
  const known = (await listResults(spec.type, spec.dataset)).find((job) =>
    sameSpec({ ...job.spec, fdr: spec.fdr }, spec),
  );
  const job = known ?? (await submitJob(spec));
  navigate(href(resultsAddress(spec.dataset), { job: job.id, q: known && spec.fdr, ...kept }));
}
