import { quantile } from "d3-array";
import type { Series, SubjectSeries } from "../api/types";
import { CATEGORIES, GREY, TEAL } from "../figures/chart";
import { number } from "../text/format";
import { naturalOrder, spansOf } from "./exposure";

export type Grouping = (subject: SubjectSeries) => string;

/** A numeric covariate with more values than this is split at its median. */
const MOST_LEVELS = 5;

export function byCovariate(series: Series, name: string): Grouping {
  const numbers = series.series
    .map((subject) => subject.covariates[name])
    .filter((value) => typeof value === "number");
  const median = new Set(numbers).size > MOST_LEVELS ? quantile(numbers, 0.5) : undefined;
  return ({ covariates }) => {
    const value = covariates[name];
    if (value == null) return `${name} missing`;
    if (median === undefined || typeof value === "string") return `${name}: ${value}`;
    return `${name} ${value > median ? ">" : "≤"} ${number(median)}`;
  };
}

const UNEXPOSED = "Not exposed";
const UNKNOWN = "Exposure unknown";

/** The server calls the arm of the controls "none". */
export const armName = (arm: string) => (arm === "none" ? UNEXPOSED : arm);

/** By what a subject got, in the order that it came. Without courses, a few subjects go singly. */
export function byArm({ series }: Series): Grouping {
  if (Object.keys(series[0]?.exposure ?? {}).length === 0) {
    return ({ subject }) => (series.length <= CATEGORIES.length ? subject : "All subjects");
  }
  const doses = new Map<string, Set<number>>();
  for (const { intervention, dose } of series.flatMap(spansOf)) {
    doses.set(intervention, (doses.get(intervention) ?? new Set<number>()).add(dose));
  }
  return (subject) => {
    const received = spansOf(subject).map(({ intervention, dose }) => {
      const levels = doses.get(intervention)?.size ?? 1;
      return levels > 1 && levels <= MOST_LEVELS
        ? `${intervention} at ${number(dose)}`
        : intervention;
    });
    if (received.length > 0) return [...new Set(received)].join(", then ");
    return Object.values(subject.exposure).includes(null) ? UNKNOWN : UNEXPOSED;
  };
}

/** The colour channel for rows with a `group`. Controls are grey in every figure. */
export function groupColour(rows: { group: string }[]) {
  const greys: Record<string, string> = { [UNEXPOSED]: GREY, [UNKNOWN]: "#c3cccf" };
  const all = [...new Set(rows.map(({ group }) => group))].sort(naturalOrder);
  const plain = all.filter((group) => Object.hasOwn(greys, group));
  const arms = all.filter((group) => !plain.includes(group));
  return {
    field: "group",
    type: "nominal" as const,
    title: null,
    scale: {
      domain: [...arms, ...plain],
      range: [
        ...arms.map((_, index) => CATEGORIES[index % CATEGORIES.length] ?? TEAL),
        ...plain.map((group) => greys[group] ?? GREY),
      ],
    },
    legend: all.length > 1 ? { symbolType: "circle", columns: 5 } : null,
  };
}
