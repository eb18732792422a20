import type { Api, Series } from "../../api/types";
import { CATEGORIES, type Chart, GREY, INK, stepAxis, TEAL, tip } from "../../figures/chart";
import { smallMultiples, withAxisTitles } from "../../figures/panels";
import { distinctNames, zipTaxa } from "../../text/taxa";
import { abundanceAxis, LEARNERS, scaleName, stepLength, timeAxis } from "../../text/words";

export type Evaluation = Api["EvaluateResult"];

const METHODS: Record<string, string> = {
  ...LEARNERS,
  last_value: "Last value",
  subject_mean: "Subject's mean",
  lotka_volterra: "Lotka–Volterra",
};
const BASELINE_COLOURS = ["#e69f00", "#882255", "#8a989c"];
const QUARTILES = [
  "All taxa",
  "Rarest quarter",
  "2nd quarter",
  "3rd quarter",
  "Most abundant quarter",
];
const MOST_HORIZONS = 6;

export const methodName = (method: string) => METHODS[method] ?? method;

export function errorChart(result: Evaluation): Chart {
  const baselines = new Set(result.methods.filter((one) => one.baseline).map((one) => one.method));
  const rows = result.errors
    .filter(({ horizon }) => horizon !== null)
    .map((row) => ({
      ...row,
      method: methodName(row.method),
      baseline: baselines.has(row.method),
      name: QUARTILES[row.quartile ?? 0] ?? "",
      order: row.quartile ?? 0,
    }));
  const models = result.methods.length - baselines.size;
  const colours = [TEAL, ...CATEGORIES].slice(0, models);
  const last = Math.max(...rows.map(({ horizon }) => horizon ?? 1));
  const encoding = {
    x: { field: "horizon", ...stepAxis(last, 1) },
    y: {
      field: "mae",
      type: "quantitative" as const,
      title: null,
    },
    color: {
      field: "method",
      type: "nominal" as const,
      title: null,
      scale: {
        domain: result.methods.map(({ method }) => methodName(method)),
        range: [...colours, ...BASELINE_COLOURS],
      },
    },
  };
  return {
    title: "Forecast error by horizon and abundance",
    caption: "On held-out values; lower is better. Dashed lines are the simple forecasts.",
    rows,
    spec: (width) =>
      smallMultiples(
        {
          rows,
          xTitle: `Steps ahead (of ${stepLength(result)})`,
          yTitle: `Mean absolute error (${scaleName(result.scale)})`,
          height: 210,
          narrowest: 130,
          layers: [
            {
              transform: [{ filter: "datum.baseline" }],
              mark: { type: "line", strokeDash: [4, 3], strokeWidth: 1.4 },
              encoding,
            },
            {
              transform: [{ filter: "!datum.baseline" }],
              mark: { type: "line", strokeWidth: 2.4 },
              encoding,
            },
            {
              mark: { type: "circle", size: 24, opacity: 1 },
              encoding: {
                ...encoding,
                tooltip: [
                  tip("method", "Method"),
                  tip("mae", "Error", ".3~g"),
                  tip("count", "Values", ","),
                ],
              },
            },
          ],
        },
        width,
      ),
  };
}

export function agreementChart(result: Evaluation, method: string): Chart {
  const points = result.points.filter(
    (one) => one.method === method && one.horizon <= MOST_HORIZONS,
  );
  const rows = points.map((point) => ({ ...point, abundance: QUARTILES[point.quartile] }));
  const values = points.flatMap(({ observed, predicted }) => [observed, predicted ?? observed]);
  const domain = [Math.min(...values), Math.max(...values)];
  const horizons = new Set(points.map(({ horizon }) => horizon)).size;
  const axis = (field: string) => ({
    field,
    type: "quantitative" as const,
    title: null,
    scale: { domain, nice: false, zero: false, padding: 6 },
    axis: { tickCount: 4, grid: false },
  });
  return {
    title: `Predicted against observed: ${methodName(method)}`,
    caption:
      "A random sample of the held-out values, by steps ahead and by the taxa's mean abundance. " +
      "A perfect forecast would lie on the diagonal." +
      (result.points.some(({ horizon }) => horizon > MOST_HORIZONS)
        ? ` The first ${MOST_HORIZONS} steps are shown.`
        : ""),
    rows,
    spec: (width) => {
      const side = Math.min(190, Math.floor((width - 110) / Math.max(1, horizons)) - 20);
      return withAxisTitles(
        {
          data: { values: rows },
          facet: {
            column: {
              field: "horizon",
              type: "ordinal",
              header: {
                title: null,
                labelExpr: "datum.value + (datum.value == 1 ? ' step' : ' steps') + ' ahead'",
              },
            },
            row: {
              field: "abundance",
              type: "nominal",
              sort: { field: "quartile", op: "min", order: "descending" },
              header: { title: null, orient: "right" },
            },
          },
          spec: {
            width: side,
            height: Math.min(side, 150),
            view: { stroke: "#dfe5e5" },
            layer: [
              {
                transform: [{ aggregate: [{ op: "count", as: "points" }] }],
                mark: { type: "rule", color: GREY, strokeDash: [4, 3] },
                encoding: {
                  x: { datum: domain[0] },
                  y: { datum: domain[0] },
                  x2: { datum: domain[1] },
                  y2: { datum: domain[1] },
                },
              },
              {
                mark: { type: "circle", color: TEAL, size: 18, opacity: 0.55 },
                encoding: {
                  x: axis("observed"),
                  y: axis("predicted"),
                  tooltip: [tip("label", "Taxon"), tip("subject", "Subject")],
                },
              },
            ],
          },
        },
        `Observed (${scaleName(result.scale)})`,
        `Predicted (${scaleName(result.scale)})`,
      );
    },
  };
}

