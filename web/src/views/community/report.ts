// The community job that goes with a selection, and its part of the report.
import type { Job, SpecOf } from "../../api/types";
import type { Section } from "../../export/report";
import type { Study } from "../../study/context";
import type { Kind } from "../Companion";
import { comparesHosts, sidesIn } from "../outcomes";
import { questionOf, type SelectSpec } from "../select/question";
import { compositionChart, usualComposition } from "./composition";
import { colouringsOf, ordinationChart, separationTable, visitsChart } from "./ordination";
import { diversityChangeChart, diversityChart, outcomeTable } from "./outcomes";
import type { Community, Distance } from "./types";

export const COMMUNITY_QUERY = "?confidence=0.95";

const essence = (spec: SpecOf<"community">) => ({
  ...questionOf(spec),
  distance: spec.distance ?? "bray_curtis",
});

export const communityOf = (spec: SelectSpec, distance: Distance): Kind<"community"> => ({
  spec: { type: "community", ...questionOf(spec), distance },
  essence,
  query: COMMUNITY_QUERY,
});

export function communitySection(study: Study, job: Job, result: Community): Section {
  const sides = sidesIn(study, result);
  const composition = usualComposition(result);
  return {
    heading: "The community",
    finding: result.summary,
    notices: result.notices,
    charts: [
      visitsChart(result, sides) ?? ordinationChart(result, colouringsOf(result)[0]),
      diversityChart(study, result),
      diversityChangeChart(study, result, comparesHosts(job)),
      ...(composition ? [compositionChart(result, composition)] : []),
    ],
    tables: [separationTable(result, sides), outcomeTable(study, result, comparesHosts(job))],
    methods: result.methods,
    job,
  };
}
