// What a selection asks, in words, and how to ask it.
import { call, route } from "../../api/client";
import { submitJob } from "../../api/jobs";
import { sameSpec } from "../../api/specs";
import type { Api, JobOf, Scenario, Selection, SpecOf } from "../../api/types";
import { href, navigate } from "../../app/router";
import { trainingInWords } from "../../editors/TrainingFields";
import type { Study } from "../../study/context";
import { activeIn, inRealTime, scenarioInWords, stepOf, timesAsked } from "../../study/scenario";
import { count, number, taxaCount } from "../../text/format";
import { timesInWords } from "../../text/words";

export type SelectSpec = SpecOf<"select">;
type Asked = Omit<SelectSpec, "type" | "dataset">;

export interface Contrast {
  treated: Scenario;
  control: Scenario;
}

export const DEFAULT_RATE = 0.2;

export const asGiven = (name: string): Scenario => ({ [name]: {} });

/** The same settings with another question, at that one's own visits. */
export const asking = (spec: SelectSpec, contrast: Contrast): SelectSpec => ({
  ...spec,
  ...contrast,
  horizon: undefined,
  times: null,
});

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

export function contrastInWords(
  study: Study,
  { treated, control }: Contrast,
  { moderator, times }: Pick<SelectSpec, "moderator" | "times">,
): string {
  const value = (side: number) => {
    const level = moderator?.values[side];
    return typeof level === "number" ? number(level) : level;
  };
  return (
    `Compared: ${scenarioInWords(study, treated)}, against ${scenarioInWords(study, control)}` +
    (times ? `, at ${timesInWords(times, study.dataset.time.unit)} from the start.` : ".") +
    (moderator
      ? ` Tested is that difference where ${moderator.covariate} is ${value(1)}, minus that where it is ${value(0)}.`
      : "")
  );
}

/** With every setting that could tell two runs apart. */
export function selectionInWords(study: Study, spec: Asked): string {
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
  const question = contrastInWords(study, contrastOf(study, spec), { ...spec, times });
  return `${question} (${settings.join(", ")})`;
}

export const resultsAddress = (dataset: string) => ["studies", dataset, "select"];

export const listSelections = async (dataset: string) =>
  (await call<Api["JobList"]>({ path: route`/jobs?type=select&dataset=${dataset}` })).items.filter(
    ({ status }) => status !== "failed" && status !== "cancelled",
  ) as JobOf<"select">[];

/** Opens the result of a spec, and runs it only if nobody has. The rate needs no new run. */
export async function openSelection(spec: SelectSpec, tab?: string | null) {
  const known = (await listSelections(spec.dataset)).find((job) =>
    sameSpec({ ...job.spec, fdr: spec.fdr }, spec),
  );
  const job = known ?? (await submitJob(spec));
  navigate(href(resultsAddress(spec.dataset), { job: job.id, q: known && spec.fdr, tab }));
}
