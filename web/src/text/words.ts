// The words for units and findings. Every sentence about a result takes its nouns from here, so
// that none claims more than the design allows.
import type { Api } from "../api/types";
import { count, joined, number } from "./format";

const SCALES: Record<string, string> = {
  size_factor_asinh: "asinh scale",
  size_factor: "normalised counts",
  relative: "relative abundance",
  clr: "CLR scale",
  asinh: "asinh scale",
  share_asinh: "asinh of shares",
  presence: "chance of detection",
  none: "as uploaded",
};

export const scaleName = (scale: string) => SCALES[scale] ?? scale;

export const LOGARITHMIC = ["size_factor_asinh", "share_asinh", "asinh", "clr"];

export const LOG_GUIDE = "For a common taxon, 0.7 on this scale is about twofold, and 2.3 tenfold.";

export const LEARNERS = {
  linear: "Response curves",
  boosted_linear: "Boosted linear",
  boosted_trees: "Boosted trees",
} satisfies Record<NonNullable<Api["Model"]["learner"]>, string>;

const SPELT_UNIT = /^(second|minute|hour|day|week|month|year|step|visit)s?$/i;

/** Such as "2 days". */
export function timeSpan(amount: number, unit: string | null | undefined): string {
  if (!unit) return count(amount, "time unit");
  const word = SPELT_UNIT.exec(unit)?.[1];
  return word ? count(amount, word.toLowerCase()) : `${number(amount)} ${unit}`;
}

/** Such as "days". */
export const unitName = (unit: string | null | undefined) => timeSpan(2, unit).slice(2);

/** Such as "day 4". */
export function moment(time: number, unit: string | null | undefined): string {
  const word = SPELT_UNIT.exec(unit ?? "")?.[1];
  return word ? `${word.toLowerCase()} ${number(time)}` : `time ${number(time)}`;
}

const SPELT_TIMES = 6;

/** Such as "4, 8 and 42 days". */
export function timesInWords(times: number[], unit: string | null | undefined): string {
  const last = timeSpan(times.at(-1) ?? 0, unit);
  return times.length > SPELT_TIMES
    ? `${times.length} times, ${number(times[0])} to ${last}`
    : joined([...times.slice(0, -1).map(number), last]);
}

/** Such as " (days)", or nothing if the study names no unit. */
export const inUnit = (unit: string | null | undefined) => (unit ? ` (${unitName(unit)})` : "");

export const timeAxis = (unit: string | null | undefined) => `Time${inUnit(unit)}`;
export const sinceAxis = (unit: string | null | undefined) => `Time since the start${inUnit(unit)}`;

export const abundanceAxis = (scale: string) =>
  scale === "relative" ? "Relative abundance" : `Abundance (${scaleName(scale)})`;

/** What a difference between scenarios may be called. */
export function effectNoun(claim: Api["Claim"], moderated = false): string {
  const noun = `${claim.relative ? "relative " : ""}${claim.causal ? "effect" : "change"}`;
  return moderated ? `difference in ${noun}` : noun;
}

/** Such as "95%". Results of the first release have bounds of 90% only. */
export const confidenceOf = ({ confidence = 0.9 }: { confidence?: number }) =>
  `${Math.round(confidence * 100)}%`;
