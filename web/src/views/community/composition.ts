// Where the samples lie among each other, and what they are made of.
import { extent, mean, range } from "d3-array";
import { scheme } from "vega";
import { type Chart, fitted, GREY, tip } from "../../figures/chart";
import { withAxisTitles } from "../../figures/panels";
import { armName, groupColour } from "../../study/grouping";
import { percent } from "../../text/format";
import { distinctNames, zipTaxa } from "../../text/taxa";
import { sinceAxis, timeAxis } from "../../text/words";
import { type Community, type Composition, hasStart } from "./types";

export type Colouring = "arm" | "time";

const MOST_PATHS = 3000;
const MOST_TIME_COLOURS = 10;
const MOST_OTHER = 0.35;
const UNCLASSIFIED_COLOUR = "#9aa6aa";
const OTHER_COLOUR = "#d5dbdc";

export const colouringsOf = ({ samples }: Community): [Colouring, ...Colouring[]] =>
  new Set(samples.map(({ arm }) => arm)).size > 1 ? ["arm", "time"] : ["time"];

export function ordinationChart(result: Community, colouring: Colouring): Chart {
  const rows = result.samples.map(({ sample, subject, arm, time, since_start, axes }) => ({
    sample,
    subject,
    group: armName(arm),
    time: since_start ?? time,
    axis1: axes[0],
    axis2: axes[1],
  }));
  const axis = (index: number) =>
    ({
      field: `axis${index + 1}`,
      type: "quantitative",
      title: `PCo ${index + 1} (${percent(result.ordination.explained[index])})`,
      scale: { zero: false },
      axis: { tickCount: 6, grid: false },
    }) as const;
  const place = { x: axis(0), y: axis(1) };
  const visits = new Set(rows.map(({ time }) => time)).size;
  const few = visits <= MOST_TIME_COLOURS;
  const steps = Math.min(visits, MOST_TIME_COLOURS);
  const plasma = scheme("plasma") as (at: number) => string;
  const byTime = {
    field: "time",
    type: few ? ("ordinal" as const) : ("quantitative" as const),
    title: (hasStart(result) ? sinceAxis : timeAxis)(result.time_unit),
    scale: { range: range(steps).map((at) => plasma((0.9 * at) / Math.max(1, steps - 1))) },
  };
  const color = colouring === "arm" ? groupColour(rows) : byTime;
  const tooltip = [tip("sample", "Sample"), tip("subject", "Subject"), tip("time", "Time", ".5~g")];
  const size = rows.length > 300 ? 28 : 56;
  const baselines = [{ filter: hasStart(result) ? "datum.time <= 0" : "false" }];
  return {
    title: "Ordination of the samples",
    caption:
      "Principal coordinates of Bray–Curtis distances: samples that lie close are alike. In " +
      "brackets is the share of the variation that an axis holds.",
    rows,
    key: [
      ...(hasStart(result)
        ? ([
            { mark: "ring", color: GREY, text: "Before the start" },
            { mark: "dot", color: GREY, text: "After it" },
          ] as const)
        : []),
      ...(rows.length > MOST_PATHS
        ? []
        : [{ mark: "line", color: GREY, text: "A subject's path" } as const]),
    ],
    spec: (width) => ({
      ...fitted(Math.min(width, 720), 400),
      data: { values: rows },
      layer: [
        {
          data: { values: rows.length > MOST_PATHS ? [] : rows },
          mark: { type: "line", color: GREY, strokeWidth: 0.7, opacity: 0.35 },
          encoding: { ...place, detail: { field: "subject" }, order: { field: "time" } },
        },
        { mark: { type: "circle", size, opacity: 0.9 }, encoding: { ...place, color, tooltip } },
        {
          transform: baselines,
          mark: { type: "circle", size: size / 2.5, color: "white", opacity: 1 },
          encoding: { ...place, tooltip },
        },
      ],
    }),
  };
}

/** The finest level at which the taxa shown make up most of a sample. */
export const usualComposition = ({ compositions }: Community) =>
  compositions.find(({ rows }) => (mean(rows, ({ other }) => other) ?? 1) < MOST_OTHER) ??
  compositions[0];

export function compositionChart(
  result: Community,
  { rank, taxa, labels, rows: bars }: Composition,
): Chart {
  const names = [...taxa.map(distinctNames(zipTaxa(taxa, labels))), "All others"];
  const rows = bars.flatMap(({ arm, time, num_samples, shares, other }) =>
    [...shares, other].map((share, order) => ({
      group: armName(arm),
      time,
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
  const longest = Math.max(...names.map((name) => name?.length ?? 0));
  return {
    title: `Composition by visit${rank ? `, by ${rank}` : ""}`,
    caption: `Mean shares of the most abundant taxa, from ${[...new Set(extent(bars, (bar) => bar.num_samples))].join(" to ")} samples a bar. ${hasStart(result) ? "Time 0 is the baseline." : "A continuous input has no start, so all times are pooled."}`,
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
            height: 300,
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
        sinceAxis(result.time_unit),
      );
    },
  };
}
