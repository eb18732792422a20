// Log2 values, labelled as the fold changes that they stand for.
import { extent, range } from "d3-array";

function roundFolds(low: number, high: number): number[] {
  if (high - low < 1) return [2 / 3, 0.8, 0.9, 1, 1.1, 1.25, 1.5].map(Math.log2);
  if (high - low < 2.5) return [1 / 3, 0.5, 2 / 3, 1, 1.5, 2, 3].map(Math.log2);
  const step =
    high - low < 6 ? 1 : high - low < 9 ? 2 : Math.log2(10) * Math.ceil((high - low) / 20);
  return range(Math.floor(low / step), Math.ceil(high / step) + 1).map((at) => at * step);
}

/** For an axis that spans these values and no change. */
export function foldAxis(values: (number | null | undefined)[]) {
  const [low = 0, high = 0] = extent([0, ...values], (value) => value);
  return {
    values: roundFolds(low, high),
    labelExpr:
      "'×' + format(pow(2, datum.value), abs(datum.value) > 16 ? '.0e' : datum.value < 0 ? '.2~r' : ',.3~r')",
  };
}

/** For colours that reach equally far up and down. */
export function foldLegend(reach: number) {
  const { values, labelExpr } = foldAxis([-reach, reach]);
  const rises = values.filter((value) => value > 0 && value <= reach);
  const kept = rises.filter((_, at) => rises.length < 3 || at % 2 === 1);
  return { values: [...kept.map((value) => -value).reverse(), 0, ...kept], labelExpr };
}
