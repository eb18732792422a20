import { trainingOf } from "../../editors/TrainingFields";
import { softwareSentence, trainingSentences } from "../../export/methods";
import type { Report } from "../../export/report";
import { timelineChart } from "../../figures/observed";
import type { Study } from "../../study/context";
import { capitalised, estimate, number, pValue, signed, taxaCount } from "../../text/format";
import { caveats } from "../../text/words";
import { effectHeatmap, trajectoryPanels } from "./charts";
import { contrastInWords, hasShift, type Reading } from "./reading";
import { recoveryText, tableNote } from "./TaxaTable";

const HEATMAP_TAXA = 60;
const PANEL_TAXA = 12;

function methods(study: Study, reading: Reading): string {
  const { job, result } = reading;
  const group = job.spec.group === undefined ? study.dataset.group : job.spec.group;
  return [
    softwareSentence(result.version),
    trainingSentences(study.dataset, trainingOf(job.spec), result),
    Boolean(result.design.time_terms) && "Terms for study time absorbed drift shared by subjects.",
    `For each of ${taxaCount(result.taxa.length)} we took the difference between forecasts ` +
      "under two scenarios, averaged over the subjects' histories.",
    contrastInWords(study, job.spec, result),
    `Subjects${group ? `, kept together by ${group},` : ""} were split in two ${result.splits} ` +
      `times (seed ${job.spec.seed}), and each half was fitted alone.`,
    hasShift(reading) &&
      "As abundances are compositional, each taxon was tested against the mode of the " +
        "differences across taxa, scaled down for taxa that were often absent.",
    "A taxon was selected at a lag if mirror statistics aggregated over the splits picked it, and " +
      "a t test, with its standard error taken from the halves and moderated across taxa where there are 20 or more, passed the Benjamini-Hochberg " +
      `procedure, both at a false discovery rate of ${result.fdr}. The overall list also had to ` +
      "pass that procedure on each taxon's Simes-combined p-value.",
    !result.claim.causal &&
      "The intervention was confounded with time, so the results show change during it, not its " +
        "effect.",
    result.claim.relative && "Changes are relative to the community.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function selectionReport(study: Study, reading: Reading): Report {
  const { job, result } = reading;
  return {
    title: `${study.dataset.name}: which taxa, and when`,
    question: contrastInWords(study, job.spec, result),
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
        Onset: number(taxon.onset),
        Peak: number(taxon.peak),
        Recovery: recoveryText(reading, taxon),
      })),
    },
    methods: methods(study, reading),
    notices: result.notices,
    importNotices: study.dataset.notices,
    version: result.version,
    job,
    overrides: { fdr: result.fdr },
  };
}
