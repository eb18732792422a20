// The tables of a comparison of all arms, and its report.
import type { Report, ReportTable, Section } from "../../export/report";
import type { Study } from "../../study/context";
import { joined, MISSING, number, pValue, signed } from "../../text/format";
import { scaleName } from "../../text/words";
import type { Distance } from "../community/types";
import { contrastInWords } from "../select/question";
import { companionSections, designSection, selectedTable } from "../select/report";
import { armsHeatmap } from "./chart";
import type { Arm, Compared, Comparison } from "./comparison";

const HEATMAP_TAXA = 60;

const counted = ({ reading }: Arm, way: string) =>
  number(reading.selected.filter(({ direction }) => direction === way).length);

export const armTable = ({ arms }: Comparison): ReportTable => ({
  title: "Arms",
  note: "Units are what was assigned: subjects, or their cages or tanks. An arm with more taxa need not have had the larger effect.",
  rows: arms.map((arm) => {
    const { design, claim, taxa } = arm.reading.result;
    const tested = taxa.filter(({ p }) => p !== null).length;
    return {
      Arm: arm.name,
      ...(arms.some(({ reading }) => reading.named) && {
        Compared: `${arm.reading.treatedName} against ${arm.reading.controlName}`,
      }),
      Units: number(design.exposed_units),
      Tested: number(tested),
      Up: tested > 0 ? counted(arm, "up") : MISSING,
      Down: tested > 0 ? counted(arm, "down") : MISSING,
      "Shows a cause": claim.causal ? "yes" : "no",
    };
  }),
});

function patternTable(result: Compared, kind: string, meaning: string) {
  return ({ name, arms, taxa }: Compared["trends"][number]): ReportTable => ({
    title: `${kind}: ${name}`,
    note:
      `It rests on ${joined(arms)}. ${meaning} (${scaleName(result.scale)}). That is from the time ` +
      "at which it is clearest, and so tends to be too large.",
    rows: taxa
      .filter(({ selected }) => selected)
      .sort((a, b) => (a.p ?? 1) - (b.p ?? 1))
      .map(({ label, effect, p, q }) => ({
        Taxon: label,
        Size: signed(effect),
        p: pValue(p),
        q: pValue(q),
      })),
  });
}

/** Those that have a selected taxon. The summary tells of the others. */
export const patternTables = (result: Compared) =>
  [
    ...result.trends.map(
      patternTable(
        result,
        "Trend with the dose",
        "The size is the rise from the lowest dose to the highest",
      ),
    ),
    ...result.interactions.map(
      patternTable(
        result,
        "Interaction",
        "The size is the effect of both together, less that of each alone",
      ),
    ),
  ].filter(({ rows }) => rows.length > 0);

/** An arm's taxa, and then its community and its host with their first figures. */
async function armSections(study: Study, { name, reading }: Arm, distance: Distance) {
  const { summary, notices, methods } = reading.result;
  const own: Section = {
    heading: "The taxa",
    finding: summary,
    notices,
    charts: [],
    methods,
    tables: [selectedTable(reading)],
  };
  return [own, ...(await companionSections(study, reading, distance))].map((section) => ({
    ...section,
    heading: `${name}: ${section.heading.toLowerCase()}`,
    charts: section.charts.slice(0, 1),
  }));
}

export function comparisonReport(study: Study, comparison: Comparison, distance: Distance): Report {
  const { job, result, arms } = comparison;
  return {
    title: `${study.dataset.name}: all arms`,
    question: contrastInWords(study, { control: result.control }, job.spec),
    finding: result.summary,
    charts: () => armsHeatmap(comparison, HEATMAP_TAXA),
    sections: async (own) => {
      const tables = [armTable(comparison), ...patternTables(result)];
      const sections: Section[] = [{ ...own, heading: "All arms", tables }];
      for (const arm of arms) sections.push(...(await armSections(study, arm, distance)));
      return [...sections, designSection(study)];
    },
    methods: result.methods,
    notices: result.notices,
    importNotices: study.dataset.notices,
    version: result.version,
    job: { ...job, spec: { ...job.spec, fdr: result.fdr } },
  };
}
