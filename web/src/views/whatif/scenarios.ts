import type { SpecOf } from "../../api/types";
import type { Study } from "../../study/context";
import { type Clock, scenarioInWords } from "../../study/scenario";
import { count, joined, number } from "../../text/format";
import { timeSpan } from "../../text/words";

export type WhatIfSpec = SpecOf<"counterfactual">;
export type Named = WhatIfSpec["scenarios"][number];

export interface Sweep {
  intervention: string;
  doses: number[];
}

/** Three or more scenarios that each only hold the same intervention at a value are a sweep. */
export function sweepOf(scenarios: Named[]): Sweep | null {
  const intervention = Object.keys(scenarios[0]?.interventions ?? {})[0];
  if (intervention === undefined || scenarios.length < 3) return null;
  const doses = scenarios.flatMap(({ interventions = {}, covariates = {}, against }) => {
    const dose = interventions[intervention];
    const plain =
      Object.keys({ ...interventions, ...covariates }).length === 1 &&
      (against === undefined || against === scenarios[0]?.name);
    return plain && typeof dose === "number" ? [dose] : [];
  });
  return doses.length === scenarios.length ? { intervention, doses } : null;
}

export const heldAt = (intervention: string, dose: number): Named => ({
  name: `${intervention} = ${dose}`,
  interventions: { [intervention]: dose },
});

export function sweepScenarios(intervention: string, from: number, to: number, levels: number) {
  return Array.from({ length: levels }, (_, level) =>
    heldAt(intervention, Number((from + ((to - from) * level) / (levels - 1)).toPrecision(5))),
  );
}

const SPELT_OUT = 4;

export function whatIfInWords(
  { dataset }: Study,
  { scenarios, horizon = 8 }: Pick<WhatIfSpec, "scenarios" | "horizon">,
  clock: Clock,
): string {
  const span = `Over ${timeSpan(horizon * clock.step, clock.time_unit)}`;
  const sweep = sweepOf(scenarios);
  if (sweep) return `${span}: ${sweep.intervention} held at ${joined(sweep.doses.map(number))}.`;
  if (scenarios.length > SPELT_OUT) return `${span}: ${count(scenarios.length, "scenario")}.`;
  const all = scenarios.map(({ interventions = {} }) => interventions);
  const phrases = scenarios.map(({ name, interventions = {}, covariates = {} }) => {
    const hosts = Object.entries(covariates).map(([key, value]) => `, with ${key} = ${value}`);
    const course = scenarioInWords(interventions, all, { dataset, horizon, clock });
    return `“${name}” is ${course}${hosts.join("")}`;
  });
  return `${span}: ${phrases.join("; ")}.`;
}
