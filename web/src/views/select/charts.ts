import { quantile } from "d3-array";
import type { SelectedTaxon } from "../../api/types";
import {
  type Chart,
  DIVERGING,
  DOWN,
  EXPOSURE,
  fitted,
  GREY,
  INK,
  TEAL,
  timeScale,
  tip,
  UP,
} from "../../figures/chart";
import { balancedColumns, smallMultiples, withAxisTitles } from "../../figures/panels";
import { capitalised, number } from "../../text/format";
import { scaleName, sinceAxis, moment } from "../../text/words";
import { hasShift, type Reading } from "./reading";

const effectAxis = ({ noun, result }: Reading) =>
  `${capitalised(noun)} (${scaleName(result.scale)})`;

function effectRows(reading: Reading, taxa: SelectedTaxon[]) {
  return taxa.flatMap(({ taxon, selected: listed }, order) =>
    reading.effectsOf(taxon).map(({ lag, effect, se, lower, upper, reference, p, selected }) => ({
      taxon,
      name: reading.nameOf(taxon),
      order,
      lag,
      time: reading.times[lag],
      effect,
      se,
      lower,
      upper,
      reference,
      p,
      selected,
      taxon_selected: listed,
      since: reading.times[lag - 1] ?? 0,
      scenarios_differ: reading.apart[lag],
    })),
  );
}

const effectTips = (reading: Reading) => [
  tip("name", "Taxon"),
  tip("time", "Time"),
  tip("effect", capitalised(reading.noun), "+.3~g"),
  tip("se", "Standard error", ".2~g"),
  tip("p", "p", ".2~g"),
];

/** The selected taxa with the smallest p-values; if there are none, the closest. */
export const strongest = ({ selected, ranked }: Reading, limit: number) =>
  selected.length > 0 ? selected.slice(0, limit) : ranked.slice(0, Math.min(limit, 12));

function scopeSentence({ selected }: Reading, shown: number): string {
  if (selected.length === 0) {
    return `No taxon was selected; these ${shown} have the smallest p-values.`;
  }
  return shown < selected.length
    ? `The ${shown} with the smallest p-values, of ${number(selected.length)} selected taxa.`
    : "All selected taxa.";
}

export function effectHeatmap(reading: Reading, limit: number): Chart {
  const rise = (taxon: SelectedTaxon) => (taxon.direction === "up" ? 0 : 1);
  const taxa = strongest(reading, limit).toSorted(
    (a, b) => rise(a) - rise(b) || (a.onset ?? 0) - (b.onset ?? 0) || (a.peak ?? 0) - (b.peak ?? 0),
  );
  const rows = effectRows(reading, taxa).map((row) => ({
    ...row,
    beyond_reference: row.effect === null ? null : row.effect - (row.reference ?? 0),
  }));
  const reach =
    rows.reduce((most, row) => Math.max(most, Math.abs(row.beyond_reference ?? 0)), 0) || 1;
  const shifted = hasShift(reading);
  return {
    title: `${capitalised(reading.noun)} by taxon and time`,
    caption:
      `${scopeSentence(reading, taxa.length)} Dots mark the times at which a taxon is selected at ` +
      `q = ${reading.result.fdr}, and the gold bar those at which the scenarios differ.${shifted ? " White is what the shift of the whole community alone would give." : ""}`,
    rows,
    spec: (width) => ({
      ...fitted(
        Math.min(width, 300 + 70 * reading.times.length),
        taxa.length * (taxa.length > 30 ? 15 : taxa.length > 18 ? 22 : 30),
      ),
      data: { values: rows },
      encoding: {
        x: {
          field: "time",
          type: "ordinal",
          title: sinceAxis(reading.result.time_unit),
          axis: {
            orient: "top",
            ticks: false,
            domain: false,
            labelOverlap: true,
            labelPadding: 13,
          },
        },
        y: {
          field: "name",
          type: "nominal",
          title: null,
          sort: { field: "order", op: "min" },
          axis: { ticks: false, domain: false, labelPadding: 6 },
        },
        tooltip: effectTips(reading),
      },
      layer: [
        {
          transform: [{ filter: "datum.order == 0 && datum.scenarios_differ" }],
          mark: { type: "rect", color: EXPOSURE },
          encoding: { y: { value: -9 }, y2: { value: -4 }, tooltip: null },
        },
        {
          mark: { type: "rect", stroke: "white", strokeWidth: 1, cursor: "pointer" },
          encoding: {
            color: {
              field: "beyond_reference",
              type: "quantitative",
              title: shifted
                ? `${capitalised(reading.noun)} minus shift (${scaleName(reading.result.scale)})`
                : effectAxis(reading),
              scale: {
                domain: [-reach, -reach / 2, 0, reach / 2, reach],
                range: DIVERGING,
                interpolate: "lab",
              },
              legend: { orient: "bottom", tickCount: 5 },
            },
          },
        },
        {
          transform: [{ filter: "datum.selected" }],
          mark: {
            type: "circle",
            size: 30,
            color: "white",
            stroke: INK,
            strokeWidth: 1,
            opacity: 1,
            cursor: "pointer",
          },
        },
      ],
    }),
  };
}

