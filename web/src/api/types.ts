// schema.d.ts is made from the OpenAPI document by `npm run types`.
import type { components } from "./schema";

export type Api = components["schemas"];

export type Dataset = Api["Dataset"];
export type Job = Api["Job"];
export type JobSpec = Api["JobSpec"];
export type JobType = NonNullable<JobSpec["type"]>;
export type SpecOf<T extends JobType> = Extract<JobSpec, { type: T }>;
export type JobOf<T extends JobType> = Omit<Job, "spec"> & { spec: SpecOf<T> };

export type Fault = NonNullable<Api["Problem"]["errors"]>[number];
export type Notice = Api["Notices"][number];
export type Remedy = NonNullable<Notice["remedies"]>[number];
export type Intervention = Api["DatasetFacts"]["intervention_details"][number];
export type Covariate = Api["DatasetFacts"]["covariates"][number];
export type Scenario = Api["Scenario"];
export type Selection = Api["SelectResult"];
export type SelectedTaxon = Selection["taxa"][number];
export type Series = Api["Series"];
export type SubjectSeries = Series["series"][number];

/** The part of a spec that says how to train. */
export interface Training {
  prepare: Api["Prepare"];
  model: Api["Model"];
  seed?: number;
}

/** The part of a result that gives its numbers their units. */
export interface Units {
  scale: string;
  step: number;
  time_unit?: string | null;
}
