import { useMemo } from "preact/hooks";
import type { Api, JobOf, SpecOf } from "../../api/types";
import { useTitle } from "../../app/router";
import { softwareSentence } from "../../export/methods";
import type { Report } from "../../export/report";
import { type Chart, fitted, TEAL, tip, UP } from "../../figures/chart";
import { Figure } from "../../figures/Figure";
import { count, number, percent } from "../../text/format";
import { Table, TableCard } from "../../ui/Table";
import { Analysis } from "../Analysis";
import { Finding } from "../Finding";
import { JobResult } from "../jobs/JobState";
import { foldChanges, PlanEditor } from "./PlanEditor";

type Power = Api["PowerResult"];
type Size = Power["curve"][number];

const MEASURES = ["Power", "False discovery rate"];

const planInWords = (plan: SpecOf<"power">) =>
  `A trial with ${count(plan.visits ?? 0, "sample")} per subject and ${percent(plan.control_share)} ` +
  `controls, in which each step of treatment moves ${plan.responders ?? "a tenth"} of ` +
  `${plan.taxa} taxa ${foldChanges(plan.effect ?? 0)}.`;

function powerChart({ curve, target_power, fdr }: Power): Chart {
  const point = (size: Size, measure: string | undefined, value: number, se: number) => ({
    subjects: size.subjects,
    measure,
    value,
    lower: Math.max(0, value - 2 * se),
    upper: Math.min(1, value + 2 * se),
  });
  const rows = curve.flatMap((size) => [
    point(size, MEASURES[0], size.power, size.power_se),
    point(size, MEASURES[1], size.fdr, size.fdr_se),
  ]);
  const targets = [target_power, fdr].map((value, index) => ({ measure: MEASURES[index], value }));
  const x = {
    field: "subjects",
    type: "quantitative" as const,
    title: "Subjects, controls included",
    scale: { zero: false, nice: false, padding: 14 },
    axis: { values: curve.map(({ subjects }) => subjects), format: "d" },
  };
  const y = (field: string) => ({
    field,
    type: "quantitative" as const,
    title: "Share of taxa",
    scale: { domain: [0, 1] },
    axis: { format: ".0%", tickCount: 5 },
  });
  const color = {
    field: "measure",
    type: "nominal" as const,
    title: null,
    scale: { domain: MEASURES, range: [TEAL, UP] },
  };
  return {
    title: "Power curve",
    caption:
      "Power is the share of the responding taxa that are selected. Bands are two standard errors " +
      "of the simulation, and dashed lines the targets.",
    rows,
    spec: (width) => ({
      ...fitted(width, 300),
      data: { values: rows },
      layer: [
        {
          mark: { type: "area", opacity: 0.14 },
          encoding: { x, y: y("lower"), y2: { field: "upper" }, color },
        },
        {
          data: { values: targets },
          mark: { type: "rule", strokeDash: [4, 3] },
          encoding: { y: y("value"), color },
        },
        {
          mark: { type: "line", strokeWidth: 2.4, point: true },
          encoding: {
            x,
            y: y("value"),
            color,
            tooltip: [
              tip("subjects", "Subjects"),
              tip("measure", "Measure"),
              tip("value", "Value", ".0%"),
            ],
          },
        },
      ],
    }),
  };
}

const COLUMNS: [title: string, text: (size: Size) => string][] = [
  ["Subjects", ({ subjects }) => number(subjects)],
  ["Treated", ({ treated }) => number(treated)],
  ["Power", ({ power, power_se }) => `${percent(power)} ± ${percent(power_se)}`],
  ["False discoveries", ({ fdr, fdr_se }) => `${percent(fdr)} ± ${percent(fdr_se)}`],
  ["Refused", ({ refused, repeats }) => `${refused} of ${repeats}`],
];
const NOTE = "Means ± standard errors. A refused design counts as finding nothing.";

function PlanResult({ job, result }: { job: JobOf<"power">; result: Power }) {
  const chart = useMemo(() => powerChart(result), [result]);
  const report: Report = {
    title: "Power of a planned study",
    question: planInWords(job.spec),
    finding: result.summary,
    charts: () => [chart],
    table: {
      title: "Power by size",
      note: NOTE,
      rows: result.curve.map((size) =>
        Object.fromEntries(COLUMNS.map(([title, text]) => [title, text(size)])),
      ),
    },
    methods:
      `${softwareSentence(result.version)} ${planInWords(job.spec)} We simulated it ` +
      `${job.spec.repeats} times at each size (seed ${job.spec.seed}), and selected taxa at a ` +
      `false discovery rate of ${result.fdr}. Power was the mean share of the responding taxa selected.`,
    notices: result.notices,
    version: result.version,
    job,
  };
  return (
    <>
      <Finding report={report} />
      <div class="columns when-wide">
        <Figure chart={chart} />
        <TableCard title="Power by size" rows={result.curve}>
          <Table
            label="Power by size"
            rows={result.curve}
            columns={COLUMNS.map(([title, cell]) => ({ title, cell, numeric: true }))}
          />
          <p class="caption">{NOTE}</p>
        </TableCard>
      </div>
    </>
  );
}

export function PlanView() {
  useTitle("Plan a study");
  return (
    <div class="page stack">
      <h1>Plan a study</h1>
      <Analysis
        type="power"
        parts={["plan"]}
        dataset={null}
        doing="Simulating trials"
        describe={planInWords}
        editor={(props) => <PlanEditor {...props} />}
        result={(job) => (
          <JobResult<Power> job={job}>
            {(result) => <PlanResult job={job} result={result} />}
          </JobResult>
        )}
      />
    </div>
  );
}
