// The key to a figure's marks, drawn inside it so that it goes along into a journal.
import type { Legend, Scale } from "vega";
import type { KeyEntry } from "./chart";

const LETTER_WIDTH = 6;
const SYMBOL_WIDTH = 38;
const AXIS_WIDTH = 70;

const SHAPES: Record<KeyEntry["mark"], string> = {
  dot: "M-.6,0a.6,.6 0 1 0 1.2,0a.6,.6 0 1 0 -1.2,0",
  ring: "M-.6,0a.6,.6 0 1 0 1.2,0a.6,.6 0 1 0 -1.2,0",
  diamond: "M-.8,0L0,-.8L.8,0L0,.8Z",
  cross: "M-.6,-.6L.6,.6M-.6,.6L.6,-.6",
  dagger: "M0,-.9V.9M-.45,-.35H.45",
  line: "M-1.4,0H1.4",
  dash: "M-1.4,0H-.3M.3,0H1.4",
  bar: "M0,-1V1",
  band: "M-1.4,-.8H1.4V.8H-1.4Z",
  outline: "M-1.4,-.8H1.4V.8H-1.4Z",
};

export function keyLegend(key: KeyEntry[], width: number): { scales: Scale[]; legend: Legend } {
  const scale = (name: string, value: (entry: KeyEntry) => string | number): Scale => ({
    name,
    type: "ordinal",
    domain: key.map(({ text }) => text),
    range: key.map(value),
  });
  const longest = Math.max(...key.map(({ text }) => text.length));
  const whole = key.reduce((sum, { text }) => sum + text.length * LETTER_WIDTH + SYMBOL_WIDTH, 0);
  const room = width - AXIS_WIDTH;
  const fitting = Math.max(1, Math.floor(room / (longest * LETTER_WIDTH + SYMBOL_WIDTH)));
  return {
    scales: [
      scale("keyShape", ({ mark }) => SHAPES[mark]),
      scale("keyFill", ({ mark, color }) => (["dot", "band"].includes(mark) ? color : "white")),
      scale("keyStroke", ({ color }) => color),
      scale("keyOpacity", ({ mark }) => (mark === "band" ? 0.35 : 1)),
    ],
    legend: {
      shape: "keyShape",
      fill: "keyFill",
      stroke: "keyStroke",
      orient: "bottom",
      direction: "horizontal",
      columns: whole <= room ? key.length : fitting,
      columnPadding: 14,
      labelLimit: 0,
      labelOffset: 8,
      symbolSize: 130,
      encode: {
        symbols: {
          update: { opacity: { scale: "keyOpacity", field: "value" }, strokeWidth: { value: 1.5 } },
        },
      },
    },
  };
}
