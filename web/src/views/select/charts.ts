import { range } from "d3-array";
import type { SelectedTaxon } from "../../api/types";
import {
  type Chart,
  DIVERGING,
  DOWN,
  EXPOSURE,
  fitted,
  GREY,
  INK,
  type KeyEntry,
  nameAxis,
  tip,
  UP,
} from "../../figures/chart";
import { smallMultiples } from "../../figures/panels";
import { courseKey, courseLayer, type TimeScale, timeScale } from "../../figures/time";
import { capitalised, joined, number } from "../../text/format";
import { confidenceOf, LOG_GUIDE, scaleName, sinceAxis } from "../../text/words";
import { hasShift, type Reading, strongest } from "./reading";
import { beyondReference, foldName, inFolds, sizeOf, sizeTitle } from "./sizes";

const effectAxis = ({ noun, result }: Reading) =>
  `${capitalised(noun)} (${scaleName(result.scale)})`;

export function curveRows(reading: Reading, taxa: SelectedTaxon[]) {
  return taxa.flatMap(({ taxon, direction }, order) =>
    reading.effectsOf(taxon).map((row) => {
      const { effect, se, lower, upper, reference, observed, p, selected } = row;
      const { log2_fold_change, log2_lower, log2_upper } = row;
      const { value, detail } = sizeOf(reading, row);
      return {
        taxon,
        name: reading.nameOf(taxon),
        order,
        direction: direction ?? "none",
        time: reading.times[row.lag] ?? 0,
        ...{ effect, se, lower, upper, reference, observed, p, selected },
        ...{ log2_fold_change, log2_lower, log2_upper },
        beyond_reference: beyondReference(row),
        size: `${value} ${detail}`,
      };
    }),
  );
}

type CurveRow = ReturnType<typeof curveRows>[number];

/** Adds the start, where the scenarios do not differ yet, for the lines to begin at. */
function fromStart({ times, courses }: Reading, rows: CurveRow[]) {
  const begunEarlier = [...times, ...courses.map(({ from }) => from)].some((time) => time < 0);
  if (begunEarlier || times.includes(0)) return rows;
  const starts = rows
    .filter(({ time, effect }) => time === times[0] && effect !== null)
    .map(({ taxon, name, order, direction }) => ({ taxon, name, order, direction, time: 0 }))
    .map((row) => ({ ...row, effect: 0, lower: 0, upper: 0, reference: 0 }));
  return [...starts, ...rows];
}

/** Round fold changes between two bounds, all as log2. */
function foldTicks(low: number, high: number): number[] {
  if (high - low < 2) return [1 / 3, 0.5, 0.8, 1, 1.25, 1.5, 2, 3].map(Math.log2);
  const step = high - low < 6 ? 1 : Math.log2(10) * Math.ceil((high - low) / 20);
  return range(Math.floor(low / step), Math.ceil(high / step) + 1).map((at) => at * step);
}

/** The rows to draw and their axis: in fold changes if all of these taxa have them. */
export function curveScale(reading: Reading, rows: CurveRow[], wanted = true) {
  const known = rows.filter(({ effect }) => effect !== null);
  if (!wanted || known.length === 0 || known.some((row) => row.log2_fold_change == null)) {
    const y = {
      axis: { tickCount: 4, ...(reading.result.scale === "presence" && { format: ".0%" }) },
    };
    return { drawn: fromStart(reading, rows), title: effectAxis(reading), y, inFolds: false };
  }
  const folds = rows.map((row) => ({
    ...row,
    effect: row.log2_fold_change ?? null,
    lower: row.log2_lower ?? null,
    upper: row.log2_upper ?? null,
    reference: 0,
    observed: row.observed == null ? null : (row.observed - (row.reference ?? 0)) / Math.LN2,
  }));
  const bounds = [0, ...folds.flatMap(({ lower, upper }) => [lower ?? 0, upper ?? 0])];
  const axis = {
    values: foldTicks(Math.min(...bounds), Math.max(...bounds)),
    labelExpr: "'×' + format(pow(2, datum.value), abs(datum.value) > 16 ? '.0e' : ',.3~r')",
  };
  return { drawn: fromStart(reading, folds), title: foldName(reading), y: { axis }, inFolds: true };
}

