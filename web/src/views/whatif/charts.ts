import { scheme } from "vega";
import { sameSpec } from "../../api/specs";
import type { Api } from "../../api/types";
import type { Row } from "../../export/files";
import { CATEGORIES, type Chart, GREY, type KeyEntry, TEAL, tip } from "../../figures/chart";
import { foldAxis } from "../../figures/folds";
import { smallMultiples } from "../../figures/panels";
import { courseKey, courseLayer, INTERVAL_BAR, timeScale } from "../../figures/time";
import { periodsOf } from "../../study/scenario";
import { count, estimate, ratio } from "../../text/format";
import { distinctNames } from "../../text/taxa";
import {
  abundanceAxis,
  confidenceOf,
  LOG_GUIDE,
  LOGARITHMIC,
  moment,
  scaleName,
  sinceAxis,
} from "../../text/words";
import { sweepOf, type WhatIfSpec } from "./scenarios";

type Result = Api["CounterfactualResult"];

export type Band = "mean" | "subjects";

export interface WhatIf {
  spec: WhatIfSpec;
  result: Result;
  band: Band;
}

const MOST_PANELS = 24;

const BANDS = {
  mean: { line: "mean", low: "lower", high: "upper" },
  subjects: { line: "median", low: "q25", high: "q75" },
};

const FOLD_BANDS = {
  mean: { line: "log2_fold_change", low: "log2_lower", high: "log2_upper" },
  subjects: { line: "log2_median", low: "log2_q25", high: "log2_q75" },
} as const;

/** The reference is grey. */
export const scenarioColours = (scenarios: number) =>
  Array.from({ length: scenarios }, (_, index) =>
    index === 0 ? "#4d5b60" : (CATEGORIES[(index - 1) % CATEGORIES.length] ?? TEAL),
  );

function bandSentence({ band, result }: WhatIf, ofResponses = false): string {
  const subjects = count(result.subjects.length, "subject");
  if (band === "subjects" && ofResponses) {
    return (
      `Lines are medians over ${subjects}. Bands estimate where the true responses of the middle half lie, ` +
      "with the noise of sampling taken out, so single samples scatter more widely. " +
      "Where there is no band, the subjects differed no more than that noise would make them."
    );
  }
  return band === "mean"
    ? `Lines are means over ${subjects}, and bands are ${confidenceOf(result)} confidence intervals for the mean.`
    : `Lines are medians over ${subjects}, and bands hold the middle half of the subjects: ` +
        "their spread, not the uncertainty.";
}

const timeOf = ({ times, step }: Result, lag: number) => times?.[lag] ?? (lag + 1) * step;

const hasShift = ({ shift }: Result) =>
  Object.values(shift).some((values) => values.some((value) => value !== 0));

const bandKey = ({ band, result }: WhatIf, color: string): KeyEntry[] => [
  { mark: "line", color, text: band === "mean" ? "Mean" : "Median" },
  {
    mark: "band",
    color,
    text:
      band === "mean"
        ? `${confidenceOf(result)} confidence interval`
        : "Middle half of the subjects",
  },
];

/** The courses to shade: only if all scenarios that have any agree on when, and those end. */
function commonCourses({ scenarios = [] }: Result) {
  const each = scenarios
    .map(({ interventions }) => periodsOf([interventions], Object.keys(interventions)))
    .filter(({ length }) => length > 0);
  const [first = []] = each;
  return each.every((periods) => sameSpec(periods, first))
    ? first.filter(({ to }) => to < Infinity)
    : [];
}

/** The rows of the taxa that get a panel, in the order of the spec. */
function panelRows({ spec, result }: WhatIf, rows: Api["Trajectories"]) {
  const all = new Map(result.trajectories.map((row) => [row.taxon, row]));
  const ids = (spec.taxa ?? [...all.keys()]).slice(0, MOST_PANELS);
  const nameOf = distinctNames(ids.flatMap((id) => all.get(id) ?? []));
  const orders = new Map(ids.map((id, order) => [id, order]));
  return {
    scope: ids.length < all.size ? ` The first ${ids.length} of ${all.size} taxa are shown.` : "",
    rows: rows.flatMap((row) => {
      const order = orders.get(row.taxon);
      return order === undefined
        ? []
        : [{ ...row, time: timeOf(result, row.lag), name: nameOf(row.taxon), order }];
    }),
  };
}

