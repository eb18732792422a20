import { extent } from "d3-array";
import { type Chart, fitted, INK, tip } from "../../figures/chart";
import { armsChart, valuesChart } from "../../figures/outcomes";
import type { Study } from "../../study/context";
import { armName, groupColour } from "../../study/grouping";
import { joined, pValue, signed } from "../../text/format";
import { confidenceOf, scaleName, timeAxis } from "../../text/words";
import { changeChart, otherCourses, sidesIn } from "../outcomes";
import type { Host, Measurement } from "./types";

const WAYS = {
  within_subjects:
    "Each dot is a visit, set against its subject's own level and against what arm and visit explain.",
  between_samples: "Each dot is a subject's sample, set against what arm and visit explain.",
  between_subjects:
    "Each dot is a subject, with the mean of its samples since the start, set against what its arm explains.",
};

export const withUnit = ({ label, unit, scale }: Measurement) =>
  scale === "as_given" ? label : `${label} (${unit})`;

const valueHeading = (one: Measurement) => (one.scale === "share" ? withUnit(one) : one.label);

/** From results that are each narrowed to one measurement. */
export function measurementsChart(study: Study, results: Host[], total: number): Chart | undefined {
  const [first] = results;
  if (!first) return undefined;
  const sides = sidesIn(study, first);
  const { clock, courses } = sides;
  const panels = results.flatMap(({ outcomes: [one], series = [] }, order) =>
    one ? { one, series, panel: { name: valueHeading(one), order } } : [],
  );
  const values = panels.flatMap(({ series, panel }) =>
    series.map(({ subject, arm, time, since_start, value }) => ({
      ...panel,
      subject,
      group: armName(arm),
      time: clock.shared ? time : (since_start ?? time),
      value,
    })),
  );
  // Among many zeros, medians show no course.
  const byMean = ({ scale, medians }: Measurement) =>
    !first.once &&
    (scale === "share" || medians.some(({ median, mean }) => median === 0 && mean > 0));
  const usual = panels.flatMap(({ one, panel }) =>
    one.medians.map(({ arm, time, median, mean }) => ({
      ...panel,
      group: armName(arm),
      time: clock.at(time),
      value: byMean(one) ? mean : median,
    })),
  );
  const means = panels.flatMap(({ one }) => (byMean(one) ? one.label : []));
  const series = panels.flatMap((panel) => panel.series);
  const frame = {
    title: first.once ? "Measurements by arm" : "Measurements over time",
    caption:
      "The values as they were given, with no model or adjustment." +
      (means.length > 0
        ? ` For ${joined(means)}, with many zeros, the thick line is the mean.`
        : "") +
      (results.length < total ? ` These are the ${results.length} surest of ${total}.` : ""),
    xTitle: series.some(({ since_start }) => since_start !== null)
      ? clock.axis
      : timeAxis(first.time_unit),
    courses,
  };
  return first.once
    ? armsChart(frame, values, usual)
    : valuesChart(frame, values, usual, otherCourses(study, sides, series));
}

export function hostChangeChart(
  study: Study,
  result: Host,
  shown: Measurement[],
  ofHosts: boolean,
) {
  const tested = shown.filter(({ p }) => p !== null);
  if (result.once || tested.length === 0) return undefined;
  const compared = { sides: sidesIn(study, result), ofHosts, result };
  return changeChart("Estimated difference in the measurements", compared, tested, withUnit);
}

/** From a result that is narrowed to one pair. */
export function pairChart(result: Host): Chart | undefined {
  const { outcomes, associations, points = [], slope } = result;
  const [[one], [pair]] = [outcomes, associations];
  if (!one?.related || !pair) return undefined;
  // A field named `taxon` would pass for an id.
  const rows = points.map(({ subject, arm, time, taxon, measurement }) => ({
    subject,
    group: armName(arm),
    time,
    abundance: taxon,
    value: measurement,
  }));
  const line = extent(rows, ({ abundance }) => abundance).map((abundance = 0) => ({
    abundance,
    value: (slope ?? 0) * abundance,
  }));
  const axis = (field: string, title: string) =>
    ({
      field,
      type: "quantitative",
      title,
      scale: { zero: false, nice: false, padding: 12 },
      axis: { tickCount: 6 },
    }) as const;
  const place = {
    x: axis("abundance", `Abundance, adjusted (${scaleName(result.scale ?? "none")})`),
    y: axis("value", `${withUnit(one)}, adjusted`),
  };
  const title = `${one.label} against ${pair.label}`;
  return {
    title,
    about: title,
    caption:
      `${WAYS[one.related.way]} The correlation is ${signed(pair.effect)} (${confidenceOf(result)} CI ` +
      `${signed(pair.lower)} to ${signed(pair.upper)}; p = ${pValue(pair.p)}, q = ${pValue(pair.q)}). Extreme values were drawn in. It shows no cause.`,
    rows,
    key: [{ mark: "line", color: INK, text: "The fitted line" }],
    spec: (width) => ({
      ...fitted(Math.min(width, 720), 340),
      layer: [
        {
          data: { values: rows },
          mark: { type: "circle", size: 46, opacity: 0.75 },
          encoding: {
            ...place,
            color: groupColour(rows),
            tooltip: [tip("subject", "Subject"), tip("group", "Arm")],
          },
        },
        {
          data: { values: line },
          mark: { type: "line", color: INK, strokeWidth: 1.5 },
          encoding: place,
        },
      ],
    }),
  };
}
