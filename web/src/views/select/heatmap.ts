// A grid of taxa, coloured by the size of their change: by time, or by arm.
import { max } from "d3-array";
import {
  type Chart,
  DIVERGING,
  EXPOSURE,
  fitted,
  INK,
  type KeyEntry,
  nameAxis,
} from "../../figures/chart";
import { foldLegend } from "../../figures/folds";
import { capitalised } from "../../text/format";
import { LOG_GUIDE } from "../../text/words";
import type { SelectedTaxon } from "../../api/types";
import {
  curveRows,
  duringText,
  effectAxis,
  effectLabels,
  effectTips,
  scopeSentence,
  selectedText,
  UNTESTED_MARK,
  untestedKey,
} from "./charts";
import { hasShift, type Reading, strongest } from "./reading";
import { foldName, inFolds } from "./sizes";

interface Cell {
  log2_fold_change?: number | null;
  beyond_reference: number | null;
  selected: boolean;
}

/** Colours the cells. The scale spans the findings, so that an unsure cell cannot bleach them. */
export function shading<T extends Cell>(reading: Reading, rows: T[], folded: boolean) {
  const cells = rows.map((row) => ({
    ...row,
    shade:
      folded && row.beyond_reference !== null
        ? (row.log2_fold_change ?? row.beyond_reference / Math.LN2)
        : row.beyond_reference,
  }));
  const size = ({ shade }: (typeof cells)[number]) => Math.abs(shade ?? 0);
  const found = cells.filter(({ selected }) => selected);
  const reach = max(found.length > 0 ? found : cells, size) || 1;
  const color = {
    field: "shade",
    type: "quantitative" as const,
    title: folded ? foldName(reading) : effectAxis(reading),
    scale: {
      domain: [-reach, -reach / 2, 0, reach / 2, reach],
      range: DIVERGING,
      interpolate: "lab" as const,
      clamp: true,
    },
    legend: {
      orient: "bottom" as const,
      gradientLength: 240,
      ...(folded ? foldLegend(reach) : { tickCount: 5, ...effectLabels(reading) }),
    },
  };
  const layers = <E extends object>(encoding: E) => [
    {
      mark: { type: "rect" as const, stroke: "white", strokeWidth: 1, cursor: "pointer" as const },
      encoding: { ...encoding, color },
    },
    { transform: [{ filter: "datum.p === null" }], mark: UNTESTED_MARK, encoding },
    { transform: [{ filter: "datum.selected" }], mark: SELECTED_MARK, encoding },
  ];
  return { cells, layers };
}

const SELECTED_MARK = {
  type: "circle",
  size: 30,
  color: "white",
  stroke: INK,
  strokeWidth: 1,
  opacity: 1,
  cursor: "pointer",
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
  const marked = rows.map((row) =>
    folded && rare.has(row.taxon) ? { ...row, name: `${row.name} †` } : row,
  );
  const { cells, layers } = shading(reading, marked, folded);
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
    title: reading.clock.axis,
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
        ...layers(cell),
      ],
    }),
  };
}
