import { parse, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { compile } from "vega-lite";
import { type Chart, THEME } from "./chart";

/** 300 dots to the inch, where a CSS pixel is 1/96 of one. */
const PRINT_SCALE = 300 / 96;
/** Browsers give an empty canvas past this many pixels on a side. */
const LONGEST_CANVAS_SIDE = 16_000;

/** Expressions are interpreted, since the page's policy forbids eval. */
export function createView(chart: Chart, width: number, container?: HTMLElement): View {
  const { spec } = compile(chart.spec(width), { config: THEME });
  return new View(parse(spec, undefined, { ast: true }), {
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
    const canvas = await view.toCanvas(Math.min(PRINT_SCALE, LONGEST_CANVAS_SIDE / height));
    const image = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve));
    if (!image) throw new Error("The figure is too large for a PNG. Save it as SVG.");
    return image;
  });
