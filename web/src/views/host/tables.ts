import type { ReportTable } from "../../export/report";
import type { Study } from "../../study/context";
import { estimate, MISSING, pValue, ratio, signed, signedWhole } from "../../text/format";
import { confidenceOf } from "../../text/words";
import { closingCells, differenceName, sidesIn } from "../outcomes";
import { type Association, type Host, type Measurement, surestFirst } from "./types";

function sizeOf({ effects, peak_time, p, scale, unit }: Measurement): string {
  const peak = effects.length === 1 ? effects[0] : effects.find(({ time }) => time === peak_time);
  if (peak?.effect == null) return p === null ? MISSING : "none shown";
  const { effect, lower, upper, fold_change, fold_lower, fold_upper } = peak;
  if (fold_change != null) {
    return `×${ratio(fold_change)} (${ratio(fold_lower)} to ${ratio(fold_upper)})`;
  }
  if (scale === "share") {
    const points = (value: number | null) => signedWhole(value === null ? null : 100 * value);
    return `${points(effect)} points (${points(lower)} to ${points(upper)})\n${unit}`;
  }
  return `${signed(effect)} (${signed(lower)} to ${signed(upper)})${scale === "log2" ? `\n${unit}` : ""}`;
}

export function measurementTable(study: Study, result: Host, ofHosts: boolean): ReportTable {
  const sides = sidesIn(study, result);
  const closing = closingCells(sides, result);
  const based = result.outcomes.some(({ before }) => before !== null);
  const timed = result.times.length > 1;
  const noun = based
    ? differenceName(sides, ofHosts)
    : differenceName({ ...sides, named: true }, ofHosts);
  const size = `${timed ? "Largest" : "Estimated"} ${noun} (${confidenceOf(result)} CI)`;
  const rows = surestFirst(result).map((one) => ({
    Measurement: one.label,
    ...(based && { "Mean before": estimate(one.before) }),
    [size]: sizeOf(one),
    p: one.p === null ? "no test" : pValue(one.p),
    q: pValue(one.q),
    Selected: one.selected ? "yes" : "no",
    ...closing(one),
  }));
  const note =
    `A measurement is selected if q is at most ${result.fdr} and p at most 0.05.` +
    (timed
      ? ` Each p is for a difference at any time, so the interval at one time may still hold no difference. ${sides.clock.note}`
      : "");
  return { title: "Measurements", note, rows };
}

export const correlationText = ({ effect, lower, upper }: Association) =>
  `${signed(effect)} (${signed(lower)} to ${signed(upper)})`;

export const ASSOCIATION_NOTE =
  "A correlation is that left once arm and visit are allowed for, so a taxon and a measurement " +
  "that merely both respond do not go together. It shows no cause. q is over all pairs.";

export const associationTable = (result: Host): ReportTable => ({
  title: "Taxa that go with a measurement",
  note: ASSOCIATION_NOTE,
  rows: result.associations
    .filter(({ selected }) => selected)
    .map((pair) => ({
      Taxon: pair.label,
      Measurement: pair.measurement,
      [`Correlation (${confidenceOf(result)} CI)`]: correlationText(pair),
      p: pValue(pair.p),
      q: pValue(pair.q),
    })),
});
