// The layout of a study, arranged from its timeline: arms, groups, visits and sites.
import { extent, group, median } from "d3-array";
import type { Series, SubjectSeries } from "../api/types";
import { count, joined, number } from "../text/format";
import { moment, unitName } from "../text/words";
import type { Study } from "./context";
import { isDosed, naturalOrder } from "./exposure";
import { armName } from "./grouping";

const SPELT_ARMS = 12;
const SPELT_VISITS = 12;
const MOST_TIMINGS = 3;

export interface Arm {
  name: string;
  subjects: SubjectSeries[];
}

/** Such as "from day 0 to 4", if all that the subject got was one course. */
function courseInWords({ exposure }: SubjectSeries, unit: string | null): string {
  const [course, ...others] = Object.values(exposure).flatMap((list) => list ?? []);
  if (!course || others.length > 0) return "";
  const { from, to } = course;
  if (from === null) return to === null ? " throughout" : ` until ${moment(to, unit)}`;
  if (to === from) return ` once, at ${moment(from, unit)}`;
  return ` from ${moment(from, unit)} ${to === null ? "on" : `to ${number(to)}`}`;
}

/** Those that got something come first. Where an arm got its course at a few set times, as in a
 * crossover, each of those is an arm. */
export function armsOf({ series, time_unit: unit }: Series): Arm[] {
  const plain = (name: string) => Number(armName(name) !== name);
  return [...group(series, (one) => one.group)]
    .sort(([a], [b]) => plain(a) - plain(b) || naturalOrder(a, b))
    .flatMap(([name, subjects]) => {
      const timed = [...group(subjects, (one) => courseInWords(one, unit))];
      const few = timed.length <= MOST_TIMINGS && timed.every(([, { length }]) => length > 1);
      return (few ? timed : [[timed.length > 1 ? " at various times" : "", subjects] as const])
        .map(([when, own]) => ({ name: armName(name) + when, subjects: own }))
        .sort((a, b) => naturalOrder(a.name, b.name));
    });
}

const inCourses = ({ timeline }: Study) =>
  timeline.interventions.some((name) => isDosed(timeline, name));

/** With sites, a subject has a series for each. */
const sized = ({ dataset: { site } }: Study, n: number) =>
  site && site.kept === null ? count(n, "series", "series") : count(n, "subject");

export function armsInWords(study: Study): string {
  const { timeline } = study;
  const read = timeline.interventions.filter((name) => !isDosed(timeline, name));
  const readings =
    read.length > 0
      ? `${joined(read)} ${read.length > 1 ? "are" : "is"} read with each sample.`
      : "";
  if (!inCourses(study)) return `There are no arms. ${readings}`;
  const arms = armsOf(timeline);
  const [only] = arms;
  const listed = arms
    .slice(0, SPELT_ARMS)
    .map(({ name, subjects }) => `${name} (${sized(study, subjects.length)})`);
  const more = arms.length > SPELT_ARMS ? `; and ${arms.length - SPELT_ARMS} more` : "";
  return only && arms.length === 1
    ? `One arm: ${listed.join()}. ${readings}`
    : `${arms.length} arms: ${listed.join("; ")}${more}. ${readings}`;
}

function rangeInWords(values: number[]): string {
  const [least, most] = extent(values);
  return least === most ? number(least) : `${number(least)} to ${number(most)}`;
}

export function groupsInWords(study: Study): string {
  const { group: column, suspected_group: suspect } = study.dataset;
  if (column === null) {
    return suspect === null
      ? "Nobody: each subject counts as independent of the others."
      : `Not settled. The column ${suspect} seems to say which subjects live together.`;
  }
  const placed = study.timeline.series.filter(({ covariates }) => covariates[column] != null);
  const groups = [...group(placed, ({ covariates }) => covariates[column]).values()];
  const arms = armsOf(study.timeline);
  const armOf = new Map(arms.flatMap((arm) => arm.subjects.map((one) => [one, arm])));
  const mixed = groups.filter((members) => new Set(members.map((one) => armOf.get(one))).size > 1);
  const sizes = `${count(groups.length, "group")} of ${rangeInWords(groups.map(({ length }) => length))}, by ${column}.`;
  if (!inCourses(study) || arms.length === 1) {
    return `${sizes} The members of one do not count as independent.`;
  }
  return mixed.length === 0
    ? `${sizes} All members of a group are in one arm, so the groups are compared, not the subjects.`
    : `${sizes} ${mixed.length === groups.length ? "Each holds" : `${mixed.length} of them hold`} several arms, as blocks or pairs do.`;
}

export const lotInWords = ({ dataset }: Study) =>
  dataset.randomised
    ? "Yes. Arms may then be compared even where they have no baseline."
    : "No, or not known. A cause is then claimed only from changes since a baseline.";

export function visitsInWords({ dataset, timeline: { series } }: Study): string {
  const { unit, min, max } = dataset.time;
  const days = [...new Set(series.flatMap(({ times }) => times))].sort((a, b) => a - b);
  const counts = series.map(({ times }) => new Set(times).size);
  const when =
    days.length <= SPELT_VISITS
      ? `Samples are from ${unit ? unitName(unit) : "times"} ${joined(days.map(number))}.`
      : `Samples are from ${number(days.length)} different times, from ${moment(min, unit)} to ${number(max)}.`;
  if (counts.every((n) => n === 1)) return `${when} No subject was sampled twice.`;
  const usual = counts.some((n) => n !== counts[0]) ? `, typically ${number(median(counts))}` : "";
  return `${when} A subject has ${rangeInWords(counts)} visits${usual}.`;
}

export function sitesInWords({ dataset: { site } }: Study): string {
  if (!site) return "One: no column tells sites or kinds of sample apart.";
  return site.kept === null
    ? `Several, by ${site.column}. Each of a subject's is a series of its own.`
    : `Only the samples whose ${site.column} is ${site.kept} were kept.`;
}
