// The host job that goes with a selection, and its part of the report.
import { call } from "../../api/client";
import type { Job, Notice, SpecOf } from "../../api/types";
import type { Section } from "../../export/report";
import type { Study } from "../../study/context";
import type { Kind } from "../Companion";
import { queryText } from "../Finding";
import { resultPath } from "../jobs/JobState";
import { comparesHosts } from "../outcomes";
import { questionOf, type SelectSpec } from "../select/question";
import { hostChangeChart, measurementsChart, pairChart } from "./charts";
import { associationTable, measurementTable } from "./tables";
import { type Host, narrowed, surestFirst } from "./types";

export const MOST_PANELS = 12;
const MOST_PAIRS = 2;

export const hostQuery = (rate: number) => queryText({ fdr: String(rate), confidence: "0.95" });

const essence = (spec: SpecOf<"host">) => ({
  ...questionOf(spec),
  taxa: spec.taxa ?? null,
  scales: spec.scales ?? {},
});

export const hostOf = (spec: SelectSpec, rate: number): Kind<"host"> => ({
  spec: { type: "host", ...questionOf(spec), taxa: spec.taxa },
  essence,
  query: hostQuery(rate),
});

/** With those that limit one of the selected measurements alone. */
export const hostNotices = ({ notices, outcomes }: Host): Notice[] => [
  ...notices,
  ...outcomes.flatMap(({ label, selected, p, notices: own }) =>
    selected || p === null
      ? own.map((one) => ({ ...one, message: `${label}: ${one.message}` }))
      : [],
  ),
];

export async function hostSection(study: Study, job: Job, result: Host): Promise<Section> {
  const path = resultPath(job) + hostQuery(result.fdr);
  const shown = surestFirst(result).slice(0, MOST_PANELS);
  const pairs = result.associations.filter(({ selected }) => selected).slice(0, MOST_PAIRS);
  const values = await Promise.all(shown.map(({ name }) => call<Host>(narrowed(path, name))));
  const points = await Promise.all(
    pairs.map(({ measurement, taxon }) => call<Host>(narrowed(path, measurement, taxon))),
  );
  return {
    heading: "The host",
    finding: result.summary,
    notices: hostNotices(result),
    charts: [
      measurementsChart(study, values, result.outcomes.length),
      hostChangeChart(study, result, shown, comparesHosts(job)),
      ...points.map(pairChart),
    ].filter((chart) => chart !== undefined),
    tables: [measurementTable(study, result, comparesHosts(job)), associationTable(result)],
    methods: result.methods,
    job,
  };
}
