import type { Report } from "../../export/report";
import { timelineChart } from "../../figures/observed";
import type { Study } from "../../study/context";
import { capitalised, estimate, number, pValue, signed } from "../../text/format";
import { caveats } from "../../text/words";
import { effectHeatmap, trajectoryPanels } from "./charts";
import { contrastInWords, type Reading, timeAt } from "./reading";
import { recoveryText, tableNote } from "./TaxaTable";

const HEATMAP_TAXA = 60;
const PANEL_TAXA = 12;

export function selectionReport(study: Study, reading: Reading): Report {
  const { job, result } = reading;
  return {
    title: `${study.dataset.name}: which taxa, and when`,
    question: contrastInWords(study, job.spec),
    finding: result.summary,
    caveats: caveats(result),
    charts: [
      effectHeatmap(reading, HEATMAP_TAXA),
      trajectoryPanels(reading, PANEL_TAXA),
      timelineChart(study.dataset, study.timeline),
    ],
    table: {
      title: "Selected taxa",
      note: tableNote(reading),
      rows: reading.selected.map((taxon) => ({
        Taxon: taxon.label.includes(taxon.taxon) ? taxon.label : `${taxon.label} (${taxon.taxon})`,
        Direction: taxon.direction ?? "",
        [capitalised(reading.noun)]: signed(taxon.effect),
        SE: estimate(taxon.se),
        p: pValue(taxon.p),
        Onset: number(timeAt(reading, taxon.onset)),
        Peak: number(timeAt(reading, taxon.peak)),
        Recovery: recoveryText(reading, taxon),
      })),
    },
    methods: result.methods ?? "Run this analysis again for a description of its methods.",
    notices: result.notices,
    importNotices: study.dataset.notices,
    version: result.version,
    job,
    overrides: { fdr: result.fdr },
  };
}
