import { asError, call } from "../../api/client";
import type { Series } from "../../api/types";
import type { Report, ReportTable, Section } from "../../export/report";
import { measuresOf } from "../../figures/abundance";
import { timelineChart } from "../../figures/subjects";
import type { Study } from "../../study/context";
import { count, taxaCount } from "../../text/format";
import { communityOf, communitySection } from "../community/report";
import type { Community, Distance } from "../community/types";
import { obtain } from "../Companion";
import { hostOf, hostSection } from "../host/report";
import type { Host } from "../host/types";
import { newIn } from "../Part";
import { trajectoryPanels } from "./charts";
import { effectHeatmap } from "./heatmap";
import { contrastInWords } from "./question";
import { type Reading, strongest, timesOf } from "./reading";
import { sizeOf, sizeTitle } from "./sizes";
import { nameIn, overallColumns, tableNote } from "./TaxaTable";
import { taxonCharts } from "./taxon";
import { samplesRequest } from "./TaxonDialog";
import { sizeTree } from "./tree";

const HEATMAP_TAXA = 60;
const PANEL_TAXA = 12;
const SAMPLED_TAXA = 4;
/** Sequences and lineages are left to the table of taxa. */
const LONGEST_ID = 40;
/** A label may hold a long id cut to this. */
const SHORT_ID = 8;

async function sampleCharts(reading: Reading) {
  if (reading.selected.length === 0) return [];
  const taxa = strongest(reading, SAMPLED_TAXA).map(({ taxon }) => taxon);
  const series = await call<Series>(samplesRequest(reading, taxa));
  const [measure] = measuresOf(series);
  return taxa.flatMap((_, index) => taxonCharts(reading, { series, index, measure }));
}

export function selectedTable(reading: Reading): ReportTable {
  const columns = overallColumns(reading);
  return {
    title: "Selected taxa",
    note: tableNote(reading),
    rows: reading.selected.map((taxon) => ({
      Taxon:
        nameIn(reading, taxon) +
        (taxon.label.includes(taxon.taxon.slice(0, SHORT_ID)) || taxon.taxon.length > LONGEST_ID
          ? ""
          : ` (${taxon.taxon})`),
      Direction: taxon.direction ?? "",
      [sizeTitle(reading)]: Object.values(sizeOf(reading, taxon)).join("\n"),
      ...Object.fromEntries(columns.map(({ title, text }) => [title, text(taxon)])),
    })),
  };
}

/** A result of the first release stays as it was stored, with nothing new beside it unasked. */
export const companionsOf = ({ dataset }: Study, { result }: Reading) => ({
  community: result.times !== undefined && dataset.scale !== "transformed",
  host: result.times !== undefined && Boolean(dataset.measurements),
});

/** The community and the host under the same question. One that fails says why in its place. */
export async function companionSections(study: Study, reading: Reading, distance: Distance) {
  const { job, result } = reading;
  const wanted = companionsOf(study, reading);
  const failed =
    (heading: string) =>
    (thrown: unknown): Section => ({
      heading,
      finding: `This analysis could not be made. ${asError(thrown).message}`,
      ...{ notices: [], charts: [], tables: [] },
    });
  const sections = await Promise.all([
    wanted.community &&
      obtain<"community", Community>(communityOf(job.spec, distance)).then(
        (run) => communitySection(study, run.job, run.result),
        failed("The community"),
      ),
    wanted.host &&
      obtain<"host", Host>(hostOf(job.spec, result.fdr)).then(
        (run) => hostSection(study, run.job, run.result),
        failed("The host"),
      ),
  ]);
  return sections.flatMap((one) =>
    one ? { ...one, notices: newIn(one.notices, result.notices) } : [],
  );
}

export const designSection = ({ dataset, timeline }: Study): Section => ({
  heading: "The samples",
  finding: `The study has ${count(dataset.num_samples, "sample")} of ${count(dataset.num_subjects, "subject")}, with ${taxaCount(dataset.num_taxa)}.`,
  notices: [],
  charts: [timelineChart(timeline)],
  tables: [],
});

export function selectionReport(study: Study, reading: Reading, distance: Distance): Report {
  const { job, result } = reading;
  const tested = new Set(result.effects.flatMap(({ effect, lag }) => (effect === null ? [] : lag)));
  const times = timesOf(result).filter((_, lag) => tested.size === 0 || tested.has(lag));
  return {
    title: `${study.dataset.name}: results`,
    question: contrastInWords(study, reading.contrast, { ...job.spec, times, start: result.start }),
    finding: result.summary,
    charts: async () => [
      ...sizeTree(reading, HEATMAP_TAXA),
      ...(reading.times.length > 1
        ? [effectHeatmap(reading, HEATMAP_TAXA), ...trajectoryPanels(reading, PANEL_TAXA)]
        : []),
      ...(await sampleCharts(reading)),
    ],
    table: selectedTable(reading),
    sections: async (own) => [
      { ...own, heading: "The taxa" },
      ...(await companionSections(study, reading, distance)),
      designSection(study),
    ],
    methods: result.methods,
    notices: result.notices,
    importNotices: study.dataset.notices,
    version: result.version,
    job,
  };
}
