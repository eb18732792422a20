import { group } from "d3-array";
import { sameSpec } from "../../api/specs";
import type { Api, Scenario, SpecOf } from "../../api/types";
import type { Study } from "../../study/context";
import { inRealTime, scenarioInWords, stepOf } from "../../study/scenario";
import { count, joined, number } from "../../text/format";
import { timesInWords } from "../../text/words";

export type WhatIfSpec = SpecOf<"counterfactual">;
export type Named = WhatIfSpec["scenarios"][number];

export interface Sweep {
  intervention: string;
  doses: number[];
  /** The other interventions, which are the same at every dose. */
  others: Scenario;
}

export const without = (scenario: Scenario, name: string): Scenario =>
  Object.fromEntries(Object.entries(scenario).filter(([other]) => other !== name));

/** Three or more scenarios that differ only in the value of one intervention are a sweep. */
export function sweepOf(scenarios: Named[]): Sweep | null {
  const first = scenarios[0]?.interventions ?? {};
  const sweeps = Object.keys(scenarios.length < 3 ? {} : first).map((intervention) => {
    const others = without(first, intervention);
    const doses = scenarios.flatMap(({ interventions = {}, covariates = {}, against }) => {
      const dose = interventions[intervention];
      const plain =
        sameSpec(without(interventions, intervention), others) &&
        Object.keys(covariates).length === 0 &&
        (against === undefined || against === scenarios[0]?.name);
      return plain && typeof dose === "number" ? [dose] : [];
    });
    return { intervention, doses, others };
  });
  return sweeps.find(({ doses }) => new Set(doses).size === scenarios.length) ?? null;
}

export interface Range {
  name: string;
  from: number;
  to: number;
  levels: number;
}

export function sweepScenarios({ name, from, to, levels }: Range, others: Scenario): Named[] {
  return Array.from({ length: levels }, (_, level) => {
    const dose = Number((from + ((to - from) * level) / (levels - 1)).toPrecision(5));
    return { name: `${name} = ${dose}`, interventions: { ...others, [name]: dose } };
  });
}

const SPELT_OUT = 4;

/** A spec's scenarios in real time. A sweep's doses are held, so they need no times. */
export function scenariosOf(study: Study, spec: WhatIfSpec): Named[] {
  if (sweepOf(spec.scenarios)) return spec.scenarios;
  const step = stepOf(study, typeof spec.fit === "string" ? {} : spec.fit.prepare);
  return spec.scenarios.map((one) => ({
    ...one,
    interventions: inRealTime(one.interventions ?? {}, spec, step),
  }));
}

export function whatIfInWords(study: Study, scenarios: Named[]): string {
  const sweep = sweepOf(scenarios);
  if (sweep) {
    const { intervention, doses, others } = sweep;
    const beside =
      Object.keys(others).length > 0 ? `, each with ${scenarioInWords(study, others)}` : "";
    return `With ${intervention} at ${joined(doses.map(number))}${beside}.`;
  }
  const spelt =
    scenarios.length > SPELT_OUT
      ? [scenarios[0], scenarios.at(-1)].filter((one) => one !== undefined)
      : scenarios;
  const phrases = spelt.map(({ name, interventions = {}, covariates = {} }) => {
    const hosts = Object.entries(covariates).map(([key, value]) => `, with ${key} = ${value}`);
    return `“${name}” is ${scenarioInWords(study, interventions)}${hosts.join("")}`;
  });
  return spelt === scenarios
    ? `${phrases.join("; ")}.`
    : `${count(scenarios.length, "scenario")}: ${phrases.join("; … ")}.`;
}

/** Names the scenarios, and their times, that have no estimate or go beyond the study. */
export function limitsInWords(result: Api["CounterfactualResult"]): string[] {
  const { trajectories, differences, times = [], time_unit: unit } = result;
  const say = (lead: string, rows: Api["Trajectories"]) => {
    const parts = [...group(rows, ({ scenario }) => scenario)].map(([name, own]) => {
      const at = [...new Set(own.flatMap(({ lag }) => times[lag] ?? []))].sort((a, b) => a - b);
      return `“${name}”${at.length < times.length ? ` at ${timesInWords(at, unit)}` : ""}`;
    });
    return parts.length > 0 ? [`${lead}: ${parts.join("; ")}.`] : [];
  };
  return [
    ...say(
      "No estimate",
      differences.filter(({ mean }) => mean === null),
    ),
    ...say(
      "Beyond what the study shows",
      trajectories.filter(({ mean, extrapolated }) => mean !== null && extrapolated),
    ),
  ];
}
