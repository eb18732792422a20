// Figures of one taxon as it was sampled.
import { bisectRight, min, range } from "d3-array";
import type { Series } from "../api/types";
import { commonSpans, naturalOrder, readings, spansOf, subjectsInOrder } from "../study/exposure";
import { armName, groupColour } from "../study/grouping";
import { abundanceAxis, timeAxis } from "../text/words";
import { type Chart, fitted, GREY, type KeyEntry, tip, UP } from "./chart";
import { MOST_LABELS, rowStep, subjectAxis } from "./subjects";
import { courseKey, courseLayer, type TimeScale, timeScale } from "./time";

export type Measure = "share" | "raw" | "model";

/** One taxon of a Series, and how to show it. */
export interface Observed {
  series: Series;
  /** Its place in `series.taxa`. */
  index: number;
  name: string;
  measure: Measure;
}

const RAW_NAMES = {
  counts: "Reads",
  relative: "As uploaded",
  absolute: "Amount",
  transformed: "As uploaded",
};
const MOST_DOTS = 3000;

/** The measures that these data have, the most telling first. */
export function measuresOf({ raw_scale }: Series): [Measure, ...Measure[]] {
  if (raw_scale === "transformed") return ["raw", "model"];
  return raw_scale === "absolute" ? ["raw", "share", "model"] : ["share", "raw", "model"];
}

export const measureName = (series: Series, measure: Measure) =>
  ({ share: "Shares", raw: RAW_NAMES[series.raw_scale], model: "The model's scale" })[measure];

const measureAxis = ({ series, measure }: Observed) =>
  ({
    share: "Share of the sample",
    raw: RAW_NAMES[series.raw_scale],
    model: abundanceAxis(series.scale),
  })[measure];

/** A row for each sample that the preparation kept. */
export function sampleRows({ series, index, measure }: Observed) {
  return subjectsInOrder(series).flatMap((one, order) => {
    const visits = new Map(one.prepared.times.map((time, at) => [time, one.prepared.values[at]]));
    const group = armName(one.group);
    return one.samples.flatMap((sample, at) => {
      const model = visits.get(one.times[at] ?? 0);
      const time = one.since_start[at];
      if (!model || !one.used[at] || time == null) return [];
      const value = { raw: one.raw[at], share: one.shares[at], model }[measure]?.[index] ?? null;
      return { sample, subject: one.subject, order, group, time, value };
    });
  });
}

export type SampleRow = ReturnType<typeof sampleRows>[number];

/** Reads and shares span powers of ten and hold zeros, so their axis is logarithmic down to zero. */
function valueScale({ series, measure }: Observed, rows: SampleRow[]) {
  const values = rows.flatMap(({ value }) => value ?? []);
  const least = min(values.filter((value) => value > 0));
  const most = values.reduce((a, b) => Math.max(a, b), 0);
  const format = measure === "share" ? ".3~p" : ",.3~r";
  const plain = measure === "model" || series.raw_scale === "transformed";
  if (plain || least === undefined || (least === min(values) && most < 30 * least)) {
    return { scale: { zero: least === undefined }, ticks: { format, tickCount: 5 } };
  }
  const [low, high] = [Math.floor(Math.log10(least)), Math.ceil(Math.log10(most))];
  const powers = range(high, low - 1, -Math.ceil((high - low + 1) / 7)).map((at) => 10 ** at);
  const floor = least === min(values) ? 10 ** low : 0;
  return {
    scale: { type: "symlog" as const, constant: 10 ** low / 2, domain: [floor, 10 ** high] },
    ticks: { format, values: [...(floor === 0 ? [0] : []), ...powers.reverse()] },
  };
}

const sampleTips = (observed: Observed) => [
  tip("sample", "Sample"),
  tip("subject", "Subject"),
  tip("time", "Time", ".5~g"),
  tip("value", measureAxis(observed), observed.measure === "share" ? ".3~p" : ",.4~r"),
];

function medianRows({ series: { medians }, index, measure }: Observed) {
  return { raw: medians.raw, share: medians.shares, model: medians.prepared }[measure].map(
    ({ group, time, values }) => ({ group: armName(group), time, value: values[index] }),
  );
}

export const sampleKey = (medians: unknown[]): KeyEntry[] => [
  { mark: "dot", color: GREY, text: "A sample, joined by subject" },
  ...(medians.length > 0
    ? [{ mark: "line", color: GREY, text: "Median at a visit" } as const]
    : []),
];

/** Each subject's line, and each group's median wherever most of it was sampled together. */
export function sampleLayers(
  observed: Observed,
  rows: SampleRow[],
  time: TimeScale,
  title: string,
) {
  const { scale, ticks } = valueScale(observed, rows);
  const medians = medianRows(observed);
  const y = { field: "value", type: "quantitative", title: measureAxis(observed) } as const;
  const encoding = {
    x: time.x("time", title),
    y: { ...y, scale, axis: ticks },
    color: groupColour(rows),
  };
  const faint = Math.max(0.15, Math.min(0.5, 8 / observed.series.series.length));
  const layers = [
    {
      data: { values: rows },
      mark: { type: "line" as const, strokeWidth: 0.8, opacity: faint },
      encoding: { ...encoding, detail: { field: "subject" } },
    },
    {
      data: { values: medians },
      mark: { type: "line" as const, strokeWidth: 3 },
      encoding,
    },
    {
      data: { values: rows.length <= MOST_DOTS ? rows : [] },
      mark: { type: "circle" as const, size: 26, opacity: faint + 0.25 },
      encoding: { ...encoding, tooltip: sampleTips(observed) },
    },
  ];
  return { layers, key: sampleKey(medians) };
}