function trajectoryRows(reading: Reading, taxa: SelectedTaxon[]) {
  return effectRows(reading, taxa).map((row) => ({
    ...row,
    direction: taxa[row.order]?.direction ?? "none",
  }));
}

function trajectoryLayers(reading: Reading, xTitle: string | null, yTitle: string | null) {
  const x = {
    field: "time",
    ...timeScale,
    title: xTitle,
  };
  const y = (field: string) =>
    ({ field, type: "quantitative", title: yTitle, axis: { tickCount: 4 } }) as const;
  const color = {
    field: "direction",
    type: "nominal" as const,
    scale: { domain: ["up", "down", "none"], range: [UP, DOWN, GREY] },
    legend: null,
  };
  const points = { x, y: y("effect"), color, tooltip: effectTips(reading) };
  return [
    {
      transform: [{ filter: "datum.scenarios_differ" }],
      mark: { type: "rect" as const, color: EXPOSURE, stroke: EXPOSURE, y: -3, height: 4 },
      encoding: { x: { ...x, field: "since" }, x2: { field: "time" } },
    },
    {
      mark: { type: "area" as const, opacity: 0.16 },
      encoding: { x, y: y("lower"), y2: { field: "upper" }, color },
    },
    {
      mark: { type: "line" as const, color: GREY, strokeDash: [4, 3], strokeWidth: 1.2 },
      encoding: { x, y: y("reference") },
    },
    { mark: { type: "line" as const, strokeWidth: 2 }, encoding: { x, y: y("effect"), color } },
    {
      mark: { type: "point" as const, fill: "white", size: 36, opacity: 1, strokeWidth: 1.5 },
      encoding: points,
    },
    {
      transform: [{ filter: "datum.selected" }],
      mark: { type: "circle" as const, size: 44, opacity: 1 },
      encoding: points,
    },
  ];
}

const trajectoryKey = (reading: Reading) =>
  "Treated minus control, with 90% confidence bands that make no allowance for selection. Filled " +
  `dots are selected at q = ${reading.result.fdr}. The dashed line is ` +
  `${hasShift(reading) ? "what the shift of the whole community alone would give" : "no difference"}, and the gold bar ` +
  "spans the times at which the scenarios differ.";

export function trajectoryChart(reading: Reading, taxon: SelectedTaxon): Chart {
  const rows = trajectoryRows(reading, [taxon]);
  return {
    title: `${reading.nameOf(taxon.taxon)}: ${reading.noun} over time`,
    caption: trajectoryKey(reading),
    rows,
    spec: (width) => ({
      ...fitted(width, 290),
      data: { values: rows },
      layer: trajectoryLayers(reading, sinceAxis(reading.result.time_unit), effectAxis(reading)),
    }),
  };
}

