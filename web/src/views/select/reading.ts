// A selection, arranged for its table and figures.
import { sameSpec } from "../../api/specs";
import type { JobOf, SelectedTaxon, Selection } from "../../api/types";
import type { Period } from "../../figures/time";
import type { Study } from "../../study/context";
import { isDosed } from "../../study/exposure";
import { coursesOf, periodsOf, stepTimes } from "../../study/scenario";
import { distinctNames } from "../../text/taxa";
import { effectNoun } from "../../text/words";
import { type Contrast, contrastIn } from "./question";

export type Effect = Selection["effects"][number];

export interface Reading {
  /** Its spec has the rate on the screen. */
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
  contrast: Contrast;
  /** The interventions in which the scenarios differ, and when those are given. */
  contrasted: string[];
  courses: Period[];
  /** One of them that is a continuous input, and so has no start. */
  continuous: string | undefined;
  /** The subjects at either level of a categorical host factor. */
  hosts: string[] | undefined;
  /** Whether total loads made amounts of the shares. */
  loaded: boolean;
}

export function read(study: Study, job: JobOf<"select">, result: Selection): Reading {
  const effects = new Map(result.taxa.map(({ taxon }): [string, Effect[]] => [taxon, []]));
  for (const effect of result.effects) effects.get(effect.taxon)?.push(effect);
  for (const rows of effects.values()) rows.sort((a, b) => a.lag - b.lag);
  const ranked = [...result.taxa].sort(
    (a, b) => Number(b.selected) - Number(a.selected) || (a.p ?? 1) - (b.p ?? 1),
  );
  const contrast = contrastIn(study, job.spec, result);
  const { treated, control } = contrast;
  const contrasted = study.dataset.interventions.filter(
    (name) => !sameSpec(coursesOf(treated, name), coursesOf(control, name)),
  );
  const { covariate = "", values = [] } = job.spec.moderator ?? {};
  const hosts = study.timeline.series
    .filter(
      ({ covariates: { [covariate]: level } }) =>
        typeof level === "string" && values.map(String).includes(level),
    )
    .map(({ subject }) => subject);
  return {
    hosts: hosts.length > 0 ? hosts : undefined,
    loaded: study.dataset.has_loads,
    job: { ...job, spec: { ...job.spec, fdr: result.fdr } },
    result,
    ranked,
    selected: ranked.filter((taxon) => taxon.selected),
    effectsOf: (taxon) => effects.get(taxon) ?? [],
    nameOf: distinctNames(result.taxa),
    noun: effectNoun(
      { ...result.claim, relative: result.claim.relative && result.scale !== "presence" },
      Boolean(job.spec.moderator),
    ),
    times: result.times ?? stepTimes(result.shift.length, result.step),
    contrast,
    contrasted,
    continuous: contrasted.find((name) => !isDosed(study.timeline, name)),
    courses: periodsOf(
      [treated, control],
      contrasted.filter((name) => isDosed(study.timeline, name)),
    ),
  };
}

/** The server's shares pool all hosts, and so say nothing of a difference between them. */
export const showsShares = ({ job }: Reading) => !job.spec.moderator;

export const hasShift = ({ result }: Reading) => result.shift.some((value) => value !== 0);

export const timeAt = ({ times }: Reading, lag: number | null) =>
  lag === null ? null : (times[lag] ?? null);

/** The selected taxa with the smallest p-values, rises and falls alike; if none, the closest. */
export function strongest({ selected, ranked }: Reading, limit: number): SelectedTaxon[] {
  if (selected.length === 0) return ranked.slice(0, Math.min(limit, 8));
  const places = { up: 0, down: 0 };
  const byTurn = selected
    .map((taxon) => ({ taxon, turn: places[taxon.direction ?? "up"]++ }))
    .sort((a, b) => a.turn - b.turn)
    .slice(0, limit)
    .map(({ taxon }) => taxon);
  return (["up", "down"] as const).flatMap((way) => byTurn.filter((one) => one.direction === way));
}