/** Steps of history drawn before the origin. */
const HISTORY_STEPS = 10;
const KINDS = {
  Observed: INK,
  Forecast: TEAL,
  "Last value": "#e69f00",
  "Subject's mean": "#882255",
};

/** `observed` holds the forecast's one subject, and the taxa to draw. */
export function forecastChart(result: Api["ForecastResult"], observed: Series): Chart {
  const [forecast] = result.series;
  const { times = [], values = [] } = observed.series[0]?.prepared ?? {};
  const { origin = 0, times: ahead = [], subject = "" } = forecast ?? {};
  const margin = result.step / 2;
  const [first, last] = [origin - HISTORY_STEPS * result.step, (ahead.at(-1) ?? origin) + margin];
  const nameOf = distinctNames(zipTaxa(result.taxa, result.labels));
  const rows = observed.taxa.flatMap((taxon, order) => {
    const column = result.taxa.indexOf(taxon);
    const seen = times.map((time, visit) => ({ time, value: values[visit]?.[order] ?? null }));
    const past = seen.flatMap(({ time, value }) => (time < origin + margin ? (value ?? []) : []));
    const mean = past.reduce((sum, value) => sum + value, 0) / past.length;
    return [
      ...seen
        .filter(({ time }) => time >= first && time < last)
        .map((row) => ({ kind: "Observed", ...row })),
      ...ahead.flatMap((time, step) => [
        {
          kind: "Forecast",
          time,
          value: forecast?.mean[step]?.[column],
          lower: forecast?.lower[step]?.[column],
          upper: forecast?.upper[step]?.[column],
        },
        { kind: "Last value", time, value: past.at(-1) },
        { kind: "Subject's mean", time, value: mean },
      ]),
    ].map((row) => ({ taxon, name: nameOf(taxon), order, ...row }));
  });
  const free = {
    type: "quantitative",
    scale: { zero: false, nice: false, padding: 8 },
    axis: { tickCount: 5 },
  } as const;
  const x = { ...free, field: "time", title: null };
  const y = (field: string) => ({ ...free, field, title: null });
  const color = {
    field: "kind",
    type: "nominal" as const,
    title: null,
    scale: { domain: Object.keys(KINDS), range: Object.values(KINDS) },
  };
  const only = (...kinds: (keyof typeof KINDS)[]) => [{ filter: { field: "kind", oneOf: kinds } }];
  return {
    title: `Forecasts for ${subject}`,
    caption:
      "The model saw this subject's samples only up to the vertical line, and trained on none " +
      "that follow it. Bands are 90% prediction bounds, so about one dot in ten should lie outside.",
    rows,
    spec: (width) =>
      smallMultiples(
        {
          rows,
          xTitle: timeAxis(result.time_unit),
          yTitle: abundanceAxis(result.scale),
          ownY: true,
          layers: [
            {
              transform: only("Forecast"),
              mark: { type: "area", color: TEAL, opacity: 0.15 },
              encoding: { x, y: y("lower"), y2: { field: "upper" } },
            },
            { mark: { type: "rule", color: "#c3cccf" }, encoding: { x: { datum: origin } } },
            {
              transform: only("Last value", "Subject's mean"),
              mark: { type: "line", strokeDash: [4, 3], strokeWidth: 1.4 },
              encoding: { x, y: y("value"), color },
            },
            {
              transform: only("Forecast"),
              mark: { type: "line", strokeWidth: 2.4 },
              encoding: { x, y: y("value"), color },
            },
            {
              transform: only("Observed"),
              mark: { type: "circle", size: 24, opacity: 1 },
              encoding: {
                x,
                y: y("value"),
                color,
                tooltip: [tip("time", "Time", ".5~g"), tip("value", "Observed", ".3~g")],
              },
            },
          ],
        },
        width,
      ),
  };
}
