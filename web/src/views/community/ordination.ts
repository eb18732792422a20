// Where the samples lie among each other, and how far the two sides lie apart at each visit.
import { extent, range } from "d3-array";
import { scheme } from "vega";
import type { ReportTable } from "../../export/report";
import { CATEGORIES, type Chart, fitted, GREY, tip } from "../../figures/chart";
import { clockOf } from "../../figures/clock";
import { smallMultiples } from "../../figures/panels";
import { armName, groupColour } from "../../study/grouping";
import { capitalised, MISSING, number, percent, pValue } from "../../text/format";
import { timeAxis } from "../../text/words";
import type { Sides } from "../select/sides";
import { type Community, distanceName, hasStart, timeOf } from "./types";

export type Colouring = "arm" | "time";
type Separation = NonNullable<Community["separation"]>[number];

const MOST_PATHS = 600;
const MOST_TIME_COLOURS = 10;
const MOST_VISITS = 12;

const axisTitle = ({ ordination }: Community, index: number) =>
  `PCo ${index + 1} (${percent(ordination.explained[index])})`;

const aboutAxes = (result: Community) =>
  `Principal coordinates of ${distanceName(result)} distances: samples that lie close are ` +
  "alike. In brackets is the share of the variation that an axis holds.";

export const colouringsOf = ({ samples }: Community): [Colouring, ...Colouring[]] =>
  new Set(samples.map(({ arm }) => arm)).size > 1 ? ["arm", "time"] : ["time"];