const effectTips = (reading: Reading) => [
  tip("name", "Taxon"),
  tip("time", "Time", ".5~g"),
  tip("size", sizeTitle(reading)),
  tip("p", "p", ".2~g"),
];

function scopeSentence({ selected }: Reading, shown: number): string {
  if (selected.length === 0) {
    return `No taxon was selected; these ${shown} have the smallest p-values.`;
  }
  return shown < selected.length
    ? `The ${shown} surest rises and falls, of ${number(selected.length)} selected taxa.`
    : "All selected taxa.";
}

const duringText = ({ contrasted }: Reading) => `During ${joined(contrasted)}`;
const selectedText = ({ result }: Reading) => `Selected at that time (q = ${result.fdr})`;

const untestedKey = (rows: CurveRow[]): KeyEntry[] =>
  rows.some(({ p }) => p === null) ? [{ mark: "cross", color: GREY, text: "Not tested" }] : [];

const UNTESTED_MARK = {
  type: "point",
  shape: "M-1,-1L1,1M-1,1L1,-1",
  color: GREY,
  size: 40,
  strokeWidth: 1.2,
  opacity: 1,
} as const;

export function effectHeatmap(reading: Reading, limit: number): Chart {
  const rise = (taxon: SelectedTaxon) => (taxon.direction === "up" ? 0 : 1);
  const taxa = strongest(reading, limit).toSorted(
    (a, b) => rise(a) - rise(b) || (a.onset ?? 0) - (b.onset ?? 0) || (a.peak ?? 0) - (b.peak ?? 0),
  );
  const rows = curveRows(reading, taxa);
  const reach =
    rows.reduce((most, row) => Math.max(most, Math.abs(row.beyond_reference ?? 0)), 0) || 1;
  const shifted = hasShift(reading);
  const during = reading.times
    .filter((time) => reading.courses.some(({ from, to }) => from < time && time <= to))
    .map((time) => ({ time }));
  const names = nameAxis(rows, taxa.length > 30 ? 15 : 20);
  const x = {
    field: "time",
    type: "ordinal" as const,
    title: sinceAxis(reading.result.time_unit),
    axis: {
      orient: "top",
      ticks: false,
      domain: false,
      labelOverlap: true,
      labelPadding: 13,
    } as const,
  };
  const cell = { x, y: names.y, tooltip: effectTips(reading) };
  const bar: KeyEntry = { mark: "line", color: EXPOSURE, text: duringText(reading) };
  return {
    title: `${capitalised(reading.noun)} by taxon and time`,
    caption:
      scopeSentence(reading, taxa.length) +
      (shifted ? " White is a change like that of the typical taxon." : "") +
      (inFolds(reading) ? ` ${LOG_GUIDE}` : ""),
    rows,
    key: [
      { mark: "ring", color: INK, text: selectedText(reading) },
      ...(during.length > 0 ? [bar] : []),
      ...untestedKey(rows),
    ],
    spec: (width) => ({
      ...fitted(Math.min(width, 330 + 70 * reading.times.length), taxa.length * names.step),
      data: { values: rows.map(names.broken) },
      layer: [
        {
          data: { values: during },
          mark: { type: "rect", color: EXPOSURE },
          encoding: { x, y: { value: -9 }, y2: { value: -4 } },
        },
        {
          mark: { type: "rect", stroke: "white", strokeWidth: 1, cursor: "pointer" },
          encoding: {
            ...cell,
            color: {
              field: "beyond_reference",
              type: "quantitative",
              title: effectAxis(reading),
              scale: {
                domain: [-reach, -reach / 2, 0, reach / 2, reach],
                range: DIVERGING,
                interpolate: "lab",
              },
              legend: { orient: "bottom", tickCount: 5 },
            },
          },
        },
        { transform: [{ filter: "datum.p === null" }], mark: UNTESTED_MARK, encoding: cell },
        {
          transform: [{ filter: "datum.selected" }],
          mark: {
            type: "circle",
            size: 30,
            color: "white",
            stroke: INK,
            strokeWidth: 1,
            opacity: 1,
            cursor: "pointer",
          },
          encoding: cell,
        },
      ],
    }),
  };
}