export function trajectoryPanels(reading: Reading, limit: number): Chart {
  const taxa = strongest(reading, limit);
  const rows = trajectoryRows(reading, taxa);
  return {
    title: `${capitalised(reading.noun)} over time`,
    caption: `${scopeSentence(reading, taxa.length)} ${trajectoryKey(reading)}`,
    rows,
    spec: (width) =>
      smallMultiples(
        {
          rows,
          layers: trajectoryLayers(reading, null, null),
          xTitle: sinceAxis(reading.result.time_unit),
          yTitle: effectAxis(reading),
        },
        width,
      ),
  };
}

const MIRROR_SELECTED = 16;
const MIRROR_OTHERS = 8;
const MIRROR_TIMES = 24;

export function mirrorChart(reading: Reading): Chart {
  const largest = (taxon: SelectedTaxon) =>
    Math.max(...reading.effectsOf(taxon.taxon).map(({ mirror }) => mirror ?? -Infinity));
  const others = reading.ranked
    .filter((taxon) => !taxon.selected)
    .map((taxon) => ({ taxon, size: largest(taxon) }))
    .sort((a, b) => b.size - a.size)
    .slice(0, MIRROR_OTHERS)
    .map(({ taxon }) => taxon);
  const chosen = reading.selected.slice(0, MIRROR_SELECTED);
  const rows = [...chosen, ...others].flatMap(({ taxon }, order) =>
    reading
      .effectsOf(taxon)
      .slice(0, MIRROR_TIMES)
      .map(({ lag, mirrors = [], selected }) => {
        const values = mirrors.filter((value) => value !== null);
        const [min, q25, median, q75, max] = [0, 0.25, 0.5, 0.75, 1].map((at) =>
          quantile(values, at),
        );
        const status = selected ? "Selected at this time" : "Not selected";
        const name = reading.nameOf(taxon);
        return {
          taxon,
          name,
          order,
          lag,
          when: moment(reading.times[lag] ?? 0, reading.result.time_unit),
          min,
          q25,
          median,
          q75,
          max,
          status,
        };
      }),
  );
  const x = (field: string) =>
    ({ field, type: "quantitative", title: null, axis: { tickCount: 4 } }) as const;
  const y = {
    field: "name",
    type: "nominal",
    title: null,
    sort: { field: "order", op: "min" },
    axis: { ticks: false, domain: false, labelPadding: 6 },
  } as const;
  const color = {
    field: "status",
    type: "nominal" as const,
    title: null,
    scale: { domain: ["Selected at this time", "Not selected"], range: [TEAL, "#aab5b8"] },
    legend: { symbolType: "circle" },
  };
  return {
    title: "Mirror statistics by time",
    caption:
      `Range, quartiles and median over ${reading.result.splits} splits, for ${chosen.length} ` +
      `taxa of the overall list and, below them, the ${others.length} others with the largest statistics, which may be selected at single times. ` +
      "A statistic is large and positive when both halves of the subjects agree." +
      (reading.times.length > MIRROR_TIMES ? ` The first ${MIRROR_TIMES} times are shown.` : ""),
    rows,
    spec: (width) => {
      const lags = Math.min(reading.times.length, MIRROR_TIMES);
      const inner = width - 300;
      const columns = balancedColumns(lags, inner / 110);
      return withAxisTitles(
        {
          data: { values: rows },
          facet: {
            field: "when",
            type: "nominal",
            sort: { field: "lag", op: "min" },
            header: { title: null },
          },
          columns,
          spec: {
            width: Math.floor(inner / columns) - 20,
            height: { step: 14 },
            layer: [
              { mark: { type: "rule", color: "#dde3e4" }, encoding: { x: { datum: 0 } } },
              { mark: "rule", encoding: { x: x("min"), x2: { field: "max" }, y, color } },
              {
                mark: { type: "bar", height: 5 },
                encoding: { x: x("q25"), x2: { field: "q75" }, y, color },
              },
              {
                mark: {
                  type: "circle",
                  size: 42,
                  opacity: 1,
                  stroke: "white",
                  strokeWidth: 0.7,
                  cursor: "pointer",
                },
                encoding: {
                  x: x("median"),
                  y,
                  color,
                  tooltip: [tip("name", "Taxon"), tip("median", "Median", ".3~g")],
                },
              },
            ],
          },
        },
        "Mirror statistic",
      );
    },
  };
}
