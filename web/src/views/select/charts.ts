import { extent, median } from "d3-array";
import type { SelectedTaxon } from "../../api/types";
import { type Chart, DOWN, GREY, INK, type KeyEntry, tip, UP } from "../../figures/chart";
import { foldAxis } from "../../figures/folds";
import { smallMultiples } from "../../figures/panels";
import {
  courseKey,
  courseLayer,
  INTERVAL_BAR,
  type TimeScale,
  timeScale,
} from "../../figures/time";
import { capitalised, joined, number } from "../../text/format";
import { confidenceOf, LOG_GUIDE, scaleName } from "../../text/words";
import { hasShift, type Reading, strongest, waysOf } from "./reading";
import { beyondReference, foldName, inFolds, sizeOf, sizeTitle } from "./sizes";

export const effectAxis = ({ noun, result }: Reading) =>
  `${capitalised(noun)} (${result.scale === "presence" ? "detection, in points" : scaleName(result.scale)})`;

export const effectLabels = ({ result }: Reading) =>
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
function fromStart({ times, courses, clock }: Reading, rows: CurveRow[]) {
  const start = clock.at(0);
  const begunEarlier = [...times, ...courses.map(({ from }) => from)].some((time) => time < start);
  if (begunEarlier || times.includes(start)) return rows;
  const starts = rows
    .filter(({ time, effect }) => time === times[0] && effect !== null)
    .map(({ taxon, name, order, direction }) => ({ taxon, name, order, direction, time: start }))
    .map((row) => ({ ...row, effect: 0, lower: 0, upper: 0, reference: 0 }));
  return [...starts, ...rows];
}

/** An interval this many times as wide as the usual one would squeeze the findings. */
const UNSURE_WIDTH = 3;

/** What the axis must show, and whether some unsure time reaches beyond that. */
function spanOf(rows: CurveRow[]) {
  const width = ({ lower, upper }: CurveRow) =>
    lower == null || upper == null ? null : upper - lower;
  const reach = (some: CurveRow[]) =>
    extent(
      [
        0,
        ...some.flatMap(({ lower, upper, effect, observed }) => [lower, upper, effect, observed]),
      ],
      (value) => value,
    );
  const found = rows.filter(({ selected }) => selected);
  const widest = UNSURE_WIDTH * (median(found.length > 0 ? found : rows, width) ?? Infinity);
  const [low = 0, high = 0] = reach(
    rows.filter((row) => row.selected || (width(row) ?? 0) <= widest),
  );
  const [least = 0, most = 0] = reach(rows);
  const room = (high - low) / 10;
  return most - least > 1.5 * (high - low) && room > 0
    ? { domain: [low - room, high + room], cut: true }
    : { domain: [least, most], cut: false };
}

/** The rows to draw and their axis: in fold changes if all of these taxa have them. */
export function curveScale(reading: Reading, rows: CurveRow[], wanted = true) {
  const known = rows.filter(({ effect }) => effect !== null);
  const folded = wanted && known.length > 0 && known.every((row) => row.log2_fold_change != null);
  const drawn = !folded
    ? rows
    : rows.map((row) => ({
        ...row,
        effect: row.log2_fold_change ?? null,
        lower: row.log2_lower ?? null,
        upper: row.log2_upper ?? null,
        reference: 0,
        observed: row.observed == null ? null : (row.observed - (row.reference ?? 0)) / Math.LN2,
      }));
  const { domain, cut } = spanOf(drawn);
  const axis = folded ? foldAxis(domain) : { tickCount: 4, ...effectLabels(reading) };
  return {
    drawn: fromStart(reading, drawn),
    title: folded ? foldName(reading) : effectAxis(reading),
    y: { axis, ...(cut && { scale: { domain, nice: false } }) },
    inFolds: folded,
    note: cut ? " Times that are very unsure run off the axis." : "",
  };
}

export const effectTips = (reading: Reading) => [
  tip("name", "Taxon"),
  tip("time", "Time", ".5~g"),
  tip("size", sizeTitle(reading)),
  tip("p", "p", ".2~g"),
];

export function scopeSentence({ selected }: Reading, shown: number): string {
  if (selected.length === 0) {
    return `No taxon was selected; these ${shown} have the smallest p-values.`;
  }
  return shown < selected.length
    ? `The ${shown} surest rises and falls, of ${number(selected.length)} selected taxa.`
    : "All selected taxa.";
}

export const duringText = ({ contrasted }: Reading) => `During ${joined(contrasted)}`;
export const selectedText = ({ result }: Reading) => `Selected at that time (q = ${result.fdr})`;

export const untestedKey = (rows: { p?: number | null }[]): KeyEntry[] =>
  rows.some(({ p }) => p === null) ? [{ mark: "cross", color: GREY, text: "Not tested" }] : [];

export const UNTESTED_MARK = {
  type: "point",
  shape: "M-1,-1L1,1M-1,1L1,-1",
  color: GREY,
  size: 40,
  strokeWidth: 1.2,
  opacity: 1,
} as const;

export function curveLayers(
  reading: Reading,
  time: TimeScale,
  xTitle: string | null,
  yAxis: { title: string[] | null; axis: object; scale?: object },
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
  const layers = [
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
  const clip = yAxis.scale !== undefined;
  return layers.map((layer) => ({ ...layer, mark: { ...layer.mark, clip } })) as typeof layers;
}

export function curveKey(reading: Reading, rows: CurveRow[], ink?: string): KeyEntry[] {
  const ways = new Set(rows.map(({ direction }) => direction));
  const color = ink ?? (ways.size > 1 || ways.has("none") ? GREY : ways.has("up") ? UP : DOWN);
  const plain: KeyEntry = { mark: "diamond", color: INK, text: "Plain change in the samples" };
  const sides = waysOf(reading);
  const both: KeyEntry[] = [
    { mark: "line", color: UP, text: sides ? capitalised(sides.up) : "A taxon that rose" },
    { mark: "line", color: DOWN, text: sides ? capitalised(sides.down) : "One that fell" },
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

export function curveCaption({ job: { spec }, named, treatedName, controlName }: Reading): string {
  const { covariate, values = [] } = spec.moderator ?? {};
  const difference = spec.moderator
    ? `The difference between hosts: ${covariate} ${values[1]} against ${covariate} ${values[0]}.`
    : named
      ? `The change under ${treatedName} against that under ${controlName}.`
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
  const time = timeScale([reading.clock.at(0), ...reading.times]);
  const scale = curveScale(reading, rows);
  const guide =
    !scale.inFolds && inFolds(reading)
      ? ` These taxa are mostly absent, before or at their peak. ${LOG_GUIDE}`
      : "";
  return {
    title: `${capitalised(reading.noun)} over time${which}`,
    caption: `${scope} ${curveCaption(reading)}${guide}${scale.note}`,
    rows,
    key: curveKey(reading, rows),
    spec: (width) =>
      smallMultiples(
        {
          rows: scale.drawn,
          layers: curveLayers(reading, time, null, { ...scale.y, title: null }),
          xTitle: reading.clock.axis + time.note,
          yTitle: scale.title,
        },
        width,
      ),
  };
}
