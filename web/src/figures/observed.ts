// Figures of the data as they were sampled.
import type { Dataset, Series } from "../api/types";
import { exposedRuns, readings, subjectsInOrder } from "../study/exposure";
import type { Grouping } from "../study/grouping";
import { joined } from "../text/format";
import { abundanceAxis, timeAxis } from "../text/words";
import { CATEGORIES, type Chart, fitted, GREY, INK, TEAL, tip, UP } from "./chart";

/** Past this many subjects, colours and row labels no longer tell them apart. */
const MOST_COLOURS = CATEGORIES.length;
const MOST_LABELS = 70;

const rowStep = (subjects: number, tallest: number) =>
  subjects > MOST_LABELS
    ? Math.max(1, 700 / subjects)
    : Math.max(12, Math.min(tallest, 260 / subjects));

const subjectAxis = (subjects: number) =>
  ({
    field: "subject",
    type: "nominal",
    sort: { field: "order", op: "min" },
    title: subjects > MOST_LABELS ? "Subjects" : null,
    axis: { labels: subjects <= MOST_LABELS, ticks: false, domain: false, labelPadding: 6 },
  }) as const;

const timeX = (series: Series, field = "time") =>
  ({
    field,
    type: "quantitative",
    title: timeAxis(series.time_unit),
    scale: { zero: false, nice: false, padding: 10 },
    axis: { tickCount: 12, tickMinStep: series.step },
  }) as const;

export const onOffNames = (dataset: Dataset) =>
  dataset.intervention_details.filter(({ kind }) => kind === "on_off").map(({ name }) => name);

export function timelineChart(dataset: Dataset, series: Series): Chart {
  const subjects = subjectsInOrder(series);
  const samples = subjects.flatMap(({ subject, samples, times, totals }, order) =>
    times.map((time, at) => ({ subject, order, sample: samples[at], time, total: totals[at] })),
  );
  const columns = dataset.intervention_details.filter(
    (it) => it.kind === "on_off" && !it.scheduled,
  );
  const spans = subjects.flatMap((one, order) =>
    [
      ...one.courses.map(({ name, start, end }) => ({ name, start, end: end ?? dataset.time.max })),
      ...columns.flatMap(({ name }) =>
        exposedRuns(series, one, name).map((run) => ({ name, start: run.first, end: run.last })),
      ),
    ].map(({ name, ...span }) => ({ subject: one.subject, order, intervention: name, ...span })),
  );
  const step = rowStep(subjects.length, 26);
  const y = subjectAxis(subjects.length);
  return {
    title: "Sampling timeline",
    caption: `Each row is a subject and each dot a sample.${spans.length > 0 ? " Bands mark the interventions." : ""}`,
    rows: [...samples, ...spans],
    spec: (width) => ({
      ...fitted(width, step * subjects.length),
      layer: [
        {
          data: { values: spans },
          mark: { type: "rule", strokeWidth: step * 0.75, strokeCap: "round", opacity: 0.4 },
          encoding: {
            x: timeX(series, "start"),
            x2: { field: "end" },
            y,
            color: {
              field: "intervention",
              type: "nominal",
              legend:
                spans.length > 0
                  ? { title: null, symbolStrokeWidth: 8, symbolOpacity: 0.4, symbolSize: 200 }
                  : null,
            },
            tooltip: [tip("intervention", "Intervention"), tip("start", "From"), tip("end", "To")],
          },
        },
        {
          data: { values: samples },
          mark: { type: "circle", color: INK, size: Math.min(22, step * 2), opacity: 0.85 },
          encoding: {
            x: timeX(series),
            y,
            tooltip: [
              tip("sample", "Sample"),
              tip("subject", "Subject"),
              tip("time", "Time", ".5~g"),
              tip("total", "Total", ",.6~r"),
            ],
          },
        },
      ],
    }),
  };
}

const subjectColour = (series: Series) =>
  series.series.length <= MOST_COLOURS
    ? ({ field: "subject", type: "nominal", title: null } as const)
    : { value: TEAL };

export function readingsChart(series: Series, name: string): Chart {
  const rows = subjectsInOrder(series).flatMap((one) =>
    readings(series, one, name).map((value, at) => ({
      subject: one.subject,
      time: one.times[at],
      value,
    })),
  );
  return {
    title: `${name} over time`,
    caption: "Each line is a subject. Gaps are missing readings.",
    rows,
    spec: (width) => ({
      ...fitted(width, 180),
      data: { values: rows },
      mark: { type: "line", strokeWidth: 1.3, opacity: 0.85 },
      encoding: {
        x: timeX(series),
        y: { field: "value", type: "quantitative", title: name, scale: { zero: false } },
        color: subjectColour(series),
        detail: { field: "subject" },
      },
    }),
  };
}

/** One taxon of a Series, and how to arrange its subjects. */
export interface Observed {
  series: Series;
  /** Its place in `series.taxa`. */
  index: number;
  name: string;
  grouping: Grouping | null;
}

