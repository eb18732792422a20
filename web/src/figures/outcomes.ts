// Outcomes with units of their own, such as richness or a blood value: a panel for each.
import type { Span } from "../study/exposure";
import { groupColour } from "../study/grouping";
import { sampleKey } from "./abundance";
import { type Chart, GREY, INK, type KeyEntry, TEAL, tip, UP } from "./chart";
import { smallMultiples } from "./panels";
import {
  courseKey,
  courseLayer,
  INTERVAL_BAR,
  otherCourseKey,
  otherCourseLayer,
  type Period,
  timeScale,
} from "./time";

const MOST_DOTS = 1500;
const HEIGHT = 170;

type Panel = { name: string; order: number };
export type Usual = Panel & { group: string; time: number; value: number };
export type Value = Usual & { subject: string; sample?: string };

type Known = number | null | undefined;
export type Estimate = Panel & { time: number } & Record<
    "effect" | "lower" | "upper" | "p" | "observed" | "alternative",
    Known
  >;

interface Frame extends Pick<Chart, "title" | "caption"> {
  xTitle: string;
  courses: Period[];
}

const freeY = (field: string) =>
  ({
    field,
    type: "quantitative",
    title: null,
    scale: { zero: false },
    axis: { tickCount: 5, format: ",.4~r" },
  }) as const;

const VALUE_TIPS = [
  tip("subject", "Subject"),
  tip("group", "Arm"),
  tip("time", "Time", ".5~g"),
  tip("value", "Value", ",.4~r"),
];

const IS_VALUE = [{ filter: "isValid(datum.subject)" }];
const IS_USUAL = [{ filter: "!isValid(datum.subject)" }];

/** Each subject's values, and the usual one of each arm. */
export function valuesChart(frame: Frame, rows: Value[], usual: Usual[], others: Span[]): Chart {
  const { title, caption, xTitle, courses } = frame;
  const time = timeScale(rows.map((row) => row.time));
  const encoding = { x: time.x("time"), y: freeY("value"), color: groupColour(rows) };
  const subjects = new Set(rows.map(({ subject }) => subject)).size;
  const faint = Math.max(0.1, Math.min(0.4, 6 / subjects));
  const tooltip = [...(rows[0]?.sample ? [tip("sample", "Sample")] : []), ...VALUE_TIPS];
  const dots = {
    transform: IS_VALUE,
    mark: { type: "circle" as const, size: 18, opacity: faint + 0.2 },
    encoding: { ...encoding, tooltip },
  };
  const dotted = rows.filter(({ order }) => order === rows[0]?.order).length <= MOST_DOTS;
  return {
    title,
    caption,
    rows,
    key: [
      ...sampleKey(usual),
      ...courseKey(courses, "During the course"),
      ...otherCourseKey(others),
    ],
    spec: (width) =>
      smallMultiples(
        {
          rows: [...rows, ...usual],
          xTitle: xTitle + time.note,
          ownY: true,
          height: HEIGHT,
          layers: [
            courseLayer(time, courses),
            otherCourseLayer(time, others),
            {
              transform: IS_VALUE,
              mark: { type: "line", strokeWidth: 0.8, opacity: faint },
              encoding: { ...encoding, detail: { field: "subject" } },
            },
            ...(dotted ? [dots] : []),
            {
              transform: IS_USUAL,
              mark: { type: "line", strokeWidth: 6, stroke: "white" },
              encoding: { x: encoding.x, y: encoding.y, detail: { field: "group" } },
            },
            { transform: IS_USUAL, mark: { type: "line", strokeWidth: 3 }, encoding },
          ],
        },
        width,
      ),
  };
}

/** For values without a time: a row of dots for each arm. */
export function armsChart(frame: Frame, values: Value[], usual: Usual[]): Chart {
  const color = { ...groupColour(values), legend: null };
  const arms = color.scale.domain;
  // Equal values must not hide each other.
  const rows = values.map((row, at) => ({ ...row, offset: ((at * 0.618) % 1) - 0.5 }));
  const encoding = {
    x: { ...freeY("value"), scale: { zero: false, nice: false, padding: 12 } },
    y: { field: "group", type: "nominal", title: null, sort: arms, axis: { ticks: false } },
  } as const;
  return {
    title: frame.title,
    caption: frame.caption,
    rows: values,
    key: [
      { mark: "dot", color: GREY, text: "A subject" },
      { mark: "bar", color: INK, text: "The arm's median" },
    ],
    spec: (width) =>
      smallMultiples(
        {
          rows: [...rows, ...usual],
          xTitle: "",
          ownX: true,
          height: 36 * arms.length,
          narrowest: 320,
          layers: [
            {
              transform: IS_VALUE,
              mark: {
                type: "circle",
                size: 40,
                opacity: 0.7,
                yOffset: { expr: "20 * datum.offset" },
              },
              encoding: {
                ...encoding,
                color,
                tooltip: VALUE_TIPS.filter(({ field }) => field !== "time"),
              },
            },
            {
              transform: IS_USUAL,
              mark: { type: "tick", color: INK, thickness: 2, size: 26 },
              encoding,
            },
          ],
        },
        width - 100,
      ),
  };
}

interface Estimates {
  rows: Estimate[];
  start: number;
  confidence: string;
  /** What the rows' `alternative` is, such as "unadjusted". */
  other: string | undefined;
}

export function estimatesChart(frame: Frame, { rows, start, confidence, other }: Estimates): Chart {
  const { title, caption, xTitle, courses } = frame;
  const time = timeScale([start, ...rows.map((row) => row.time)]);
  const x = time.x("time");
  const y = (field: string) => ({ ...freeY(field), scale: { zero: true } });
  const tooltip = [
    tip("time", "Time", ".5~g"),
    tip("effect", "Estimate", "+.3~g"),
    tip("p", "p", ".2~g"),
  ];
  const key: (KeyEntry | false)[] = [
    { mark: "dot", color: TEAL, text: "Estimate" },
    { mark: "band", color: TEAL, text: `${confidence} confidence interval` },
    { mark: "diamond", color: INK, text: "Plain change in the samples" },
    other !== undefined && { mark: "dash", color: UP, text: `Estimate, ${other}` },
  ];
  return {
    title,
    caption,
    rows,
    key: [...key.filter((entry) => entry !== false), ...courseKey(courses, "During the course")],
    spec: (width) =>
      smallMultiples(
        {
          rows,
          xTitle: xTitle + time.note,
          ownY: true,
          height: HEIGHT,
          layers: [
            courseLayer(time, courses),
            {
              data: { values: [{}] },
              mark: { type: "rule", color: GREY },
              encoding: { y: { datum: 0 } },
            },
            // Without a least range, a measure that never varies would show its rounding errors.
            {
              data: { values: [{ least: -0.01 }, { least: 0.01 }] },
              mark: { type: "tick", opacity: 0 },
              encoding: { y: y("least") },
            },
            {
              mark: { ...INTERVAL_BAR, color: TEAL },
              encoding: { x, y: y("lower"), y2: { field: "upper" } },
            },
            {
              mark: { type: "line", color: UP, strokeDash: [4, 3] },
              encoding: { x, y: y("alternative") },
            },
            { mark: { type: "line", color: TEAL }, encoding: { x, y: y("effect") } },
            {
              mark: { type: "point", shape: "diamond", color: INK, size: 130, strokeWidth: 1 },
              encoding: { x, y: y("observed") },
            },
            {
              mark: { type: "circle", color: TEAL, size: 40, opacity: 1 },
              encoding: { x, y: y("effect"), tooltip },
            },
          ],
        },
        width,
      ),
  };
}