function scenarioColour({ spec }: WhatIf, shown: Set<string>) {
  const { length } = spec.scenarios;
  const viridis = scheme("viridis") as (at: number) => string;
  const colours = sweepOf(spec.scenarios)
    ? spec.scenarios.map((_, index) => viridis((0.85 * index) / (length - 1)))
    : scenarioColours(length);
  const kept = spec.scenarios.flatMap(({ name }, index) =>
    shown.has(name) ? [{ name, colour: colours[index] ?? TEAL }] : [],
  );
  return {
    field: "scenario",
    type: "nominal" as const,
    title: null,
    scale: { domain: kept.map(({ name }) => name), range: kept.map(({ colour }) => colour) },
    legend: { symbolType: "stroke", symbolStrokeWidth: 3, columns: 7 },
  };
}

interface Panels {
  title: string;
  caption: string;
  yTitle: string;
  source: Api["Trajectories"];
  /** Adds each scenario's shift as a dashed line. */
  shifted: boolean;
  folded?: boolean;
}

function timePanels(whatIf: WhatIf, panels: Panels): Chart {
  const { title, caption, yTitle, source, shifted, folded } = panels;
  const { result, spec, band } = whatIf;
  const { scope, rows: plain } = panelRows(whatIf, source);
  const rows = shifted
    ? plain.map((row) => ({ ...row, shift: folded ? 0 : (row.reference ?? 0) }))
    : plain;
  const { line, low, high } = (folded ? FOLD_BANDS : BANDS)[band];
  const folds = FOLD_BANDS[band];
  const axis = folded
    ? foldAxis(rows.flatMap((row) => [row[folds.low], row[folds.line], row[folds.high]]))
    : { tickCount: 4 };
  const time = timeScale([0, ...rows.map((row) => row.time)]);
  const x = time.x("time");
  const courses = commonCourses(result);
  // Differences begin at 0, where the scenarios part.
  const parting =
    shifted && rows.every((row) => row.time > 0) && courses.every(({ from }) => from >= 0);
  const zeros = {
    time: 0,
    start: true,
    extrapolated: false,
    shift: 0,
    [line]: 0,
    [low]: 0,
    [high]: 0,
  };
  const starts = rows.flatMap((row) =>
    parting && row.lag === 0 && row.mean !== null ? { ...row, ...zeros } : [],
  );
  const guessed = rows.some((row) => row.extrapolated && row.mean !== null);
  const y = (field: string) =>
    ({
      field,
      type: "quantitative",
      title: null,
      scale: { zero: false },
      axis,
    }) as const;
  const scenarios = new Set(rows.map((row) => row.scenario));
  const color = scenarioColour(whatIf, scenarios);
  const ends = sweepOf(spec.scenarios) && [spec.scenarios[0]?.name, spec.scenarios.at(-1)?.name];
  const tooltip = [
    tip("scenario", "Scenario"),
    tip("time", "Time"),
    tip("size", `${yTitle}, with its band`),
  ];
  const sizeIn = (row: Row) => {
    const [middle, ...bounds] = [line, low, high].map((field) => {
      const value = typeof row[field] === "number" ? row[field] : null;
      return folded ? ratio(value === null ? null : 2 ** value) : estimate(value);
    });
    return `${folded ? "×" : ""}${middle} (${bounds.join(" to ")})`;
  };
  const broken = rows.every(({ lag }) => lag === 0) || rows.some(({ mean }) => mean === null);
  const bars = {
    transform: [{ filter: "datum.banded" }],
    mark: INTERVAL_BAR,
    encoding: { x, y: y(low), y2: { field: high }, color },
  };
  const reference = {
    mark: { type: "line" as const, strokeDash: [4, 3], strokeWidth: 1 },
    encoding: { x, y: y("shift"), color },
  };
  return {
    title,
    caption: `${caption} ${bandSentence(whatIf, shifted)}${ends ? " Only the ends of the sweep have bands." : ""}${scope}`,
    rows,
    key: [
      ...bandKey(whatIf, GREY),
      ...(guessed
        ? [{ mark: "ring", color: GREY, text: "Beyond what the study shows" } as const]
        : []),
      ...(shifted
        ? [
            {
              mark: "dash",
              color: GREY,
              text: hasShift(result) ? "The typical taxon" : "No difference",
            } as const,
          ]
        : []),
      ...courseKey(courses, "During the course"),
    ],
    spec: (width) =>
      smallMultiples(
        {
          rows: [...starts, ...rows].map((row) => ({
            ...row,
            size: sizeIn(row),
            banded: !ends || ends.includes(row.scenario),
          })),
          xTitle: sinceAxis(result.time_unit) + time.note,
          yTitle,
          ownY: !shifted,
          layers: [
            courseLayer(time, courses),
            {
              transform: [{ filter: "datum.banded" }],
              mark: { type: "area", opacity: 0.15 },
              encoding: { x, y: y(low), y2: { field: high }, color },
            },
            ...(broken ? [bars] : []),
            ...(shifted ? [reference] : []),
            { mark: { type: "line", strokeWidth: 2 }, encoding: { x, y: y(line), color } },
            {
              transform: [{ filter: "!datum.start" }],
              mark: { type: "circle", size: 34, opacity: 1 },
              encoding: { x, y: y(line), color, tooltip },
            },
            {
              transform: [{ filter: "datum.extrapolated" }],
              mark: { type: "circle", size: 14, opacity: 1, color: "white" },
              encoding: { x, y: y(line), tooltip },
            },
          ],
        },
        width,
      ),
  };
}

