import { useEffect, useMemo } from "preact/hooks";
import { ApiError, route } from "../../api/client";
import { useQuery } from "../../api/hooks";
import { submitJob } from "../../api/jobs";
import type { Api, Dataset, JobOf } from "../../api/types";
import { href, navigate, setParams, useParams, useTitle } from "../../app/router";
import type { Report } from "../../export/report";
import { type Chart, fitted, GREY, TEAL, tip, UP } from "../../figures/chart";
import { Figure } from "../../figures/Figure";
import { count, number, percent } from "../../text/format";
import { Callout } from "../../ui/feedback";
import { Table, TableCard } from "../../ui/Table";
import { Analysis } from "../Analysis";
import { Finding } from "../Finding";
import { JobResult } from "../jobs/JobState";
import { DESIGNS, pilotName, type Plan, PlanEditor, usePilot } from "./PlanEditor";

type Power = Api["PowerResult"];
type Size = Power["curve"][number];

const MEASURES = ["Power", "False discovery rate"];

const planInWords = (plan: Plan, pilot?: Dataset) =>
  [
    DESIGNS[plan.design ?? "parallel"],
    count(plan.times?.length ?? plan.visits ?? 0, "visit"),
    plan.fold_change === undefined
      ? `a log effect of ${number(plan.effect)} per step`
      : `a ${[plan.fold_change].flat().map(number).join("- to ")}-fold change`,
    ...((plan.cage_size ?? 1) > 1 ? [`cages of ${plan.cage_size}`] : []),
    ...(plan.pilot ? [`noise from ${pilot ? `the pilot ${pilotName(pilot)}` : "a pilot"}`] : []),
  ].join(", ") + ".";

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
    caption: "Power is the share of the responding taxa that are selected.",
    rows,
    key: [
      { mark: "band", color: GREY, text: "Two standard errors of the simulation" },
      { mark: "dash", color: GREY, text: "The target" },
    ],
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

/** A tie rounds up, as in the server's summary. */
const tenths = (share: number) => (Math.round(1000 * share + 1e-3) / 10).toFixed(1);

const COLUMNS: [title: string, text: (size: Size) => string][] = [
  ["Subjects", ({ subjects }) => number(subjects)],
  ["Treated", ({ treated }) => number(treated)],
  ["Power", ({ power, power_se }) => `${tenths(power)}% ± ${percent(power_se)}`],
  ["False discoveries", ({ fdr, fdr_se }) => `${percent(fdr)} ± ${percent(fdr_se)}`],
  ["Refused", ({ refused, repeats }) => `${refused} of ${repeats}`],
];
const NOTE = "Means ± standard errors. A refused design counts as finding nothing.";

function PlanResult({ job, result }: { job: JobOf<"power">; result: Power }) {
  const pilot = usePilot(job.spec);
  const chart = useMemo(() => powerChart(result), [result]);
  const report: Report = {
    title: "Power of a planned study",
    question: planInWords(job.spec, pilot),
    finding: result.summary,
    charts: () => [chart],
    table: {
      title: "Power by size",
      note: NOTE,
      rows: result.curve.map((size) =>
        Object.fromEntries(COLUMNS.map(([title, text]) => [title, text(size)])),
      ),
    },
    methods: result.methods ?? planInWords(job.spec),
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
      {result.assumptions && (
        <section class="card stack" aria-label="Assumptions">
          <h2>What this assumes</h2>
          <ul>
            {result.assumptions.map((sentence) => (
              <li key={sentence}>{sentence}</li>
            ))}
          </ul>
        </section>
      )}
    </>
  );
}

/** Keeps the job's settings in the address, for those who get the link and cannot see the job. */
function Question({ job }: { job: JobOf<"power"> }) {
  const settings = JSON.stringify(job.spec);
  const shown = useParams().get("plan");
  const pilot = usePilot(job.spec);
  useEffect(() => {
    if (shown !== settings) setParams({ plan: settings });
  }, [shown, settings]);
  return <p>{planInWords(job.spec, pilot)}</p>;
}

function planIn(text: string | null): Plan | undefined {
  try {
    const plan = JSON.parse(text ?? "") as Plan;
    return plan.type === "power" ? plan : undefined;
  } catch {
    return undefined;
  }
}

function SentPlan({ plan }: { plan: Plan }) {
  const onRun = async (spec: Plan) => {
    const job = (await submitJob(spec)) as JobOf<"power">;
    navigate(href(["plan"], { job: job.id }));
    return job;
  };
  return (
    <>
      <Callout tone="note">
        You cannot see this plan’s result, but here are its settings. Run them to get your own.
      </Callout>
      <PlanEditor spec={plan} onRun={onRun} aside={null} />
    </>
  );
}

export function PlanView() {
  useTitle("Plan a study");
  const params = useParams();
  const id = params.get("job");
  const sent = planIn(params.get("plan"));
  const { error } = useQuery(id === null || !sent ? null : { path: route`/jobs/${id}` });
  return (
    <div class="page stack">
      <h1>Plan a study</h1>
      {sent && error instanceof ApiError && error.status === 404 ? (
        <SentPlan key={id} plan={sent} />
      ) : (
        <Analysis
          type="power"
          parts={["plan"]}
          dataset={null}
          doing="Simulating trials"
          describe={(plan) => planInWords(plan)}
          controls={(job) => <Question job={job} />}
          editor={(props) => <PlanEditor {...props} />}
          result={(job) => (
            <JobResult<Power> job={job}>
              {(result) => <PlanResult job={job} result={result} />}
            </JobResult>
          )}
        />
      )}
    </div>
  );
}