export function linesChart(observed: Observed): Chart {
  const rows = sampleRows(observed);
  const time = timeScale(rows.map((row) => row.time));
  const title = timeAxis(observed.series.time_unit) + time.note;
  const { layers, key } = sampleLayers(observed, rows, time, title);
  const courses = commonSpans(observed.series.series);
  return {
    title: `${observed.name} over time`,
    about: observed.name,
    caption: "Each thin line joins the samples of one subject.",
    rows,
    key: [...key, ...courseKey(courses, "During the course")],
    spec: (width) => ({
      ...fitted(width, 260),
      layer: [courseLayer(time, courses, title), ...layers],
    }),
  };
}

export function heatmapChart(observed: Observed): Chart {
  const { series, name } = observed;
  const rows = sampleRows(observed);
  const times = [...new Set(rows.map(({ time }) => time))].sort((a, b) => a - b);
  // Columns are of one width however far apart the visits are. This is the edge after a time.
  const edge = (time: number) => bisectRight(times, time) - 0.5;
  const cells = rows.map((row) => ({ ...row, from: edge(row.time) - 1, to: edge(row.time) }));
  const drawn = new Set(rows.map(({ subject }) => subject));
  const outlines = subjectsInOrder(series).flatMap((one, order) =>
    (drawn.has(one.subject) ? spansOf(one) : []).map(({ from, to }) => ({
      subject: one.subject,
      order,
      group: armName(one.group),
      from: edge(from),
      to: edge(to),
    })),
  );
  const groups = [...new Set(rows.map(({ group }) => group))].sort(naturalOrder);
  const { scale, ticks } = valueScale(observed, rows);
  const color = {
    field: "value",
    type: "quantitative" as const,
    title: measureAxis(observed),
    // The lowest value must not look like a gap.
    scale: { ...scale, range: ["#f1efb0", "#9bd3b4", "#3aa3b5", "#215e9c", "#101f52"] },
    legend: { ...ticks, gradientLength: 280 },
  };
  const axis = {
    values: range(0, times.length, Math.ceil(times.length / 16)),
    labelExpr: `format(${JSON.stringify(times)}[datum.value], '.4~f')`,
  };
  return {
    title: `${name} by subject and time`,
    about: name,
    caption: "Each row is a subject, and each column a time of sampling. White was not sampled.",
    rows,
    key: outlines.length > 0 ? [{ mark: "outline", color: UP, text: "During a course" }] : [],
    spec: (width) => ({
      spacing: 10,
      resolve: { scale: { x: "shared", color: "shared" } },
      vconcat: groups.map((group, index) => {
        const own = <T extends { group: string }>(all: T[]) =>
          all.filter((row) => row.group === group);
        const members = new Set(own(cells).map(({ subject }) => subject)).size;
        const encoding = {
          x: {
            field: "from",
            type: "quantitative" as const,
            title: timeAxis(series.time_unit),
            scale: { domain: [-0.5, times.length - 0.5], zero: false, nice: false },
            axis: index === groups.length - 1 ? axis : null,
          },
          x2: { field: "to" },
          y: {
            ...subjectAxis(drawn.size),
            scale: { paddingInner: drawn.size > MOST_LABELS ? 0 : 0.14 },
          },
        };
        return {
          title: groups.length > 1 ? { text: group, anchor: "start", frame: "group" } : undefined,
          width: width - 90,
          height: members * rowStep(drawn.size, 30),
          layer: [
            {
              data: { values: own(cells) },
              // The overlap closes the hairlines between tiles.
              mark: { type: "rect", x2Offset: 0.6 },
              encoding: { ...encoding, color, tooltip: sampleTips(observed) },
            },
            {
              data: { values: own(outlines) },
              mark: { type: "rect", filled: false, stroke: UP, strokeWidth: 1 },
              encoding,
            },
          ],
        };
      }),
    }),
  };
}

/** Abundance against the reading of a continuous intervention in the same sample. */
export function scatterChart(observed: Observed, intervention: string): Chart {
  const { series, name } = observed;
  const doses = new Map(
    series.series.flatMap((one) =>
      readings(series, one, intervention).map((dose, at) => [one.samples[at], dose] as const),
    ),
  );
  const rows = sampleRows(observed).flatMap((row) => {
    const dose = doses.get(row.sample);
    return dose == null ? [] : { ...row, dose };
  });
  const { scale, ticks } = valueScale(observed, rows);
  return {
    title: `${name} against ${intervention}`,
    about: name,
    caption:
      "Each dot is a sample. This plain association also holds the differences between " +
      "subjects and over time, which the model sets aside.",
    rows,
    spec: (width) => ({
      ...fitted(width, 260),
      data: { values: rows },
      mark: { type: "circle", size: 26, opacity: 0.6 },
      encoding: {
        x: {
          field: "dose",
          type: "quantitative",
          title: intervention,
          scale: { zero: false },
          axis: { tickCount: 8 },
        },
        y: {
          field: "value",
          type: "quantitative",
          title: measureAxis(observed),
          scale,
          axis: ticks,
        },
        color: groupColour(rows),
        tooltip: sampleTips(observed),
      },
    }),
  };
}
