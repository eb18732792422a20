// A selection, arranged for its table and figures.
import type { JobOf, SelectedTaxon, Selection, SpecOf } from "../../api/types";
import type { Study } from "../../study/context";
import {
  type Clock,
  type Contrast,
  differing,
  expand,
  scenarioInWords,
} from "../../study/scenario";
import { number } from "../../text/format";
import { shortNames } from "../../text/taxa";
import { effectNoun, timeSpan } from "../../text/words";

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
  horizon: number;
  /** Whether the scenarios differ at each lag. */
  apart: boolean[];
  /** The interventions in which they differ. */
  contrasted: Study["dataset"]["intervention_details"];
}

type ContrastSpec = Pick<SpecOf<"select">, "treated" | "control" | "horizon" | "moderator">;

export function contrastOf({ treated, control = {}, horizon }: ContrastSpec): Contrast {
  const lists = [treated, control].flatMap(Object.values).filter(Array.isArray);
  return { treated, control, horizon: horizon ?? lists[0]?.length ?? 4 };
}

export function contrastInWords({ dataset }: Study, spec: ContrastSpec, clock: Clock): string {
  const { treated, control, horizon } = contrastOf(spec);
  const setting = { dataset, horizon, clock };
  const value = (side: number) => {
    const level = spec.moderator?.values[side];
    return typeof level === "number" ? number(level) : level;
  };
  return (
    `Over ${timeSpan(horizon * clock.step, clock.time_unit)}: ` +
    `${scenarioInWords(treated, [control], setting)}, against ` +
    `${scenarioInWords(control, [treated], setting)}.` +
    (spec.moderator
      ? ` Tested is that difference where ${spec.moderator.covariate} is ${value(1)}, minus that where it is ${value(0)}.`
      : "")
  );
}

export function read({ dataset }: Study, job: JobOf<"select">, result: Selection): Reading {
  const effects = new Map(result.taxa.map(({ taxon }): [string, Effect[]] => [taxon, []]));
  for (const effect of result.effects) effects.get(effect.taxon)?.push(effect);
  for (const rows of effects.values()) rows.sort((a, b) => a.lag - b.lag);
  const ranked = [...result.taxa].sort(
    (a, b) => Number(b.selected) - Number(a.selected) || (a.p ?? 1) - (b.p ?? 1),
  );
  const { treated, control } = contrastOf(job.spec);
  const horizon = result.shift.length;
  const contrasted = differing(dataset, treated, control, horizon);
  const gaps = contrasted.map((item) => {
    const base = expand(control, item, horizon);
    return expand(treated, item, horizon).map((value, lag) => value !== base[lag]);
  });
  return {
    job,
    result,
    ranked,
    selected: ranked.filter((taxon) => taxon.selected),
    effectsOf: (taxon) => effects.get(taxon) ?? [],
    nameOf: shortNames(result.taxa),
    noun: effectNoun(result.claim, Boolean(job.spec.moderator)),
    horizon,
    apart: result.shift.map((_, lag) => gaps.some((gap) => gap[lag])),
    contrasted,
  };
}

export const hasShift = ({ result }: Reading) => result.shift.some((value) => value !== 0);

/** Recovery has no meaning unless the scenarios come to agree again. */
export const canRecover = ({ apart }: Reading) => apart.at(-1) === false;
