// A comparison of all arms, with each arm read as a selection of its own.
import type { Api, JobOf, SelectedTaxon, Selection } from "../../api/types";
import type { Study } from "../../study/context";
import { read, type Reading } from "../select/reading";

export type Compared = Api["CompareResult"];

export interface Arm {
  name: string;
  /** Its job is the comparison, with the spec of a selection of this arm. */
  reading: Reading;
  taxa: Map<string, SelectedTaxon>;
}

export interface Comparison {
  job: JobOf<"compare">;
  result: Compared;
  arms: Arm[];
  /** The surest first. */
  selected: Compared["taxa"];
}

export function readArms(study: Study, job: JobOf<"compare">, result: Compared): Comparison {
  const { version } = result;
  const arms = result.contrasts.map(({ name, treated, courses, ...own }): Arm => {
    const selection: Selection = { ...own, type: "select", version, treated: courses };
    const spec = { ...job.spec, type: "select" as const, treated };
    return {
      name,
      reading: read(study, { ...job, spec }, selection),
      taxa: new Map(own.taxa.map((one) => [one.taxon, one])),
    };
  });
  const selected = result.taxa
    .filter((one) => one.selected)
    .sort((a, b) => (a.p ?? 1) - (b.p ?? 1));
  return { job, result, arms, selected };
}
