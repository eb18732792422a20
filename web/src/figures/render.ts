import { parse, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { compile, type TopLevelSpec } from "vega-lite";
import { wrapped } from "../text/taxa";
import { type Chart, LETTER_WIDTH, THEME } from "./chart";
import { keyLegend } from "./key";
import { withResolution } from "./png";

const PRINT_DOTS = 300;
const PIXELS_PER_INCH = 96;
/** Browsers give an empty canvas past this many pixels on a side. */
const LONGEST_CANVAS_SIDE = 16_000;

const STACKED_LEGENDS = {
  legend: { layout: { bottom: { direction: "vertical", margin: 8 } } },
} as const;

/** Expressions are interpreted, since the page's policy forbids eval. */
export function createView(chart: Chart, width: number, container?: HTMLElement): View {
  const drawn: TopLevelSpec & { width?: unknown } = chart.spec(width);
  if (chart.about && !container) {
    // Without the space, Vega fails on a title such as "constructor".
    const text = wrapped(chart.about, width / (LETTER_WIDTH + 1.5)).map((line) => `${line} `);
    drawn.title = { text, anchor: "start", fontSize: 13, fontWeight: "bold" };
  }
  const { spec } = compile(drawn, { config: THEME });
  if (chart.key?.length) {
    const { scales, legend } = keyLegend(
      chart.key,
      typeof drawn.width === "number" ? drawn.width : width,
    );
    spec.scales = [...(spec.scales ?? []), ...scales];
    spec.legends = [...(spec.legends ?? []), legend];
  }
  return new View(parse(spec, STACKED_LEGENDS, { ast: true }), {
    expr: expressionInterpreter,
    renderer: container ? "svg" : "none",
    container,
  });
}

async function withView<T>(chart: Chart, width: number, draw: (view: View) => Promise<T>) {
  const view = createView(chart, width);
  try {
    return await draw(view);
  } finally {
    view.finalize();
  }
}

export const toSvg = (chart: Chart, width: number) =>
  withView(chart, width, (view) => view.toSVG());

export const toPng = (chart: Chart, width: number) =>
  withView(chart, width, async (view) => {
    const { height } = await view.toCanvas();
    const scale = Math.min(PRINT_DOTS / PIXELS_PER_INCH, LONGEST_CANVAS_SIDE / height);
    const canvas = await view.toCanvas(scale);
    const image = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve));
    if (!image) throw new Error("The figure is too large for a PNG. Save it as SVG.");
    return withResolution(image, scale * PIXELS_PER_INCH);
  });
