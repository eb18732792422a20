import { useMemo } from "preact/hooks";
import type { Api, Job } from "../../api/types";
import { TRANSFORMS } from "../../editors/TrainingFields";
import { curlForJob } from "../../export/curl";
import { type Chart, DOWN, fitted, nameAxis, tip, UP } from "../../figures/chart";
import { Figure } from "../../figures/Figure";
import { number, percent, taxaCount } from "../../text/format";
import { distinctNames } from "../../text/taxa";
import { CurlButton } from "../../ui/Copy";
import { Notices } from "../../ui/feedback";
import { Table, TableCard } from "../../ui/Table";
import { CompanionState, useCompanion } from "../Companion";
import { JobResult } from "../jobs/JobState";
import { LoneJob } from "../LoneJob";
import type { Reading } from "./reading";

type Result = Api["SensitivityResult"];

const SHOWN_TAXA = 60;
const OUTCOMES = { up: "Selected, up", down: "Selected, down", unselected: "Not selected" };
const UNTESTED = "Not tested";

const transformName = (name: string) => TRANSFORMS.find(([id]) => id === name)?.[1] ?? name;

function outcomeChart(result: Result): Chart {
  const nameOf = distinctNames(result.taxa);
  const found = result.taxa.filter((taxon) => taxon.survived > 0);
  const taxa = found.toSorted(
    (a, b) => Number(b.selected) - Number(a.selected) || (a.selected ? a.share - b.share : 0),
  );
  const settings = result.variants.map(
    (one, index) => `${index + 1}. ${transformName(one.transform)}, ${percent(one.min_prevalence)}`,
  );
  const rows = taxa.slice(0, SHOWN_TAXA).flatMap(({ taxon, outcomes, survived, tested }, order) =>
    outcomes.flatMap((outcome, index) =>
      result.variants[index]?.error
        ? []
        : {
            taxon,
            name: `${nameOf(taxon)} (${survived}/${tested})`,
            order,
            variant: index + 1,
            settings: settings[index],
            outcome: outcome ? OUTCOMES[outcome] : UNTESTED,
          },
    ),
  );
  const names = nameAxis(rows, 15);
  return {
    title: "Selection under each variant",
    caption:
      `${taxa.length > SHOWN_TAXA ? `${SHOWN_TAXA} of the` : "The"} ${taxaCount(taxa.length)} that any variant selects, ` +
      "with the number of variants that select each in one direction, of those that test it. The least sure of yours come first. Variant 1 has your " +
      "settings. A taxon that only other variants select is not a finding.",
    rows,
    spec: (width) => ({
      ...fitted(
        Math.min(width, 560 + 30 * result.variants.filter(({ error }) => !error).length),
        names.step * Math.min(SHOWN_TAXA, taxa.length),
      ),
      // Room for the last slanted label.
      padding: { left: 6, top: 6, bottom: 6, right: 70 },
      data: { values: rows.map(names.broken) },
      mark: { type: "rect", stroke: "white" },
      encoding: {
        x: {
          field: "settings",
          type: "ordinal",
          sort: { field: "variant", op: "min" },
          title: null,
          axis: {
            orient: "top",
            ticks: false,
            domain: false,
            labelAngle: -40,
            labelAlign: "left",
          },
        },
        y: names.y,
        color: {
          field: "outcome",
          type: "nominal",
          title: null,
          scale: {
            domain: [...Object.values(OUTCOMES), UNTESTED],
            range: [UP, DOWN, "#ccd4d6", "#f5f7f7"],
          },
          legend: { orient: "bottom", columns: 2 },
        },
        tooltip: [tip("name", "Taxon"), tip("settings", "Variant"), tip("outcome", "Outcome")],
      },
    }),
  };
}

function SensitivityResult({ job, result }: { job: Job; result: Result }) {
  const chart = useMemo(() => outcomeChart(result), [result]);
  const variants = result.variants.map((variant, index) => ({ variant: index + 1, ...variant }));
  const lagsOf = (row: Result["variants"][number]) =>
    `${row.abundance_lags}, ${row.intervention_lags}`;
  const lagsVary = new Set(variants.map(lagsOf)).size > 1;
  const lags = {
    title: "Lags",
    hint: "Abundance lags, intervention lags",
    numeric: true,
    cell: lagsOf,
  };
  return (
    <>
      <div class="card stack">
        <div class="card-head">
          <h3>{result.summary}</h3>
          <CurlButton command={curlForJob(job)} />
        </div>
        <Notices notices={result.notices} />
      </div>
      <div class="columns when-wide uneven">
        {chart.rows.length > 0 && <Figure chart={chart} />}
        <TableCard title="Variants" rows={variants}>
          <Table
            label="Variants"
            rows={variants}
            columns={[
              { title: "No.", numeric: true, cell: (row) => row.variant },
              { title: "Transform", cell: (row) => transformName(row.transform) },
              { title: "Prevalence", numeric: true, cell: (row) => percent(row.min_prevalence) },
              ...(lagsVary ? [lags] : []),
              {
                title: "Selected",
                cell: (row) =>
                  row.error ? "not run" : `${number(row.num_selected)} of ${number(row.num_taxa)}`,
              },
            ]}
          />
          {[...new Set(variants.flatMap(({ error }) => error ?? []))].map((reason) => (
            <p key={reason} class="caption">
              Not run: {reason}
            </p>
          ))}
        </TableCard>
      </div>
    </>
  );
}

const DOING = "Repeating the selection";

const resultOf = (job: Job) => (
  <JobResult<Result> job={job}>{(data) => <SensitivityResult job={job} result={data} />}</JobResult>
);

export const SensitivityView = () => (
  <LoneJob type="sensitivity" doing={DOING}>
    {resultOf}
  </LoneJob>
);

export function Sensitivity({ reading: { job, result } }: { reading: Reading }) {
  const { outcome, ...question } = job.spec;
  const companion = useCompanion({ ...question, type: "sensitivity" }, job.spec.dataset, {
    essence: (spec) => ({ ...spec, vary: undefined }),
  });
  if (outcome === "presence")
    return (
      <p class="no-rows">Presence has no transform to vary. Choose Abundance for this test.</p>
    );
  const offer = (
    <div>
      <h3>Would other reasonable settings find the same taxa?</h3>
      <p class="muted">
        Repeats this selection at q = {result.fdr} with other transforms and prevalence filters, and
        counts how often each taxon survives.
      </p>
    </div>
  );
  return (
    <CompanionState companion={companion} doing={DOING} action="Test the settings" offer={offer}>
      {resultOf}
    </CompanionState>
  );
}
