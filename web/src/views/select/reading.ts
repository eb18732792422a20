// A selection, arranged for its table and figures.
import type { JobOf, SelectedTaxon, Selection } from "../../api/types";
import type { Study } from "../../study/context";
import { isDosed } from "../../study/exposure";
import { stepTimes } from "../../study/scenario";
import { distinctNames } from "../../text/taxa";
import { effectNoun } from "../../text/words";
import { type Contrast, contrastIn } from "./question";
import { type Sides, sidesOf } from "./sides";

export type Effect = Selection["effects"][number];

export interface Reading extends Sides {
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
  /** On its clock; a lag is an index into them. */
  times: number[];
  contrast: Contrast;
  /** One of those contrasted that is a continuous input, and so has no start. */
  continuous: string | undefined;
  /** The subjects at either level of a categorical host factor. */
  hosts: string[] | undefined;
  /** Whether total loads made amounts of the shares. */
  loaded: boolean;
}

/** Since the start. */
export const timesOf = ({ times, shift, step }: Selection) =>
  times ?? stepTimes(shift.length, step);

export function read(study: Study, job: JobOf<"select">, result: Selection): Reading {
  const effects = new Map(result.taxa.map(({ taxon }): [string, Effect[]] => [taxon, []]));
  for (const effect of result.effects) effects.get(effect.taxon)?.push(effect);
  for (const rows of effects.values()) rows.sort((a, b) => a.lag - b.lag);
  const ranked = [...result.taxa].sort(
    (a, b) => Number(b.selected) - Number(a.selected) || (a.p ?? 1) - (b.p ?? 1),
  );
  const contrast = contrastIn(study, job.spec, result);
  const sides = sidesOf(study, contrast.treated, contrast.control, result);
  const { covariate = "", values = [] } = job.spec.moderator ?? {};
  const hosts = study.timeline.series
    .filter(
      ({ covariates: { [covariate]: level } }) =>
        typeof level === "string" && values.map(String).includes(level),
    )
    .map(({ subject }) => subject);
  return {
    ...sides,
    hosts: hosts.length > 0 ? hosts : undefined,
    loaded: study.dataset.has_loads,
    job: { ...job, spec: { ...job.spec, fdr: result.fdr } },
    result,
    ranked,
    selected: ranked.filter((taxon) => taxon.selected),
    effectsOf: (taxon) => effects.get(taxon) ?? [],
    nameOf: distinctNames(result.taxa),
    noun:
      sides.named && !job.spec.moderator
        ? "difference"
        : effectNoun(
            { ...result.claim, relative: result.claim.relative && result.scale !== "presence" },
            Boolean(job.spec.moderator),
          ),
    times: timesOf(result).map(sides.clock.at),
    contrast,
    continuous: sides.contrasted.find((name) => !isDosed(study.timeline, name)),
  };
}

/** The server's shares pool all hosts, and so say nothing of a difference between them. */
export const showsShares = ({ job }: Reading) => !job.spec.moderator;

export const hasShift = ({ result }: Reading) => result.shift.some((value) => value !== 0);

export const timeAt = ({ times }: Reading, lag: number | null) =>
  lag === null ? null : (times[lag] ?? null);

export const peakOf = (reading: Reading, { peak_time, peak }: SelectedTaxon) =>
  peak_time == null ? timeAt(reading, peak) : reading.clock.at(peak_time);

/** What up and down mean: a rise and a fall, unless two hosts or two treatments are compared. */
export function waysOf({ job, named, treatedName }: Reading) {
  const { covariate, values } = job.spec.moderator ?? {};
  const side = values ? `where ${covariate} is ${values[1]}` : named && `under ${treatedName}`;
  return side ? { up: `higher ${side}`, down: `lower ${side}` } : undefined;
}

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
