import { call } from "../../api/client";
import type { Series } from "../../api/types";
import type { Report } from "../../export/report";
import { measuresOf } from "../../figures/abundance";
import { timelineChart } from "../../figures/subjects";
import type { Study } from "../../study/context";
import { effectHeatmap, trajectoryPanels } from "./charts";
import { contrastInWords } from "./question";
import { type Reading, strongest } from "./reading";
import { sizeOf, sizeTitle } from "./sizes";
import { nameIn, overallColumns, tableNote } from "./TaxaTable";
import { taxonCharts } from "./taxon";
import { samplesRequest } from "./TaxonDialog";

const HEATMAP_TAXA = 60;
const PANEL_TAXA = 12;
const SAMPLED_TAXA = 4;
/** Sequences and lineages are left to the table of taxa. */
const LONGEST_ID = 40;

async function sampleCharts(reading: Reading) {
  if (reading.selected.length === 0) return [];
  const taxa = strongest(reading, SAMPLED_TAXA).map(({ taxon }) => taxon);
  const series = await call<Series>(samplesRequest(reading, taxa));
  const [measure] = measuresOf(series);
  return taxa.flatMap((_, index) => taxonCharts(reading, { series, index, measure }));
}

export function selectionReport(study: Study, reading: Reading): Report {
  const { job, result } = reading;
  const tested = new Set(result.effects.flatMap(({ effect, lag }) => (effect === null ? [] : lag)));
  const times = reading.times.filter((_, lag) => tested.size === 0 || tested.has(lag));
  const columns = overallColumns(reading);
  return {
    title: `${study.dataset.name}: results`,
    question: contrastInWords(study, reading.contrast, { ...job.spec, times }),
    finding: result.summary,
    charts: async () => [
      effectHeatmap(reading, HEATMAP_TAXA),
      ...trajectoryPanels(reading, PANEL_TAXA),
      ...(await sampleCharts(reading)),
      timelineChart(study.timeline),
    ],
    table: {
      title: "Selected taxa",
      note: tableNote(reading),
      rows: reading.selected.map((taxon) => ({
        Taxon:
          nameIn(reading, taxon) +
          (taxon.label.includes(taxon.taxon) || taxon.taxon.length > LONGEST_ID
            ? ""
            : ` (${taxon.taxon})`),
        Direction: taxon.direction ?? "",
        [sizeTitle(reading)]: Object.values(sizeOf(reading, taxon)).join("\n"),
        ...Object.fromEntries(columns.map(({ title, text }) => [title, text(taxon)])),
      })),
    },
    methods: result.methods,
    notices: result.notices,
    importNotices: study.dataset.notices,
    version: result.version,
    job,
  };
}