function visits({ series, index, grouping }: Observed) {
  return subjectsInOrder(series).flatMap((one, order) => {
    const group = grouping?.(one) ?? "All subjects";
    return one.prepared.times.map((time, visit) => ({
      subject: one.subject,
      order,
      group,
      time,
      value: one.prepared.values[visit]?.[index] ?? null,
    }));
  });
}

export function heatmapChart(observed: Observed, outlined: string[]): Chart {
  const { series, name, grouping } = observed;
  const half = series.step / 2;
  const rows = visits(observed);
  const onGrid = (time: number) => Math.round(time / series.step) * series.step;
  const outlines = subjectsInOrder(series).flatMap((one, order) =>
    outlined
      .flatMap((intervention) => exposedRuns(series, one, intervention))
      .map((run) => ({
        subject: one.subject,
        order,
        group: grouping?.(one) ?? "All subjects",

        from: onGrid(run.first) - half,
        to: onGrid(run.last) + half,
      })),
  );
  const cells = rows.map((row) => ({ ...row, from: row.time - half, to: row.time + half }));
  const subjects = series.series.length;
  const groups = [...new Set(rows.map(({ group }) => group))].sort();
  const x = timeX(series, "from");
  const color = {
    field: "value",
    type: "quantitative" as const,
    title: [name, abundanceAxis(series.scale)],
    // The lowest value must not look like a gap.
    scale: { range: ["#f1efb0", "#9bd3b4", "#3aa3b5", "#215e9c", "#101f52"] },
  };
  const tooltip = [
    tip("subject", "Subject"),
    tip("time", "Time", ".5~g"),
    tip("value", abundanceAxis(series.scale), ".3~g"),
  ];
  return {
    title: `${name} by subject and time`,
    caption:
      "Each row is a subject and each tile a sampled step; white gaps were not sampled." +
      (outlines.length > 0 ? ` Outlines mark the samples under ${joined(outlined)}.` : ""),
    rows,
    spec: (width) => ({
      spacing: 10,
      resolve: { scale: { x: "shared", color: "shared" } },
      vconcat: groups.map((group, index) => {
        const own = <T extends { group: string }>(all: T[]) =>
          all.filter((row) => row.group === group);
        const members = new Set(own(cells).map(({ subject }) => subject)).size;
        const encoding = {
          x: {
            ...x,
            scale: { zero: false, nice: false },
            axis: index === groups.length - 1 ? x.axis : null,
          },
          x2: { field: "to" },
          y: {
            ...subjectAxis(subjects),
            scale: { paddingInner: subjects > MOST_LABELS ? 0 : 0.14 },
          },
        };
        return {
          title: grouping
            ? { text: group, anchor: "start", frame: "group", fontWeight: "bold" }
            : undefined,
          width: width - 90,
          height: members * rowStep(subjects, 30),
          layer: [
            {
              data: { values: own(cells) },
              // The overlap closes the hairlines between tiles.
              mark: { type: "rect", x2Offset: 0.6 },
              encoding: { ...encoding, color, tooltip },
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

export function linesChart(observed: Observed): Chart {
  const { series, name, grouping } = observed;
  const rows = visits(observed);
  return {
    title: `${name} over time`,
    caption: "Each line joins the sampled steps of one subject.",
    rows,
    spec: (width) => ({
      ...fitted(width, 260),
      data: { values: rows },
      mark: { type: "line", strokeWidth: 1.2, opacity: 0.7 },
      encoding: {
        x: timeX(series),
        y: { field: "value", type: "quantitative", title: abundanceAxis(series.scale) },
        color: grouping ? { field: "group", type: "nominal", title: null } : subjectColour(series),
        detail: { field: "subject" },
        tooltip: [tip("subject", "Subject")],
      },
    }),
  };
}

/** Abundance against the reading of a continuous intervention at the same time. */
export function scatterChart({ series, index, name }: Observed, intervention: string): Chart {
  const rows = subjectsInOrder(series).flatMap((one) => {
    const doses = readings(series, one, intervention);
    const doseAt = new Map(
      one.times.map((time, at) => [Math.round(time / series.step), doses[at]]),
    );
    return one.prepared.times.flatMap((time, visit) => {
      const dose = doseAt.get(Math.round(time / series.step));
      const value = one.prepared.values[visit]?.[index];
      return dose == null ? [] : [{ subject: one.subject, time, dose, value }];
    });
  });
  return {
    title: `${name} against ${intervention}`,
    caption:
      "Each dot is a sampled step. This plain association also holds the differences between " +
      "subjects and over time, which the model sets aside.",
    rows,
    spec: (width) => ({
      ...fitted(width, 260),
      data: { values: rows },
      mark: { type: "circle", size: 26, opacity: 0.6, color: GREY },
      encoding: {
        x: {
          field: "dose",
          type: "quantitative",
          title: intervention,
          scale: { zero: false },
          axis: { tickCount: 8 },
        },
        y: { field: "value", type: "quantitative", title: abundanceAxis(series.scale) },
        color: subjectColour(series),
        tooltip: [tip("subject", "Subject"), tip("time", "Time", ".5~g")],
      },
    }),
  };
}
