// How large a change was, in the words of the table, the taxon's view and the report.
import type { SelectedTaxon } from "../../api/types";
import { capitalised, joined, MISSING, ratio, signed, signedWhole } from "../../text/format";
import { confidenceOf, scaleName } from "../../text/words";
import { type Effect, hasShift, type Reading, waysOf } from "./reading";

type Estimate = Effect | SelectedTaxon;

const FATES = { appears: "appears", lost: "mostly lost" };
const WAYS = { up: "higher", down: "lower" };

export interface Size {
  value: string;
  /** Its interval, or what stands in for one. */
  detail: string;
}

/** Fold changes need a logarithmic scale, and a result that states them. */
export const inFolds = ({ result }: Reading) =>
  result.taxa.some(({ log2_fold_change }) => log2_fold_change != null);

export const foldName = ({ job }: Reading) =>
  job.spec.moderator ? "Ratio of fold changes" : "Fold change";

export const sizeTitle = (reading: Reading) =>
  `${inFolds(reading) ? foldName(reading) : capitalised(reading.noun)} ` +
  `(${confidenceOf(reading.result)} CI)`;

export const beyondReference = ({ effect, reference }: Estimate) =>
  effect === null ? null : effect - (reference ?? 0);

export function sizeOf(reading: Reading, estimate: Estimate): Size {
  const { effect, lower, upper, se, log2_fold_change: log2, log2_lower, log2_upper } = estimate;
  if (effect === null) return { value: MISSING, detail: "" };
  if (reading.result.scale === "presence") {
    const points = (value?: number | null) => signedWhole(value == null ? null : 100 * value);
    return { value: `${points(effect)} points`, detail: `(${points(lower)} to ${points(upper)})` };
  }
  if (log2 != null) {
    const bounds = [log2_lower, log2_upper].map((bound) =>
      ratio(bound == null ? null : 2 ** bound),
    );
    return { value: `×${ratio(2 ** log2)}`, detail: `(${bounds.join(" to ")})` };
  }
  const detail = lower == null ? `(SE ${ratio(se)})` : `(${signed(lower)} to ${signed(upper)})`;
  if (!inFolds(reading)) return { value: signed(effect), detail };
  const bound = "log2_bound" in estimate ? estimate.log2_bound : null;
  return {
    value: `${fateOf(reading, estimate)}†`,
    detail:
      bound == null
        ? `${signed(effect)} ${detail}`
        : `(×${ratio(2 ** bound)} or ${bound > 0 ? "more" : "less"})`,
  };
}

function fateOf(reading: Reading, estimate: Estimate): string {
  if (!("q" in estimate && estimate.direction)) return "too rare";
  const { presence_change: change, direction } = estimate;
  return change && !waysOf(reading) ? FATES[change] : WAYS[direction];
}

function netOf(reading: Reading): string {
  const others = [
    reading.result.taxa.some((one) => one.control_share_at_peak != null) &&
      (reading.named ? `the ${reading.controlName} arm` : "the controls"),
    hasShift(reading) && "the typical taxon",
  ].filter((other) => other !== false);
  const amounts = reading.loaded ? "It is of amounts, from the total loads. " : "";
  return others.length > 0
    ? `${amounts}It is net of the change in ${joined(others)}, so it can be far from the ratio of the shares. `
    : amounts;
}

export const PEAK_NOTE =
  "Sizes that were picked for being large are too large, so these are drawn in, and can be " +
  "smaller than in a taxon's own figure.";

/** The list rests on a test that draws on more than the size does. */
export const intervalNote = ({ selected }: Reading) =>
  selected.some(
    ({ lower, upper, reference }) =>
      ((lower ?? 0) - (reference ?? 0)) * ((upper ?? 0) - (reference ?? 0)) < 0,
  )
    ? " Selection rests on a separate test, so a selected taxon's interval can hold no change."
    : "";

export const sizeNote = (reading: Reading) =>
  inFolds(reading)
    ? `A fold change of 2 is a doubling and 0.5 a halving, among the subjects who carry the taxon. ${netOf(reading)}` +
      (reading.result.taxa.some(({ log2_fold_change: log2 }) => log2 == null)
        ? "†\u00a0A taxon that is mostly absent, before or at its peak, has no fold change. Beside it is the " +
          `nearer end of its interval or, without one, its ${reading.noun} (${scaleName(reading.result.scale)}).`
        : "")
    : reading.result.scale === "presence"
      ? "Points are percentage points in the chance of detecting it, at an even depth."
      : `The scale of the ${reading.noun} is: ${scaleName(reading.result.scale)}.`;
