// Small multiples, with each axis titled once.
import type { TopLevelSpec } from "vega-lite";
import type { Row } from "../export/files";
import { wrapped } from "../text/taxa";
import { LETTER_WIDTH } from "./chart";

type Layers = Extract<TopLevelSpec, { layer: unknown }>["layer"];
type Grid = Extract<TopLevelSpec, { vconcat: unknown }>["vconcat"][number];

const NARROWEST = 210;
const WIDEST = 460;
const GAP = 18;
const AXIS_WIDTH = 34;

/** Keeps the headings level, whether or not an axis' top label stands above its panel. */
const HEADROOM = {
  data: { values: [{}] },
  mark: { type: "text", text: " ", y: -3 },
} satisfies Layers[number];

export function withAxisTitles(grid: Grid, xTitle: string, yTitle?: string): TopLevelSpec {
  const title = yTitle && ({ text: yTitle, orient: "left", anchor: "middle", offset: 12 } as const);
  const below = { text: xTitle, orient: "bottom", anchor: "middle", offset: 8 } as const;
  return { vconcat: [{ title: below, vconcat: [{ ...grid, title }] }] };
}

/** As many columns as fit, or fewer if that evens out the rows. */
export function balancedColumns(panels: number, fitting: number): number {
  const most = Math.max(1, Math.min(panels, Math.floor(fitting)));
  return Math.max(1, Math.ceil(panels / Math.max(1, Math.ceil(panels / most))));
}

interface Panels {
  /** A panel for each `name`, which may have several lines, in the order of `order`. */
  rows: (Row & { name: string; order: number })[];
  /** Their axes have no titles. */
  layers: Layers;
  xTitle: string;
  yTitle?: string;
  ownX?: boolean;
  ownY?: boolean;
  height?: number;
  narrowest?: number;
}

export function smallMultiples(panels: Panels, width: number): TopLevelSpec {
  const { rows, layers, xTitle, yTitle, ownX, ownY, height = 140, narrowest = NARROWEST } = panels;
  const names = new Set(rows.map(({ name }) => name));
  const inner = width - 40 - (ownY ? 0 : AXIS_WIDTH);
  const columns = balancedColumns(names.size, inner / narrowest);
  const cell = Math.min(WIDEST, Math.floor(inner / columns) - GAP);
  const lines = [...names].map(
    (name) =>
      [name, name.split("\n").flatMap((line) => wrapped(line, cell / LETTER_WIDTH))] as const,
  );
  // Headings of one height keep the panels of a row level.
  const tallest = Math.max(...lines.map(([, text]) => text.length));
  const headings = new Map(
    lines.map(([name, text]) => [name, "\u00a0\n".repeat(tallest - text.length) + text.join("\n")]),
  );
  const grid: Grid = {
    data: { values: rows.map((row) => ({ ...row, heading: headings.get(row.name) })) },
    facet: {
      field: "heading",
      type: "nominal",
      sort: { field: "order", op: "min" },
      header: {
        title: null,
        labelExpr: "split(datum.value, '\\n')",
        labelLimit: 0,
        labelPadding: 4,
      },
    },
    columns,
    spacing: GAP,
    align: "all",
    resolve: {
      axis: { x: "independent" },
      scale: { x: ownX ? "independent" : "shared", y: ownY ? "independent" : "shared" },
    },
    spec: { width: cell - (ownY ? AXIS_WIDTH : 0), height, layer: [...layers, HEADROOM] },
  };
  return withAxisTitles(grid, xTitle, yTitle);
}
