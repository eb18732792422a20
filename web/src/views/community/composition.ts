// What the samples are made of.
import { extent, mean, sum } from "d3-array";
import { scheme } from "vega";
import { type Chart, GREY, tip } from "../../figures/chart";
import { clockOf } from "../../figures/clock";
import { withAxisTitles } from "../../figures/panels";
import { armName } from "../../study/grouping";
import { distinctNames, zipTaxa } from "../../text/taxa";
import { type Community, type Composition, hasStart } from "./types";

const MOST_UNNAMED = 0.35;
const UNCLASSIFIED_COLOUR = "#9aa6aa";
const OTHER_COLOUR = "#d5dbdc";

/** The share of a sample that has no name at this level, or is not shown. */
function unnamedShare({ labels, rows }: Composition): number {
  const unnamed = labels.map((label) => label.startsWith("unclassified"));
  return mean(rows, ({ shares, other }) => other + sum(shares.filter((_, at) => unnamed[at]))) ?? 1;
}

/** The finest level at which named taxa make up most of a sample. */
export const usualComposition = ({ compositions }: Community) =>
  compositions.find((one) => unnamedShare(one) < MOST_UNNAMED) ?? compositions[0];

export function compositionChart(
  result: Community,
  { rank, taxa, labels, rows: bars }: Composition,
): Chart {
  const clock = clockOf(result);
  const names = [...taxa.map(distinctNames(zipTaxa(taxa, labels))), "All others"];
  const rows = bars.flatMap(({ arm, time, num_samples, shares, other }) =>
    [...shares, other].map((share, order) => ({
      group: armName(arm),
      time: clock.at(time),
      num_samples,
      name: names[order],
      order,
      share,
    })),
  );
  const paired = scheme("tableau20") as string[];
  // The strong colours first, less the grey, which stands for the others.
  const colours = [0, 1].flatMap((tint) =>
    paired.filter((_, at) => at % 2 === tint && at >> 1 !== 6),
  );
  const arms = new Set(bars.map(({ arm }) => arm)).size;
  const visits = new Set(bars.map(({ time }) => time)).size;
  const baselines = bars.some(({ time }) => time === 0)
    ? `The bar ${clock.when(clock.at(0))} holds all baselines.`
    : "";
  const longest = Math.max(...names.map((name) => name?.length ?? 0));
  return {
    title: `Composition by visit${rank ? `, by ${rank}` : ""}`,
    caption: `Mean shares of the most abundant taxa, from ${[...new Set(extent(bars, (bar) => bar.num_samples))].join(" to ")} samples a bar. ${hasStart(result) ? baselines : "A continuous input has no start, so all times are pooled."}`,
    rows,
    spec: (width) => {
      const columns = Math.max(1, Math.min(arms, Math.floor((width - 70) / (visits * 18 + 20))));
      return withAxisTitles(
        {
          data: { values: rows },
          facet: { field: "group", type: "nominal", header: { title: null, labelLimit: 0 } },
          columns,
          spec: {
            width: Math.min(visits * 80, Math.floor((width - 70) / columns) - 20),
            height: arms > columns ? 200 : 300,
            mark: "bar",
            encoding: {
              x: { field: "time", type: "ordinal", title: null, axis: { labelOverlap: true } },
              y: {
                field: "share",
                type: "quantitative",
                title: "Mean share",
                scale: { domain: [0, 1] },
                axis: { format: ".0%", tickCount: 5, grid: false },
              },
              order: { field: "order" },
              color: {
                field: "name",
                type: "nominal",
                title: null,
                sort: { field: "order", op: "min" },
                scale: {
                  range: [
                    ...labels.map((label, at) =>
                      label === "unclassified"
                        ? UNCLASSIFIED_COLOUR
                        : (colours[at % colours.length] ?? GREY),
                    ),
                    OTHER_COLOUR,
                  ],
                },
                legend: {
                  orient: "bottom",
                  symbolLimit: 0,
                  columns: Math.max(1, Math.floor((width - 60) / (longest * 5.6 + 30))),
                },
              },
              tooltip: [
                tip("name", "Taxon"),
                tip("share", "Mean share", ".3~p"),
                tip("num_samples", "Samples"),
              ],
            },
          },
        },
        clock.axis,
      );
    },
  };
}