export const trajectoriesChart = (whatIf: WhatIf) =>
  timePanels(whatIf, {
    title: "Forecast trajectories",
    caption: "Each taxon under each scenario, on its own axis.",
    yTitle: abundanceAxis(whatIf.result.scale),
    source: whatIf.result.trajectories,
    shifted: false,
  });

/** Fold changes for the taxa that have them, and the model's scale for the rest. */
export function differenceCharts(whatIf: WhatIf): Chart[] {
  const { result, spec } = whatIf;
  const first = spec.scenarios[0]?.name;
  const pairs = new Map(result.differences.map((row) => [row.scenario, row.against ?? first]));
  const compared = [...pairs.values()].every((against) => against === first)
    ? `Each scenario against “${first}”.`
    : `${[...pairs].map(([name, against]) => `“${name}” against “${against}”`).join("; ")}.`;
  const rare = new Set(
    result.differences.flatMap((row) =>
      row.mean !== null && row.log2_fold_change == null ? row.taxon : [],
    ),
  );
  const common = result.differences.filter(({ taxon }) => !rare.has(taxon));
  const logarithmic = LOGARITHMIC.includes(result.scale);
  const absent = logarithmic && result.differences.some((row) => "log2_fold_change" in row);
  return [
    timePanels(whatIf, {
      title: "Fold changes between scenarios",
      caption: compared + (hasShift(result) ? " They are net of the typical taxon's change." : ""),
      yTitle: "Fold change",
      source: common,
      shifted: true,
      folded: true,
    }),
    timePanels(whatIf, {
      title: "Differences between scenarios",
      caption:
        compared +
        (absent
          ? " These taxa are mostly absent before or at their peak, so they have no fold change."
          : "") +
        (logarithmic ? ` ${LOG_GUIDE}` : ""),
      yTitle: `Difference (${scaleName(result.scale)})`,
      source: result.differences.filter(({ taxon }) => rare.has(taxon)),
      shifted: true,
    }),
  ];
}

/** For a sweep: the forecast at the last time against the dose. */
export function doseChart(whatIf: WhatIf): Chart | null {
  const { result, spec, band } = whatIf;
  const sweep = sweepOf(spec.scenarios);
  if (!sweep) return null;
  const last = result.trajectories.at(-1)?.lag ?? 0;
  const doses = new Map(spec.scenarios.map(({ name }, index) => [name, sweep.doses[index]]));
  const ending = result.trajectories.filter(({ lag }) => lag === last);
  const { scope, rows: plain } = panelRows(whatIf, ending);
  const rows = plain.map((row) => ({ ...row, dose: doses.get(row.scenario) }));
  const { line, low, high } = BANDS[band];
  const free = { type: "quantitative", scale: { zero: false }, axis: { tickCount: 4 } } as const;
  const x = { ...free, field: "dose", title: null };
  const y = (field: string) => ({ ...free, field, title: null });
  return {
    title: `Forecast against ${sweep.intervention}`,
    caption:
      `At ${moment(timeOf(result, last), result.time_unit)}, by the value of ${sweep.intervention}. ${bandSentence(whatIf)} ` +
      `A straight line is no evidence of one: the response curves assume it.${scope}`,
    rows,
    key: bandKey(whatIf, TEAL),
    spec: (width) =>
      smallMultiples(
        {
          rows,
          xTitle: sweep.intervention,
          yTitle: abundanceAxis(result.scale),
          ownY: true,
          layers: [
            {
              mark: { type: "area", color: TEAL, opacity: 0.16 },
              encoding: { x, y: y(low), y2: { field: high } },
            },
            {
              mark: { type: "line", color: TEAL, point: { color: TEAL } },
              encoding: { x, y: y(line) },
            },
          ],
        },
        width,
      ),
  };
}
