// The community's part of the results page. It comes from a job of its own.
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { type Query, useQuery } from "../../api/hooks";
import { isActive } from "../../api/jobs";
import type { Job, Notice, SpecOf } from "../../api/types";
import { setParams, useChoice } from "../../app/router";
import { curlForJob } from "../../export/curl";
import type { Row } from "../../export/files";
import type { Report } from "../../export/report";
import { Figure } from "../../figures/Figure";
import { type Study, useStudy } from "../../study/context";
import { capitalised } from "../../text/format";
import { isRoutine } from "../../text/notices";
import { CurlButton } from "../../ui/Copy";
import { Await, Notices } from "../../ui/feedback";
import { optionsOf, Segments, SelectField } from "../../ui/fields";
import { Table } from "../../ui/Table";
import { type Companion, CompanionState, useCompanion } from "../Companion";
import { Caveats } from "../Finding";
import { resultPath } from "../jobs/JobState";
import { LoneJob } from "../LoneJob";
import { PickedSample } from "../select/LeaveOut";
import type { SelectSpec } from "../select/question";
import { colouringsOf, compositionChart, ordinationChart, usualComposition } from "./composition";
import { changeChart, diversityChart, outcomeTable } from "./outcomes";
import type { Community } from "./types";

const VIEW = "?confidence=0.95";
const DOING = "Testing the community";

const questionOf = (spec: SelectSpec | SpecOf<"community">) => {
  const {
    dataset,
    prepare,
    treated,
    control,
    horizon,
    times,
    group,
    moderator,
    randomised,
    shift,
  } = spec;
  const question = { treated, control, horizon, times, group, moderator, randomised, shift };
  return { type: "community" as const, dataset, prepare, ...question };
};

const useResult = (job: Job | null | undefined) =>
  useQuery<Community>(job?.status === "succeeded" ? { path: resultPath(job) + VIEW } : null);

export interface CommunityRun {
  companion: Companion;
  result: Query<Community>;
  /** Whether a result is on its way. */
  pending: boolean;
}

/** The community under a selection's question. If `eager`, it is run unasked. */
export function useCommunity(spec: SelectSpec, eager: boolean): CommunityRun {
  const companion = useCompanion(questionOf(spec), spec.dataset, { eager, essence: questionOf });
  const { data: job, error } = companion.job;
  const result = useResult(job);
  const pending =
    !error && (job === undefined || (job !== null && isActive(job)) || result.loading);
  return { companion, result, pending };
}

export function communityPart(
  study: Study,
  result: Community,
  ofHosts: boolean,
): Report["preface"] {
  const composition = usualComposition(result);
  return {
    finding: result.summary,
    notices: result.notices,
    methods: result.methods,
    table: outcomeTable(result, ofHosts),
    charts: () => [
      diversityChart(study, result),
      changeChart(study, result, ofHosts),
      ordinationChart(result, colouringsOf(result)[0]),
      ...(composition ? [compositionChart(result, composition)] : []),
    ],
  };
}

interface Props {
  job: Job;
  result: Community;
  /** The selection that it goes with, and the notices that this shows already. */
  spec?: SelectSpec;
  said?: Notice[];
}

export const comparesHosts = ({ spec }: Job) => "moderator" in spec && Boolean(spec.moderator);

const newIn = ({ notices }: Community, said: Notice[]) =>
  notices.filter(({ code }) => !said.some((one) => one.code === code));

export function CommunitySummary({ job, result, spec, said = [] }: Props) {
  const study = useStudy();
  const chart = useMemo(() => diversityChart(study, result), [study, result]);
  const [picked, setPicked] = useState<Row>();
  const notices = newIn(result, said);
  const { title, note, rows } = outcomeTable(result, comparesHosts(job));
  const columns = Object.keys(rows[0] ?? {}).map((name, index) => ({
    title: name,
    numeric: index > 0,
    cell: (row: Record<string, string>) => row[name],
  }));
  return (
    <>
      <section class="card stack" aria-label={title}>
        <div class="card-head">
          <h3>{title}</h3>
          <CurlButton command={curlForJob(job, VIEW)} />
        </div>
        <p class="lead">
          {result.summary.split(/(\(p = [^)]*\))/).map((part, at) =>
            at % 2 ? (
              <span key={at} class="unbroken">
                {part}
              </span>
            ) : (
              part
            ),
          )}
        </p>
        <Caveats notices={notices} />
        <Table label={title} rows={rows} columns={columns} />
        <p class="caption">{note}</p>
        <Notices notices={notices.filter(isRoutine)} />
      </section>
      <Figure
        chart={chart}
        controls={spec && picked && <PickedSample spec={spec} row={picked} />}
        onSample={setPicked}
      />
    </>
  );
}

export function CommunityFigures({ job, result, spec, said = [] }: Props) {
  const study = useStudy();
  const colourings = colouringsOf(result);
  const colouring = useChoice("colour", colourings);
  const levels = result.compositions.map(({ rank }) => rank ?? "");
  const level = useChoice("level", [usualComposition(result)?.rank ?? "", ...levels]);
  const [picked, setPicked] = useState<Row>();
  const change = useMemo(
    () => changeChart(study, result, comparesHosts(job)),
    [study, result, job],
  );
  const ordination = useMemo(() => ordinationChart(result, colouring), [result, colouring]);
  const composition = useMemo(() => {
    const chosen = result.compositions.find(({ rank }) => (rank ?? "") === level);
    return chosen && compositionChart(result, chosen);
  }, [result, level]);
  const colourChoice = (
    <>
      {colourings.length > 1 && (
        <Segments
          label="Colour by"
          value={colouring}
          options={optionsOf({ arm: "Arm", time: "Time" })}
          onChange={(colour) => setParams({ colour })}
        />
      )}
      {spec && <PickedSample spec={spec} row={picked} />}
    </>
  );
  const levelChoice = levels.length > 1 && (
    <SelectField
      label="Stack by"
      value={level}
      options={levels.map((rank) => [rank, capitalised(rank) || "As uploaded"] as const)}
      onChange={(next) => setParams({ level: next })}
    />
  );
  return (
    <>
      <Caveats notices={newIn(result, said)} />
      <Figure chart={change} />
      <div class="columns when-wide">
        <Figure chart={ordination} controls={colourChoice} onSample={setPicked} />
        {composition && <Figure chart={composition} controls={levelChoice} />}
      </div>
      <section class="card stack" aria-label="Methods">
        <h3>Methods</h3>
        <p class="prose">{result.methods}</p>
      </section>
    </>
  );
}

interface StateProps {
  run: CommunityRun;
  children: (job: Job, result: Community) => ComponentChildren;
}

export const CommunityState = ({ run, children }: StateProps) => (
  <CompanionState
    companion={run.companion}
    doing={DOING}
    action="Test the community"
    offer={<h3>Did the community as a whole respond, and did its diversity?</h3>}
  >
    {(job) => (
      <Await query={run.result} what="the community">
        {(result) => children(job, result)}
      </Await>
    )}
  </CompanionState>
);

function Whole({ job }: { job: Job }) {
  return (
    <Await query={useResult(job)} what="the community">
      {(result) => (
        <>
          <CommunitySummary job={job} result={result} />
          <CommunityFigures job={job} result={result} said={result.notices} />
        </>
      )}
    </Await>
  );
}

export const CommunityView = () => (
  <LoneJob type="community" doing={DOING}>
    {(job) => <Whole job={job} />}
  </LoneJob>
);
