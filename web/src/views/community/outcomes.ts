// Richness, diversity and the like: a table, their samples by arm, and their estimates.
import type { Report } from "../../export/report";
import { sampleKey } from "../../figures/abundance";
import { type Chart, GREY, INK, type KeyEntry, TEAL, tip, UP } from "../../figures/chart";
import { smallMultiples } from "../../figures/panels";
import {
  courseKey,
  courseLayer,
  INTERVAL_BAR,
  otherCourseKey,
  otherCourseLayer,
  timeScale,
} from "../../figures/time";
import type { Study } from "../../study/context";
import { isDosed, otherSpans } from "../../study/exposure";
import { armName, groupColour } from "../../study/grouping";
import { activeIn, periodsOf, scenarioInWords } from "../../study/scenario";
import { capitalised, estimate, joined, MISSING, number, pValue, signed } from "../../text/format";
import { confidenceOf, effectNoun, inUnit, sinceAxis, timeAxis } from "../../text/words";
import { type Community, hasStart, type Outcome } from "./types";

const MOST_DOTS = 1500;

const heading = ({ name, label, unit }: Outcome) =>
  name === "from_baseline" ? label : `${label} (${unit})`;

const coursesIn = ({ timeline }: Study, { treated, control }: Community) =>
  periodsOf(
    [treated, control],
    timeline.interventions.filter((name) => isDosed(timeline, name)),
  );

function alternativeName({ outcomes }: Community): string | undefined {
  const adjusted = outcomes.find(({ alternative }) => alternative)?.alternative?.adjusted;
  return adjusted && (adjusted.length > 0 ? `adjusted for ${joined(adjusted)}` : "unadjusted");
}

export function outcomeTable(result: Community, ofHosts: boolean): NonNullable<Report["table"]> {
  const other = alternativeName(result);
  const unit = inUnit(result.time_unit);
  const rows = result.outcomes.map((outcome) => {
    const peak = outcome.effects.find(({ time }) => time === outcome.peak_time);
    const otherwise = outcome.alternative?.effects.find(({ time }) => time === outcome.peak_time);
    const bounds = peak?.lower == null ? "" : ` (${signed(peak.lower)} to ${signed(peak.upper)})`;
    return {
      Measure: heading(outcome),
      "Mean before": estimate(outcome.before),
      [`Largest ${ofHosts ? "difference between the hosts" : "change"} (${confidenceOf(result)} CI)`]:
        peak ? signed(peak.effect) + bounds : outcome.p === null ? MISSING : "none shown",
      p: outcome.p === null ? "no test" : pValue(outcome.p),
      ...(other && {
        [capitalised(other)]: [
          ...(otherwise ? [signed(otherwise.effect)] : []),
          outcome.alternative?.p == null ? MISSING : `p = ${pValue(outcome.alternative.p)}`,
        ].join(", "),
      }),
      [`Peak${unit}`]: number(outcome.peak_time),
      Recovered: !outcome.direction
        ? MISSING
        : number(outcome.recovery_time).replace(MISSING, "not shown"),
    };
  });
  const note =
    "Each p is for a change at any time, and is judged at 0.05 whatever q is, with no allowance for the number of measures. Recovered means back under half the largest change." +
    (result.outcomes.some(({ name, before }) => name === "from_baseline" && before)
      ? " The distance counts from each subject's first sample. “Before” is the last one before this course, so its distance is already above 0."
      : "") +
    (result.depth == null ? "" : ` Diversity is that expected at ${number(result.depth)} reads.`);
  return { title: "The community", note, rows };
}

const freeY = (field: string) =>
  ({
    field,
    type: "quantitative",
    title: null,
    scale: { zero: false },
    axis: { tickCount: 5, format: ",.4~r" },
  }) as const;

