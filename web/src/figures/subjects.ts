// Figures with a row or a line for each subject.
import type { Series, SubjectSeries } from "../api/types";
import { naturalOrder, readings, spansOf, subjectsInOrder } from "../study/exposure";
import { armName, groupColour } from "../study/grouping";
import { timeAxis } from "../text/words";
import { type Chart, fitted, INK, tip } from "./chart";
import { timeScale } from "./time";

/** Past this many subjects, their rows have no labels. */
export const MOST_LABELS = 70;

export const rowStep = (subjects: number, tallest: number) =>
  subjects > MOST_LABELS
    ? Math.max(1, 480 / subjects)
    : Math.max(12, Math.min(tallest, 260 / subjects));

export const subjectAxis = (subjects: number) =>
  ({
    field: "subject",
    type: "nominal",
    sort: { field: "order", op: "min" },
    title: subjects > MOST_LABELS ? "Subjects" : null,
    axis: { labels: subjects <= MOST_LABELS, ticks: false, domain: false, labelPadding: 6 },
  }) as const;

export function timelineChart(series: Series): Chart {
  const arm = (one: SubjectSeries) => armName(one.group);
  const subjects = subjectsInOrder(series).sort((a, b) => naturalOrder(arm(a), arm(b)));
  const samples = subjects.flatMap(({ subject, samples, times, totals }, order) =>
    times.map((time, at) => ({ subject, order, sample: samples[at], time, total: totals[at] })),
  );
  const spans = subjects.flatMap((one, order) =>
    spansOf(one).map((span) => ({ subject: one.subject, order, ...span })),
  );
  const time = timeScale([
    ...samples.map((row) => row.time ?? 0),
    ...spans.flatMap(({ from, to }) => [from, to]),
  ]);
  const xTitle = timeAxis(series.time_unit) + time.note;
  const step = rowStep(subjects.length, 26);
  const y = subjectAxis(subjects.length);
  return {
    title: "Sampling timeline",
    caption: `Each row is a subject and each dot a sample.${spans.length > 0 ? " Bands mark the interventions." : ""}`,
    rows: [...samples, ...spans],
    key: [{ mark: "dot", color: INK, text: "A sample" }],
    spec: (width) => ({
      ...fitted(width, step * subjects.length),
      layer: [
        {
          data: { values: spans },
          mark: { type: "rule", strokeWidth: step * 0.75, strokeCap: "round", opacity: 0.4 },
          encoding: {
            x: time.x("from", xTitle),
            x2: { field: "to" },
            y,
            color: {
              field: "intervention",
              type: "nominal",
              legend:
                spans.length > 0
                  ? { title: null, symbolStrokeWidth: 8, symbolOpacity: 0.4, symbolSize: 200 }
                  : null,
            },
            tooltip: [tip("intervention", "Intervention"), tip("from", "From"), tip("to", "To")],
          },
        },
        {
          data: { values: samples },
          mark: { type: "circle", color: INK, size: Math.min(22, step * 2), opacity: 0.85 },
          encoding: {
            x: time.x("time", xTitle),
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

export function readingsChart(series: Series, name: string): Chart {
  const rows = subjectsInOrder(series).flatMap((one) =>
    readings(series, one, name).map((value, at) => ({
      subject: one.subject,
      group: armName(one.group),
      time: one.times[at] ?? 0,
      value,
    })),
  );
  const time = timeScale(rows.map((row) => row.time));
  return {
    title: `${name} over time`,
    caption: "Each line is a subject. Gaps are missing readings.",
    rows,
    spec: (width) => ({
      ...fitted(width, 180),
      data: { values: rows },
      mark: { type: "line", strokeWidth: 1.3, opacity: 0.85 },
      encoding: {
        x: time.x("time", timeAxis(series.time_unit) + time.note),
        y: { field: "value", type: "quantitative", title: name, scale: { zero: false } },
        color: groupColour(rows),
        detail: { field: "subject" },
      },
    }),
  };
}
