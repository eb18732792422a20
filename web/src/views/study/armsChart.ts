import { extent, rollups } from "d3-array";
import type { Series } from "../../api/types";
import { type Chart, EXPOSURE, fitted, INK, nameAxis, tip } from "../../figures/chart";
import { timeScale } from "../../figures/time";
import { armsOf } from "../../study/layout";
import { timeAxis } from "../../text/words";

const ROW_HEIGHT = 34;
const LARGEST_DOT = 150;

/** A row for each arm, with its courses and its samples. */
export function armsChart(timeline: Series): Chart {
  const arms = armsOf(timeline).map(({ name, subjects }, order) => ({
    subjects,
    row: { name: `${name} (${subjects.length})`, order },
  }));
  const visits = arms.flatMap(({ subjects, row }) =>
    rollups(
      subjects.flatMap(({ times }) => times),
      ({ length }) => length,
      (time) => time,
    ).map(([time, samples]) => ({ ...row, time, samples })),
  );
  const times = visits.map(({ time }) => time);
  const [first = 0, last = 0] = extent(times);
  const courses = arms.flatMap(({ subjects, row }) => {
    const own = subjects.flatMap(({ exposure }) =>
      Object.entries(exposure).flatMap(([intervention, list]) =>
        (list ?? []).map(({ from, to }) => ({ intervention, from: from ?? first, to: to ?? last })),
      ),
    );
    return rollups(
      own,
      (alike) => alike,
      (one) => JSON.stringify(one),
    ).flatMap(([, alike]) =>
      alike.slice(0, 1).map((one) => ({ ...row, ...one, share: alike.length / subjects.length })),
    );
  });
  const time = timeScale([...times, ...courses.flatMap(({ from, to }) => [from, to])]);
  const xTitle = timeAxis(timeline.time_unit) + time.note;
  const names = nameAxis(visits, ROW_HEIGHT);
  const kinds = [...new Set(courses.map(({ intervention }) => intervention))];
  // Where an arm has one intervention, its row names it.
  const coloured = arms.some(
    ({ row }) =>
      new Set(courses.flatMap((one) => (one.order === row.order ? one.intervention : []))).size > 1,
  );
  return {
    title: "The arms over time",
    caption:
      "Each row is an arm, with its size. A larger dot stands for more samples" +
      (courses.length > 0 ? ", and a darker band for more of the arm under a course." : "."),
    rows: [...visits, ...courses],
    key: [
      { mark: "dot", color: INK, text: "Samples" },
      ...(kinds.length > 0 && !coloured
        ? [{ mark: "band", color: EXPOSURE, text: "Treated" } as const]
        : []),
    ],
    spec: (width) => ({
      ...fitted(width, names.step * arms.length),
      layer: [
        {
          data: { values: courses.map(names.broken) },
          mark: {
            type: "rule",
            strokeWidth: 20,
            strokeCap: "butt",
            x2Offset: 2,
            xOffset: -2,
            color: EXPOSURE,
          },
          encoding: {
            x: time.x("from", xTitle),
            x2: { field: "to" },
            y: names.y,
            opacity: {
              field: "share",
              type: "quantitative",
              scale: { domain: [0, 1], range: [0.02, coloured ? 0.45 : 0.9] },
              legend: null,
            },
            ...(coloured && {
              color: {
                field: "intervention",
                type: "nominal",
                legend: { title: null, symbolStrokeWidth: 8, symbolOpacity: 0.45, columns: 5 },
              },
            }),
            tooltip: [tip("intervention", "Intervention"), tip("from", "From"), tip("to", "To")],
          },
        },
        {
          data: { values: visits.map(names.broken) },
          mark: { type: "circle", color: INK, opacity: 0.8 },
          encoding: {
            x: time.x("time", xTitle),
            y: names.y,
            size: {
              field: "samples",
              type: "quantitative",
              scale: { zero: true, range: [8, LARGEST_DOT] },
              legend: null,
            },
            tooltip: [tip("time", "Time", ".5~g"), tip("samples", "Samples", "d")],
          },
        },
      ],
    }),
  };
}