export function diversityChart(study: Study, result: Community): Chart {
  const panels = result.outcomes.map((outcome, order) => {
    const load = outcome.name === "load";
    const panel = { name: load ? `${outcome.label} (log10)` : heading(outcome), order };
    const valueOf = (one: Pick<Community["samples"][number], Outcome["name"]>) =>
      load ? (one.load ? Math.log10(one.load) : null) : one[outcome.name];
    const samples = result.samples.flatMap((one) => {
      const { sample, subject } = one;
      const [time, value] = [one.since_start ?? one.time, valueOf(one)];
      return value == null
        ? []
        : { ...panel, sample, subject, group: armName(one.arm), time, value };
    });
    const medians = result.medians.flatMap((one) => {
      const value = valueOf(one);
      return value == null ? [] : { ...panel, group: armName(one.arm), time: one.time, value };
    });
    return { samples, medians };
  });
  const rows = panels.flatMap(({ samples }) => samples);
  const medians = panels.flatMap((panel) => panel.medians);
  const time = timeScale(rows.map((row) => row.time));
  const courses = coursesIn(study, result);
  const starts = new Map(
    result.samples.map(({ subject, time: at, since_start }) => [
      subject,
      since_start == null ? null : at - since_start,
    ]),
  );
  const series = study.timeline.series.map((one) => ({
    ...one,
    start: starts.get(one.subject) ?? null,
  }));
  const others = otherSpans({ ...study.timeline, series }, courses);
  const encoding = { x: time.x("time"), y: freeY("value"), color: groupColour(rows) };
  const faint = Math.max(0.15, Math.min(0.4, 6 / study.dataset.num_subjects));
  const tooltip = [
    tip("sample", "Sample"),
    tip("subject", "Subject"),
    tip("time", "Time", ".5~g"),
    tip("value", "Value", ".3~g"),
  ];
  const isSample = [{ filter: "isValid(datum.sample)" }];
  const dots = {
    transform: isSample,
    mark: { type: "circle" as const, size: 18, opacity: faint + 0.2 },
    encoding: { ...encoding, tooltip },
  };
  return {
    title: "Diversity over time",
    caption: "The samples as they are, with no model or adjustment.",
    rows,
    key: [
      ...sampleKey(medians),
      ...courseKey(courses, "During the course"),
      ...otherCourseKey(others),
    ],
    spec: (width) =>
      smallMultiples(
        {
          rows: [...rows, ...medians],
          xTitle: (hasStart(result) ? sinceAxis : timeAxis)(result.time_unit) + time.note,
          ownY: true,
          height: 170,
          layers: [
            courseLayer(time, courses),
            otherCourseLayer(time, others),
            {
              transform: isSample,
              mark: { type: "line", strokeWidth: 0.8, opacity: faint },
              encoding: { ...encoding, detail: { field: "subject" } },
            },
            {
              transform: [{ filter: "!isValid(datum.sample)" }],
              mark: { type: "line", strokeWidth: 3 },
              encoding,
            },
            ...(result.samples.length <= MOST_DOTS ? [dots] : []),
          ],
        },
        width,
      ),
  };
}

export function changeChart(study: Study, result: Community, ofHosts: boolean): Chart {
  // A distance grows from its first 0 in anyone, so without controls its rise says nothing.
  const outcomes = result.outcomes.filter(({ name, p }) => name !== "from_baseline" || p !== null);
  const rows = outcomes.flatMap((outcome, order) =>
    outcome.effects.map((row, at) => ({
      name: heading(outcome),
      order,
      ...row,
      alternative: outcome.alternative?.effects[at]?.effect,
    })),
  );
  const time = timeScale([0, ...result.times]);
  const courses = coursesIn(study, result);
  const other = alternativeName(result);
  const x = time.x("time");
  const y = (field: string) => ({ ...freeY(field), scale: { zero: true } });
  const tooltip = [
    tip("time", "Time", ".5~g"),
    tip("effect", "Estimate", "+.3~g"),
    tip("p", "p", ".2~g"),
  ];
  const key: (KeyEntry | false)[] = [
    { mark: "dot", color: TEAL, text: "Estimate" },
    { mark: "band", color: TEAL, text: `${confidenceOf(result)} confidence interval` },
    { mark: "diamond", color: INK, text: "Plain change in the samples" },
    other !== undefined && { mark: "dash", color: UP, text: `Estimate, ${other}` },
  ];
  const noun = effectNoun({ ...result.claim, relative: false }, ofHosts);
  return {
    title: `Estimated ${noun} in diversity`.replace("effect in", "effect on"),
    caption: `${ofHosts ? "The difference between the hosts in this: with" : "With"} ${scenarioInWords(study, activeIn(result.treated))}, minus with ${scenarioInWords(study, activeIn(result.control))}.`,
    rows,
    key: [...key.filter((entry) => entry !== false), ...courseKey(courses, "During the course")],
    spec: (width) =>
      smallMultiples(
        {
          rows,
          xTitle: sinceAxis(result.time_unit) + time.note,
          ownY: true,
          height: 170,
          layers: [
            courseLayer(time, courses),
            {
              data: { values: [{}] },
              mark: { type: "rule", color: GREY },
              encoding: { y: { datum: 0 } },
            },
            // Without a least range, a measure that never varies would show its rounding errors.
            {
              data: { values: [{ least: -0.01 }, { least: 0.01 }] },
              mark: { type: "tick", opacity: 0 },
              encoding: { y: y("least") },
            },
            {
              mark: { ...INTERVAL_BAR, color: TEAL },
              encoding: { x, y: y("lower"), y2: { field: "upper" } },
            },
            {
              mark: { type: "line", color: UP, strokeDash: [4, 3] },
              encoding: { x, y: y("alternative") },
            },
            { mark: { type: "line", color: TEAL }, encoding: { x, y: y("effect") } },
            {
              mark: { type: "point", shape: "diamond", color: INK, size: 130, strokeWidth: 1 },
              encoding: { x, y: y("observed") },
            },
            {
              mark: { type: "circle", color: TEAL, size: 40, opacity: 1 },
              encoding: { x, y: y("effect"), tooltip },
            },
          ],
        },
        width,
      ),
  };
}
