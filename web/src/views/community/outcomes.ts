// Richness, diversity and the like: a table, their samples by arm, and their estimates.
import type { ReportTable } from "../../export/report";
import type { Chart } from "../../figures/chart";
import { valuesChart } from "../../figures/outcomes";
import type { Study } from "../../study/context";
import { armName } from "../../study/grouping";
import { estimate, MISSING, number, pValue, signed } from "../../text/format";
import { confidenceOf, effectNoun, timeAxis } from "../../text/words";
import { changeChart, closingCells, differenceName, otherCourses, sidesIn } from "../outcomes";
import { type Community, hasStart, type Outcome, timeOf } from "./types";

const heading = ({ name, label, unit }: Outcome) =>
  name === "from_baseline" ? label : `${label} (${unit})`;

/** Where no subject was sampled twice, the distance from baseline is nothing but zeros. */
const measured = ({ outcomes, samples }: Community) =>
  outcomes.filter(({ name }) => name !== "from_baseline" || samples.some((one) => one[name]));

export function outcomeTable(study: Study, result: Community, ofHosts: boolean): ReportTable {
  const sides = sidesIn(study, result);
  const closing = closingCells(sides, result);
  const size = `Largest ${differenceName(sides, ofHosts)} (${confidenceOf(result)} CI)`;
  const rows = measured(result).map((outcome) => {
    const peak = outcome.effects.find(({ time }) => time === outcome.peak_time);
    const bounds = peak?.lower == null ? "" : ` (${signed(peak.lower)} to ${signed(peak.upper)})`;
    return {
      Measure: heading(outcome),
      "Mean before": estimate(outcome.before),
      [size]: peak ? signed(peak.effect) + bounds : outcome.p === null ? MISSING : "none shown",
      p: outcome.p === null ? "no test" : pValue(outcome.p),
      ...closing(outcome),
    };
  });
  const note =
    "Each p is for a change at any time, and is judged at 0.05 whatever q is, with no allowance for the number of measures." +
    (result.times.length > 1
      ? ` Recovered means back under half the largest change. ${sides.clock.note}`
      : "") +
    (result.outcomes.some(({ name, before }) => name === "from_baseline" && before)
      ? " The distance counts from each subject's first sample. “Before” is the last one before this course, so its distance is already above 0."
      : "") +
    (result.depth == null ? "" : ` Diversity is that expected at ${number(result.depth)} reads.`);
  return { title: "Diversity", note, rows };
}

export function diversityChart(study: Study, result: Community): Chart {
  const sides = sidesIn(study, result);
  const { clock, courses } = sides;
  const panels = measured(result).map((outcome, order) => {
    const load = outcome.name === "load";
    const panel = { name: load ? `${outcome.label} (log10)` : heading(outcome), order };
    const valueOf = (one: Pick<Community["samples"][number], Outcome["name"]>) =>
      load ? (one.load ? Math.log10(one.load) : null) : one[outcome.name];
    const samples = result.samples.flatMap((one) => {
      const { sample, subject } = one;
      const [time, value] = [timeOf(clock, one), valueOf(one)];
      return value == null
        ? []
        : { ...panel, sample, subject, group: armName(one.arm), time, value };
    });
    const medians = result.medians.flatMap((one) => {
      const [time, value] = [clock.at(one.time), valueOf(one)];
      return value == null ? [] : { ...panel, group: armName(one.arm), time, value };
    });
    return { samples, medians };
  });
  return valuesChart(
    {
      title: "Diversity over time",
      caption: "The samples as they are, with no model or adjustment.",
      xTitle: hasStart(result) ? clock.axis : timeAxis(result.time_unit),
      courses,
    },
    panels.flatMap(({ samples }) => samples),
    panels.flatMap(({ medians }) => medians),
    otherCourses(study, sides, result.samples),
  );
}

export function diversityChangeChart(study: Study, result: Community, ofHosts: boolean): Chart {
  // A distance grows from its first 0 in anyone, so without controls its rise says nothing.
  const outcomes = result.outcomes.filter(({ name, p }) => name !== "from_baseline" || p !== null);
  const sides = sidesIn(study, result);
  const noun = sides.named
    ? "difference"
    : effectNoun({ ...result.claim, relative: false }, ofHosts);
  const title = `Estimated ${noun} in diversity`.replace("effect in", "effect on");
  return changeChart(title, { sides, ofHosts, result }, outcomes, heading);
}
