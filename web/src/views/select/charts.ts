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
import { foldAxis, foldLegend } from "../../figures/folds";
import { smallMultiples } from "../../figures/panels";
import {
  courseKey,
  courseLayer,
  INTERVAL_BAR,
  type TimeScale,
  timeScale,
} from "../../figures/time";
import { capitalised, joined, number } from "../../text/format";
import { confidenceOf, LOG_GUIDE, scaleName, sinceAxis } from "../../text/words";
import { hasShift, type Reading, strongest } from "./reading";
import { beyondReference, foldName, inFolds, sizeOf, sizeTitle } from "./sizes";

const effectAxis = ({ noun, result }: Reading) =>
  `${capitalised(noun)} (${result.scale === "presence" ? "detection, in points" : scaleName(result.scale)})`;

const effectLabels = ({ result }: Reading) =>
  result.scale === "presence" && { labelExpr: "format(100 * datum.value, '.3~r')" };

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

/** The rows to draw and their axis: in fold changes if all of these taxa have them. */
export function curveScale(reading: Reading, rows: CurveRow[], wanted = true) {
  const known = rows.filter(({ effect }) => effect !== null);
  if (!wanted || known.length === 0 || known.some((row) => row.log2_fold_change == null)) {
    const y = {
      axis: { tickCount: 4, ...effectLabels(reading) },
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
  const axis = foldAxis(folds.flatMap(({ lower, upper }) => [lower, upper]));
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
  const rare = new Set(
    taxa.flatMap(({ taxon, log2_fold_change: log2 }) => (log2 == null ? taxon : [])),
  );
  const folded = rare.size < taxa.length;
  const cells = rows.map((row) => ({
    ...row,
    name: folded && rare.has(row.taxon) ? `${row.name} †` : row.name,
    shade:
      folded && row.beyond_reference !== null
        ? (row.log2_fold_change ?? row.beyond_reference / Math.LN2)
        : row.beyond_reference,
  }));
  const reach = cells.reduce((most, { shade }) => Math.max(most, Math.abs(shade ?? 0)), 0) || 1;
  const guide = !folded
    ? inFolds(reading) && `None of them has a fold change. ${LOG_GUIDE}`
    : rare.size > 0 &&
      "†\u00a0Mostly absent before or at its peak, so it has no fold change: its colours give the direction and a rough size only.";
  const shifted = hasShift(reading);
  const during = reading.times
    .filter((time) => reading.courses.some(({ from, to }) => from < time && time <= to))
    .map((time) => ({ time }));
  const names = nameAxis(cells, taxa.length > 30 ? 15 : 20);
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
  const dagger: KeyEntry = { mark: "dagger", color: INK, text: "Mostly absent: a rough size only" };
  const bar: KeyEntry = { mark: "line", color: EXPOSURE, text: duringText(reading) };
  return {
    title: `${capitalised(reading.noun)} by taxon and time`,
    caption:
      scopeSentence(reading, taxa.length) +
      (shifted ? " White is a change like that of the typical taxon." : "") +
      (guide ? ` ${guide}` : ""),
    rows,
    key: [
      { mark: "ring", color: INK, text: selectedText(reading) },
      ...(during.length > 0 ? [bar] : []),
      ...untestedKey(rows),
      ...(folded && rare.size > 0 ? [dagger] : []),
    ],
    spec: (width) => ({
      ...fitted(Math.min(width, 330 + 70 * reading.times.length), taxa.length * names.step),
      data: { values: cells.map(names.broken) },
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
              field: "shade",
              type: "quantitative",
              title: folded ? foldName(reading) : effectAxis(reading),
              scale: {
                domain: [-reach, -reach / 2, 0, reach / 2, reach],
                range: DIVERGING,
                interpolate: "lab",
              },
              legend: {
                orient: "bottom",
                gradientLength: 240,
                ...(folded ? foldLegend(reach) : { tickCount: 5, ...effectLabels(reading) }),
              },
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
  const broken =
    reading.times.length === 1 || reading.result.effects.some(({ effect }) => effect === null);
  return [
    courseLayer(time, reading.courses, xTitle),
    { mark: { type: "area" as const, opacity: 0.16 }, encoding: bounds },
    ...(broken ? [{ mark: INTERVAL_BAR, encoding: bounds }] : []),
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
      transform: only("datum.effect === null"),
      mark: { ...UNTESTED_MARK, yOffset: -8 },
      encoding: { x, y: { value: "height" as const } },
    },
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
  const hosts = reading.job.spec.moderator?.values;
  const both: KeyEntry[] = [
    { mark: "line", color: UP, text: hosts ? `Higher at ${hosts[1]}` : "A taxon that rose" },
    { mark: "line", color: DOWN, text: hosts ? `Lower at ${hosts[1]}` : "One that fell" },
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
    ? `The difference between hosts: ${covariate} ${values[1]} against ${covariate} ${values[0]}.`
    : "The treated scenario against the control.";
  return `${difference} Intervals make no allowance for selection.`;
}

/** The taxa that have fold changes, and then the rest on the model's scale. */
export function trajectoryPanels(reading: Reading, limit: number): Chart[] {
  const taxa = strongest(reading, limit);
  const folds = ({ taxon }: SelectedTaxon) =>
    reading.effectsOf(taxon).every((one) => one.effect === null || one.log2_fold_change != null);
  const groups = [taxa.filter(folds), taxa.filter((one) => !folds(one))].filter(
    ({ length }) => length > 0,
  );
  const scope = scopeSentence(reading, taxa.length);
  return groups.map((group, index) =>
    index === 0
      ? panelsOf(
          reading,
          group,
          "",
          scope + (groups.length > 1 ? " Here are those with a fold change." : ""),
        )
      : panelsOf(
          reading,
          group,
          ", of taxa that come or go",
          `${scope} Here are those without a fold change at some time.`,
        ),
  );
}

function panelsOf(reading: Reading, taxa: SelectedTaxon[], which: string, scope: string): Chart {
  const rows = curveRows(reading, taxa);
  const time = timeScale([0, ...reading.times]);
  const scale = curveScale(reading, rows);
  const guide =
    !scale.inFolds && inFolds(reading)
      ? ` These taxa are mostly absent, before or at their peak. ${LOG_GUIDE}`
      : "";
  return {
    title: `${capitalised(reading.noun)} over time${which}`,
    caption: `${scope} ${curveCaption(reading)}${guide}`,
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
