import { quantile } from "d3-array";
import type { Series, SubjectSeries } from "../api/types";
import { joined, number } from "../text/format";
import { isExposed } from "./exposure";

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

export function byExposure(series: Series, names: string[]): Grouping {
  return (subject) => {
    const received = names.filter((name) => isExposed(series, subject, name));
    return received.length > 0 ? `Exposed to ${joined(received)}` : "Not exposed";
  };
}