export function ordinationChart(result: Community, colouring: Colouring): Chart {
  const clock = clockOf(result);
  const rows = result.samples.map((one) => ({
    sample: one.sample,
    subject: one.subject,
    group: armName(one.arm),
    time: timeOf(clock, one),
    before: (one.since_start ?? 1) <= 0,
    axis1: one.axes[0],
    axis2: one.axes[1],
  }));
  const axis = (index: number) =>
    ({
      field: `axis${index + 1}`,
      type: "quantitative",
      title: axisTitle(result, index),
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
    title: hasStart(result) ? clock.axis : timeAxis(result.time_unit),
    scale: { range: range(steps).map((at) => plasma((0.9 * at) / Math.max(1, steps - 1))) },
  };
  const color = colouring === "arm" ? groupColour(rows) : byTime;
  const tooltip = [tip("sample", "Sample"), tip("subject", "Subject"), tip("time", "Time", ".5~g")];
  const size = rows.length > 300 ? 28 : 56;
  const paths =
    rows.length <= MOST_PATHS && new Set(rows.map(({ subject }) => subject)).size < rows.length;
  const baselines = [{ filter: "datum.before" }];
  return {
    title: "Ordination of all samples",
    caption: aboutAxes(result),
    rows,
    key: [
      ...(hasStart(result)
        ? ([
            { mark: "ring", color: GREY, text: "Before the start" },
            { mark: "dot", color: GREY, text: "After it" },
          ] as const)
        : []),
      ...(paths ? [{ mark: "line", color: GREY, text: "A subject's path" } as const] : []),
    ],
    spec: (width) => ({
      ...fitted(Math.min(width, 720), 400),
      data: { values: rows },
      layer: [
        {
          data: { values: paths ? rows : [] },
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

const visitName = ({ clock }: Sides, { time, baseline }: Separation) =>
  capitalised(clock.name(clock.at(time))) + (baseline && clock.shared ? ", before" : "");

const r2Text = (r2: number | null) => (r2 === null ? MISSING : r2.toPrecision(2));

const otherSide = ({ controlName }: Sides, { against }: Separation) =>
  against === "baseline" ? "their baselines" : controlName;

/** A panel for each visit, with the samples that its test compared. Older results do not say. */
export function visitsChart(result: Community, sides: Sides): Chart | undefined {
  const tested = (result.separation ?? []).flatMap((visit, at) => {
    const compared = result.sides?.[at];
    return compared && visit.p !== null ? { visit, compared } : [];
  });
  if (tested.length === 0) return undefined;
  const gap = Math.max(1, (tested.length - 1) / (MOST_VISITS - 1));
  const shown = range(Math.min(tested.length, MOST_VISITS)).flatMap(
    (place) => tested[Math.round(place * gap)] ?? [],
  );
  const samples = new Map(result.samples.map((one) => [one.sample, one]));
  const rows = shown.flatMap(({ visit, compared }, order) =>
    (["control", "treated"] as const).flatMap((side) =>
      compared[side].map((sample) => ({
        name: `${visitName(sides, visit)}\nR² = ${r2Text(visit.r2)}, p = ${pValue(visit.p)}`,
        order,
        side: side === "treated" ? sides.treatedName : otherSide(sides, visit),
        sample,
        subject: samples.get(sample)?.subject,
        axis1: samples.get(sample)?.axes[0],
        axis2: samples.get(sample)?.axes[1],
      })),
    ),
  );
  const axis = (index: number) => {
    const [low = 0, high = 0] = extent(result.samples, ({ axes }) => axes[index]);
    return {
      field: `axis${index + 1}`,
      type: "quantitative" as const,
      title: null,
      scale: { domain: [low, high], nice: false, zero: false, padding: 8 },
      axis: { tickCount: 4, grid: false },
    };
  };
  const treated = sides.treatedName;
  const others = [...new Set(rows.map(({ side }) => side))].filter((side) => side !== treated);
  const [blue = GREY, orange = GREY] = CATEGORIES;
  const color = {
    field: "side",
    type: "nominal" as const,
    title: null,
    scale: { domain: [treated, ...others], range: [blue, sides.named ? orange : GREY, GREY] },
  };
  const tooltip = [tip("sample", "Sample"), tip("subject", "Subject")];
  const size = rows.length / shown.length > 100 ? 20 : 40;
  return {
    title: "Ordination by visit",
    caption:
      `${aboutAxes(result)} R² is the share that lies between the two sides, over all axes.` +
      (shown.length < tested.length
        ? ` These are ${shown.length} of ${tested.length} visits, evenly spaced.`
        : ""),
    rows: rows.map((row) => ({ ...row, name: row.name.replace("\n", ": ") })),
    spec: (width) =>
      smallMultiples(
        {
          rows,
          xTitle: axisTitle(result, 0),
          yTitle: axisTitle(result, 1),
          height: shown.length > 3 ? 190 : 280,
          layers: [
            {
              mark: { type: "circle", size, opacity: 0.75 },
              encoding: { x: axis(0), y: axis(1), color, tooltip },
            },
          ],
        },
        width,
      ),
  };
}

export function separationTable(result: Community, sides: Sides): ReportTable {
  const visits = (result.separation ?? []).filter(({ p }) => p !== null);
  const has = (test: (visit: Separation) => boolean) => visits.some(test);
  const floored = ({ p, least_p }: Separation) => p !== null && p <= (least_p ?? 0) * 1.000001;
  const rows = visits.map((visit) => ({
    Visit: visitName(sides, visit),
    Samples: `${number(visit.num_treated)} against ${number(visit.num_controls)}${visit.against === "baseline" ? " baselines" : ""}`,
    "R²": r2Text(visit.r2),
    p: pValue(visit.p) + (floored(visit) ? "*" : ""),
    q: pValue(visit.q),
    ...(has(({ adjusted_p }) => adjusted_p !== null) && {
      "p, adjusted": pValue(visit.adjusted_p),
    }),
    "p for spread": pValue(visit.dispersion_p),
  }));
  const note =
    `PERMANOVA on ${distanceName(result)} distances, ${sides.treatedName} against ` +
    `${visits[0] ? otherSide(sides, visits.at(-1) ?? visits[0]) : sides.controlName}. It describes the samples and shows no cause. q allows ` +
    "for the number of visits. A small p for spread means that one side is more scattered." +
    (has(floored) ? " *\u00a0No p could be smaller with these permutations." : "");
  return { title: "Separation by visit", note, rows };
}
