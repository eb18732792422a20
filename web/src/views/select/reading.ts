// A selection, arranged for its table and figures.
import { sameSpec } from "../../api/specs";
import type { JobOf, Scenario, SelectedTaxon, Selection, SpecOf } from "../../api/types";
import type { Study } from "../../study/context";
import {
  activeIn,
  coursesOf,
  inRealTime,
  scenarioInWords,
  stepOf,
  stepTimes,
} from "../../study/scenario";
import { number } from "../../text/format";
import { shortNames } from "../../text/taxa";
import { effectNoun } from "../../text/words";

type Effect = Selection["effects"][number];

export interface Reading {
  job: JobOf<"select">;
  result: Selection;
  /** Selected taxa first, then by p-value. */
  ranked: SelectedTaxon[];
  selected: SelectedTaxon[];
  effectsOf: (taxon: string) => Effect[];
  nameOf: (taxon: string) => string;
  /** "effect", "change" and so on, as the claim allows. */
  noun: string;
  /** Since the start; a lag is an index into them. */
  times: number[];
  /** Whether a course of either scenario runs at each time. */
  apart: boolean[];
  /** The interventions in which they differ. */
  contrasted: Study["dataset"]["intervention_details"];
}

export interface Contrast {
  treated: Scenario;
  control: Scenario;
}

type ContrastSpec = Pick<
  SpecOf<"select">,
  "treated" | "control" | "horizon" | "moderator" | "prepare"
>;

/** What a spec asks for, in real time. */
export function contrastOf(
  study: Study,
  spec: ContrastSpec,
  step = stepOf(study, spec.prepare),
): Contrast {
  const { treated = { [study.dataset.interventions[0] ?? ""]: {} }, control = {} } = spec;
  return { treated: inRealTime(treated, spec, step), control: inRealTime(control, spec, step) };
}

/** What was computed. Results of the first release do not say. */
export const contrastIn = (study: Study, spec: ContrastSpec, result: Selection): Contrast =>
  result.treated && result.control
    ? { treated: activeIn(result.treated), control: activeIn(result.control) }
    : contrastOf(study, spec, result.step);

export function contrastInWords(study: Study, spec: ContrastSpec): string {
  const { treated, control } = contrastOf(study, spec);
  const value = (side: number) => {
    const level = spec.moderator?.values[side];
    return typeof level === "number" ? number(level) : level;
  };
  return (
    `Compares ${scenarioInWords(study, treated)} with ${scenarioInWords(study, control)}.` +
    (spec.moderator
      ? ` Tested is that difference where ${spec.moderator.covariate} is ${value(1)}, minus that where it is ${value(0)}.`
      : "")
  );
}

export function read(study: Study, job: JobOf<"select">, result: Selection): Reading {
  const effects = new Map(result.taxa.map(({ taxon }): [string, Effect[]] => [taxon, []]));
  for (const effect of result.effects) effects.get(effect.taxon)?.push(effect);
  for (const rows of effects.values()) rows.sort((a, b) => a.lag - b.lag);
  const ranked = [...result.taxa].sort(
    (a, b) => Number(b.selected) - Number(a.selected) || (a.p ?? 1) - (b.p ?? 1),
  );
  const { treated, control } = contrastIn(study, job.spec, result);
  const times = result.times ?? stepTimes(result.shift.length, result.step);
  const contrasted = study.dataset.intervention_details.filter(
    ({ name }) => !sameSpec(coursesOf(treated, name), coursesOf(control, name)),
  );
  const courses = contrasted.flatMap(({ name }) =>
    [treated, control].flatMap((side) => coursesOf(side, name)),
  );
  return {
    job,
    result,
    ranked,
    selected: ranked.filter((taxon) => taxon.selected),
    effectsOf: (taxon) => effects.get(taxon) ?? [],
    nameOf: shortNames(result.taxa),
    noun: effectNoun(result.claim, Boolean(job.spec.moderator)),
    times,
    apart: times.map((time) =>
      courses.some(
        ({ from = 0, to, dose }) => dose !== 0 && from < time && time <= (to ?? Infinity),
      ),
    ),
    contrasted,
  };
}

export const hasShift = ({ result }: Reading) => result.shift.some((value) => value !== 0);

/** Recovery has no meaning unless the scenarios come to agree again. */
export const canRecover = ({ apart }: Reading) => apart.at(-1) === false;

export const timeAt = ({ times }: Reading, lag: number | null) =>
  lag === null ? null : (times[lag] ?? null);
