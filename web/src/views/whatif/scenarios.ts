import type { SpecOf } from "../../api/types";
import type { Study } from "../../study/context";
import { inRealTime, scenarioInWords, stepOf } from "../../study/scenario";
import { count, joined, number } from "../../text/format";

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
  if (sweep) return `With ${sweep.intervention} at ${joined(sweep.doses.map(number))}.`;
  if (scenarios.length > SPELT_OUT) return `${count(scenarios.length, "scenario")}.`;
  const phrases = scenarios.map(({ name, interventions = {}, covariates = {} }) => {
    const hosts = Object.entries(covariates).map(([key, value]) => `, with ${key} = ${value}`);
    return `“${name}” is ${scenarioInWords(study, interventions)}${hosts.join("")}`;
  });
  return `${phrases.join("; ")}.`;
}
