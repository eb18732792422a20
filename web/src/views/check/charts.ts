import type { Api, Series } from "../../api/types";
import { CATEGORIES, type Chart, GREY, INK, TEAL, tip } from "../../figures/chart";
import { smallMultiples, withAxisTitles } from "../../figures/panels";
import { courseKey, courseLayer, timeScale } from "../../figures/time";
import { spansOf } from "../../study/exposure";
import { distinctNames, zipTaxa } from "../../text/taxa";
import { abundanceAxis, LEARNERS, scaleName, timeAxis, timeSpan, unitName } from "../../text/words";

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

/** A learner's name may be followed by what tells it from another of its kind. */
export const methodName = (method: string) => method.replace(/^[a-z_]+/, (id) => METHODS[id] ?? id);

/** The mean time of the samples that lie so many steps ahead. */
const timeAhead = ({ errors, step }: Evaluation, horizon: number) =>
  errors.find((row) => row.horizon === horizon)?.time_ahead ?? horizon * step;

export function errorChart(result: Evaluation): Chart {
  const baselines = new Set(result.methods.filter((one) => one.baseline).map((one) => one.method));
  const rows = result.errors
    .filter(({ horizon }) => horizon !== null)
    .map((row) => ({
      ...row,
      method: methodName(row.method),
      ahead: timeAhead(result, row.horizon ?? 0),
      baseline: baselines.has(row.method),
      name: QUARTILES[row.quartile ?? 0] ?? "",
      order: row.quartile ?? 0,
    }));
  const models = result.methods.length - baselines.size;
  const colours = [TEAL, ...CATEGORIES].slice(0, models);
  const time = timeScale(rows.map(({ ahead }) => ahead));
  const encoding = {
    x: time.x("ahead"),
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
    title: "Forecast error by time ahead and abundance",
    caption:
      "On held-out values; lower is better. Samples within one step of each other stand at their mean time. Where a subject has one baseline sample, its last value is also its mean, and those lines coincide.",
    rows,
    key: [
      { mark: "line", color: GREY, text: "A model" },
      { mark: "dash", color: GREY, text: "A simple forecast" },
    ],
    spec: (width) =>
      smallMultiples(
        {
          rows,
          xTitle: `Time ahead (${unitName(result.time_unit)})${time.note}`,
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
  const all = [...new Set(result.points.map(({ horizon }) => horizon))].sort((a, b) => a - b);
  const shown = all.slice(0, MOST_HORIZONS);
  const points = result.points.filter(
    (one) => one.method === method && shown.includes(one.horizon),
  );
  const rows = points.map((point) => ({
    ...point,
    abundance: QUARTILES[point.quartile],
    ahead: `${timeSpan(timeAhead(result, point.horizon), result.time_unit)} ahead`,
  }));
  const values = points.flatMap(({ observed, predicted }) => [observed, predicted ?? observed]);
  const domain = [Math.min(...values), Math.max(...values)];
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
      "A random sample of the held-out values, by the time ahead and by the taxa's mean abundance." +
      (all.length > shown.length ? ` The first ${shown.length} times are shown.` : ""),
    about: methodName(method),
    rows,
    key: [
      { mark: "dot", color: TEAL, text: "A taxon in a sample" },
      { mark: "dash", color: GREY, text: "A perfect forecast" },
    ],
    spec: (width) => {
      const side = Math.min(190, Math.floor((width - 110) / Math.max(1, shown.length)) - 20);
      return withAxisTitles(
        {
          data: { values: rows },
          facet: {
            column: {
              field: "ahead",
              type: "nominal",
              sort: { field: "horizon", op: "min" },
              header: { title: null },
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

/** Samples drawn before the origin. */
const HISTORY_SAMPLES = 6;

/** `observed` holds one of the forecast's subjects, and the taxa to draw. */
export function forecastChart(result: Api["ForecastResult"], observed: Series): Chart {
  const [one] = observed.series;
  const { times = [], values = [] } = one?.prepared ?? {};
  const forecast = result.series.find(({ subject }) => subject === one?.subject);
  const { origin = 0, times: ahead = [], subject = "" } = forecast ?? {};
  const first = times.filter((time) => time <= origin).slice(-HISTORY_SAMPLES)[0] ?? origin;
  const last = times.find((time) => time >= (ahead.at(-1) ?? origin)) ?? Infinity;
  const nameOf = distinctNames(zipTaxa(result.taxa, result.labels));
  const rows = observed.taxa.flatMap((taxon, order) => {
    const column = result.taxa.indexOf(taxon);
    return [
      ...times
        .map((time, visit) => ({ kind: "Observed", time, value: values[visit]?.[order] }))
        .filter(({ time }) => time >= first && time <= last),
      ...ahead.map((time, step) => ({
        kind: "Forecast",
        time,
        value: forecast?.mean[step]?.[column],
        lower: forecast?.lower[step]?.[column],
        upper: forecast?.upper[step]?.[column],
      })),
    ].map((row) => ({ taxon, name: nameOf(taxon), order, ...row }));
  });
  const time = timeScale([origin, ...rows.map((row) => row.time)]);
  const courses = time.shown(one ? spansOf(one) : []);
  const x = time.x("time");
  const y = (field: string) =>
    ({
      field,
      type: "quantitative",
      title: null,
      scale: { zero: false },
      axis: { tickCount: 5 },
    }) as const;
  const only = (kind: string) => [{ filter: { field: "kind", equal: kind } }];
  const point = { x, y: y("value") };
  const tooltip = [tip("kind", "Kind"), tip("time", "Time", ".5~g"), tip("value", "Value", ".3~g")];
  return {
    title: `Forecasts for ${subject}`,
    about: `Subject ${subject}`,
    caption:
      "The forecast starts from this subject's samples up to the dashed line. About one later " +
      "sample in ten should lie outside its bounds.",
    rows,
    key: [
      { mark: "dot", color: INK, text: "Observed" },
      { mark: "ring", color: TEAL, text: "Forecast" },
      { mark: "band", color: TEAL, text: "90% prediction bounds" },
      { mark: "dash", color: GREY, text: "Where the forecast starts" },
      ...courseKey(courses, "During a course"),
    ],
    spec: (width) =>
      smallMultiples(
        {
          rows,
          xTitle: timeAxis(result.time_unit) + time.note,
          yTitle: abundanceAxis(result.scale),
          ownY: true,
          layers: [
            courseLayer(time, courses),
            {
              transform: only("Forecast"),
              mark: { type: "rule", color: TEAL, opacity: 0.25, strokeWidth: 7 },
              encoding: { x, y: y("lower"), y2: { field: "upper" } },
            },
            {
              data: { values: [{ time: origin }] },
              mark: { type: "rule", color: GREY, strokeDash: [4, 3] },
              encoding: { x },
            },
            { transform: only("Forecast"), mark: { type: "line", color: TEAL }, encoding: point },
            {
              transform: only("Forecast"),
              mark: { type: "point", color: TEAL, fill: "white", size: 40, opacity: 1 },
              encoding: { ...point, tooltip },
            },
            {
              transform: only("Observed"),
              mark: { type: "circle", color: INK, size: 26, opacity: 1 },
              encoding: { ...point, tooltip },
            },
          ],
        },
        width,
      ),
  };
}
