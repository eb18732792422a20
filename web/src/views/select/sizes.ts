// How large a change was, in the words of the table, the taxon's view and the report.
import type { SelectedTaxon } from "../../api/types";
import { capitalised, joined, MISSING, ratio, signed, signedWhole } from "../../text/format";
import { confidenceOf, scaleName } from "../../text/words";
import { type Effect, hasShift, type Reading } from "./reading";

type Estimate = Effect | SelectedTaxon;

const FATES = { up: "appears", down: "mostly lost" };
const HOST_FATES = { up: "higher", down: "lower" };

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
  const way = "direction" in estimate && "q" in estimate ? estimate.direction : null;
  const fates = reading.job.spec.moderator ? HOST_FATES : FATES;
  return { value: `${way ? fates[way] : "too rare"}†`, detail: `${signed(effect)} ${detail}` };
}

function netOf(reading: Reading): string {
  const others = [
    reading.result.taxa.some((one) => one.control_share_at_peak != null) && "the controls",
    hasShift(reading) && "the typical taxon",
  ].filter((other) => other !== false);
  const amounts = reading.loaded ? "It is of amounts, from the total loads. " : "";
  return others.length > 0
    ? `${amounts}It is net of what ${joined(others)} did, so it can be far from the ratio of the shares. `
    : amounts;
}

export const sizeNote = (reading: Reading) =>
  inFolds(reading)
    ? `A fold change of 2 is a doubling and 0.5 a halving. ${netOf(reading)}` +
      (reading.result.taxa.some(({ log2_fold_change: log2 }) => log2 == null)
        ? "†\u00a0A taxon that is mostly absent, before or at its peak, has no fold change. Beside it is its " +
          `${reading.noun} (${scaleName(reading.result.scale)}).`
        : "")
    : reading.result.scale === "presence"
      ? "Points are percentage points in the chance of detecting it, at an even depth."
      : `The scale of the ${reading.noun} is: ${scaleName(reading.result.scale)}.`;
