import type { SelectedTaxon } from "../../api/types";
import { type Chart, nameAxis, TEAL, tip } from "../../figures/chart";
import { balancedColumns, withAxisTitles } from "../../figures/panels";
import { capitalised, count } from "../../text/format";
import { moment } from "../../text/words";
import type { Reading } from "./reading";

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
      .map(({ lag, mirror_quantiles = [], selected }) => {
        const [min, q25, median, q75, max] = mirror_quantiles;
        const status = selected ? "Selected at this time" : "Not selected";
        const name = reading.nameOf(taxon);
        return {
          taxon,
          name,
          order,
          lag,
          when: capitalised(moment(reading.times[lag] ?? 0, reading.result.time_unit)),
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
  const names = nameAxis(rows, 14);
  const { y } = names;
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
      `Over ${reading.result.splits} splits of the subjects, for ${count(chosen.length, "selected taxon", "selected taxa")} ` +
      `and, below them, the ${others.length} others with the largest statistics. A statistic is ` +
      "positive when both halves agree, and then much the same in every split." +
      (reading.times.length > MIRROR_TIMES ? ` The first ${MIRROR_TIMES} times are shown.` : ""),
    rows,
    key: [
      { mark: "dot", color: TEAL, text: "Median" },
      { mark: "band", color: TEAL, text: "Quartiles" },
      { mark: "line", color: TEAL, text: "Range" },
    ],
    spec: (width) => {
      const lags = Math.min(reading.times.length, MIRROR_TIMES);
      const inner = width - 300;
      const columns = balancedColumns(lags, inner / 110);
      return withAxisTitles(
        {
          data: { values: rows.map(names.broken) },
          facet: {
            field: "when",
            type: "nominal",
            sort: { field: "lag", op: "min" },
            header: { title: null },
          },
          columns,
          spec: {
            width: Math.floor(inner / columns) - 20,
            height: { step: names.step },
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
