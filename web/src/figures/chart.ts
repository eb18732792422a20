import type { Config, TopLevelSpec } from "vega-lite";
import type { Row } from "../export/files";
import { wrapped } from "../text/taxa";

/**
 * A figure, apart from where it is drawn. Users' text goes into `rows` and titles only, never into
 * a field's name or an expression.
 */
export interface Chart {
  title: string;
  caption: string;
  /** The taxon or subject that it is about, which a saved figure must name. */
  about?: string;
  /** The plotted values, which are also the figure's TSV. */
  rows: Row[];
  /** What the marks mean, other than the colours that have a legend of their own. */
  key?: KeyEntry[];
  spec: (width: number) => TopLevelSpec;
}

export interface KeyEntry {
  mark:
    "dot" | "ring" | "diamond" | "cross" | "dagger" | "line" | "dash" | "bar" | "band" | "outline";
  color: string;
  text: string;
}

export const INK = "#17262b";
export const GREY = "#66757a";
export const TEAL = "#0f6b73";
export const UP = "#c4540c";
export const DOWN = "#1a6aad";
export const EXPOSURE = "#eccd7c";
export const OTHER_EXPOSURE = "#8c9a9e";

/** Okabe and Ito's colours, then Tol's muted ones: distinct with any kind of colour vision. */
export const CATEGORIES = [
  "#0072b2",
  "#d55e00",
  "#009e73",
  "#cc79a7",
  "#e69f00",
  "#56b4e9",
  "#332288",
  "#882255",
];

export const DIVERGING = ["#0b4a82", "#5b9fd0", "#f7f7f5", "#f0a35c", "#a63e03"];

export const THEME: Config = {
  // Fonts that a journal's software has, so that an export looks as it did on the screen.
  font: "Helvetica, Arial, sans-serif",
  background: "white",
  padding: 6,
  aria: false,
  view: { stroke: null },
  axis: {
    domainColor: "#aab5b8",
    tickColor: "#aab5b8",
    gridColor: "#edf0f0",
    labelColor: "#42535a",
    labelFontSize: 11,
    labelLimit: 0,
    titleColor: INK,
    titleFontSize: 12,
    titleFontWeight: "normal",
    titlePadding: 8,
  },

  axisX: { grid: false, labelAngle: 0 },
  header: {
    labelColor: INK,
    labelFontSize: 11.5,
    labelFontWeight: "bold",
    labelPadding: 6,
    titleColor: INK,
    titleFontSize: 12,
    titleFontWeight: "normal",
  },
  legend: {
    orient: "top",
    labelColor: "#42535a",
    labelFontSize: 11,
    labelLimit: 0,
    titleColor: INK,
    titleFontSize: 11,
    titleFontWeight: "normal",
    titleLimit: 0,
    gradientLength: 180,
    gradientThickness: 10,
    symbolOpacity: 1,
    offset: 12,
  },
  title: { color: INK, fontSize: 12, fontWeight: "normal" },
  range: { category: CATEGORIES },
};

/** Makes a single plot, with its axes, as wide as `width`. */
export const fitted = (width: number, height: number) =>
  ({ width, height, autosize: { type: "fit-x", contains: "padding" } }) as const;

export const LETTER_WIDTH = 6.6;
const NAME_LETTERS = 46;
const LINE_HEIGHT = 13;

/** A row for each `name`, by `order`. Long names take more lines, and the rows must be `broken`. */
export function nameAxis(rows: { name: string }[], least: number) {
  const lines = new Map(rows.map(({ name }) => [name, wrapped(name, NAME_LETTERS)]));
  const most = Math.max(1, ...[...lines.values()].map(({ length }) => length));
  return {
    step: Math.max(least, most * LINE_HEIGHT),
    broken: <T extends { name: string }>(row: T) => ({
      ...row,
      lines: lines.get(row.name)?.join("\n"),
    }),
    y: {
      field: "lines",
      type: "nominal",
      title: null,
      sort: { field: "order", op: "min" },
      axis: {
        ticks: false,
        domain: false,
        labelPadding: 6,
        labelExpr: "split(datum.value, '\\n')",
        labelLineHeight: LINE_HEIGHT - 1,
        labelOffset: { expr: `${(1 - LINE_HEIGHT) / 2} * (length(split(datum.value, '\\n')) - 1)` },
      },
    } as const,
  };
}

export const tip = (field: string, title: string, format?: string) =>
  format === undefined
    ? ({ field, title, type: "nominal" } as const)
    : ({ field, title, type: "quantitative", format } as const);