export function curveLayers(
  reading: Reading,
  time: TimeScale,
  xTitle: string | null,
  yAxis: { title: string[] | null; axis: object },
  /** In place of the colours of rises and falls. */
  ink?: string,
) {
  const x = time.x("time", xTitle);
  const y = (field: string) => ({ field, type: "quantitative", ...yAxis }) as const;
  const color = {
    field: "direction",
    type: "nominal" as const,
    scale: { domain: ["up", "down", "none"], range: [UP, DOWN, GREY].map((own) => ink ?? own) },
    legend: null,
  };
  const points = { x, y: y("effect"), color, tooltip: effectTips(reading) };
  const bounds = { x, y: y("lower"), y2: { field: "upper" }, color };
  const only = (filter: string) => [{ filter }];
  return [
    courseLayer(time, reading.courses, xTitle),
    { mark: { type: "area" as const, opacity: 0.16 }, encoding: bounds },
    {
      mark: { type: "line" as const, color: GREY, strokeDash: [4, 3], strokeWidth: 1.2 },
      encoding: { x, y: y("reference") },
    },
    { mark: { type: "line" as const, strokeWidth: 2 }, encoding: { x, y: y("effect"), color } },
    {
      mark: { type: "point" as const, shape: "diamond", color: INK, size: 130, strokeWidth: 1 },
      encoding: { x, y: y("observed") },
    },
    {
      transform: only("isValid(datum.p)"),
      mark: { type: "point" as const, fill: "white", size: 30, opacity: 1, strokeWidth: 1.5 },
      encoding: points,
    },
    { transform: only("datum.p === null"), mark: UNTESTED_MARK, encoding: points },
    {
      transform: only("datum.selected"),
      mark: { type: "circle" as const, size: 40, opacity: 1 },
      encoding: points,
    },
  ];
}

export function curveKey(reading: Reading, rows: CurveRow[], ink?: string): KeyEntry[] {
  const ways = new Set(rows.map(({ direction }) => direction));
  const color = ink ?? (ways.size > 1 || ways.has("none") ? GREY : ways.has("up") ? UP : DOWN);
  const plain: KeyEntry = { mark: "diamond", color: INK, text: "Plain change in the samples" };
  const both: KeyEntry[] = [
    { mark: "line", color: UP, text: "A taxon that rose" },
    { mark: "line", color: DOWN, text: "One that fell" },
  ];
  return [
    ...(ways.has("up") && ways.has("down") ? both : []),
    { mark: "dot", color, text: selectedText(reading) },
    { mark: "ring", color, text: "Not selected" },
    { mark: "band", color, text: `${confidenceOf(reading.result)} confidence interval` },
    ...(rows.some(({ observed }) => observed != null) ? [plain] : []),
    { mark: "dash", color: GREY, text: hasShift(reading) ? "The typical taxon" : "No difference" },
    ...untestedKey(rows),
    ...courseKey(reading.courses, duringText(reading)),
  ];
}

export function curveCaption({ job: { spec } }: Reading): string {
  const { covariate, values = [] } = spec.moderator ?? {};
  const difference = spec.moderator
    ? `The difference between hosts: ${covariate} ${values[1]} minus ${covariate} ${values[0]}.`
    : "The treated scenario minus the control.";
  return `${difference} Intervals make no allowance for selection.`;
}

export function trajectoryPanels(reading: Reading, limit: number): Chart {
  const taxa = strongest(reading, limit);
  const rows = curveRows(reading, taxa);
  const time = timeScale([0, ...reading.times]);
  const scale = curveScale(reading, rows);
  const guide =
    !scale.inFolds && inFolds(reading) ? ` Not all have a fold change. ${LOG_GUIDE}` : "";
  return {
    title: `${capitalised(reading.noun)} over time`,
    caption: `${scopeSentence(reading, taxa.length)} ${curveCaption(reading)}${guide}`,
    rows,
    key: curveKey(reading, rows),
    spec: (width) =>
      smallMultiples(
        {
          rows: scale.drawn,
          layers: curveLayers(reading, time, null, { ...scale.y, title: null }),
          xTitle: sinceAxis(reading.result.time_unit) + time.note,
          yTitle: scale.title,
        },
        width,
      ),
  };
}
