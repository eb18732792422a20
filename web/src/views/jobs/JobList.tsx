import { group } from "d3-array";
import { useEffect, useMemo, useState } from "preact/hooks";
import { call, route } from "../../api/client";
import { useAllPages, useQuery, useReloadOnReturn } from "../../api/hooks";
import { isActive } from "../../api/jobs";
import type { Api, Dataset, Job, SpecOf } from "../../api/types";
import { href, useTitle } from "../../app/router";
import { useMe } from "../../app/session";
import { count, dateTime, duration, MISSING } from "../../text/format";
import { statementOf } from "../../text/notices";
import { isTimeSpan, tellingSettings, titleWith } from "../../text/titles";
import { LEARNERS } from "../../text/words";
import { ConfirmButton } from "../../ui/Dialog";
import { Await } from "../../ui/feedback";
import { type Column, Table } from "../../ui/Table";
import { jobName } from "../table";
import { CancelJob } from "./CancelJob";
import { StatusTag } from "./JobState";

const POLL_MILLISECONDS = 1000;
const PAGE_SIZE = 50;

function question({ spec }: Job): string {
  if ("treated" in spec) {
    const names = Object.keys({ ...spec.treated, ...spec.control }).join(", ");
    return "moderator" in spec && spec.moderator
      ? `${names} by ${spec.moderator.covariate}`
      : names;
  }
  if ("scenarios" in spec) return count(spec.scenarios.length, "scenario");
  if (spec.type === "forecast") return spec.subjects?.length === 1 ? spec.subjects.join() : "";
  return "name" in spec ? (spec.name ?? "") : "";
}

/** What tells a job from others of its kind. */
function topic(job: Job): string {
  const { prepare, model, fdr } = job.spec as Partial<SpecOf<"select">>;
  const learner = model?.learner !== "linear" && model?.learner;
  return [question(job), prepare?.rank, fdr && `q\u00a0${fdr}`, learner && LEARNERS[learner]]
    .filter(Boolean)
    .join(" · ");
}

/** Jobs of one kind on one study are told apart. An import's settings are on its study. */
function tellingOf(jobs: Job[]): Map<string, string[]> {
  const kinds = group(jobs, ({ type, dataset, id }) =>
    type === "import" ? id : `${type} ${dataset}`,
  );
  return new Map(
    [...kinds.values()].flatMap((kind) => {
      const paths = tellingSettings(
        kind.map(({ spec }) => spec),
        kind.map(topic),
      );
      return kind.map(({ id }, index) => [id, paths[index] ?? []] as const);
    }),
  );
}

function Topic({ job, paths = [] }: { job: Job; paths?: string[] }) {
  const { dataset } = job;
  const study = useQuery<Dataset>(
    dataset !== null && paths.some(isTimeSpan) ? { path: route`/datasets/${dataset}` } : null,
  );
  return (
    <span class="muted" aria-busy={study.loading}>
      {titleWith(topic(job), job.spec, paths, study.data?.time.unit)}
    </span>
  );
}

const timeTaken = ({ started, finished }: Job) =>
  started && finished ? duration((Date.parse(finished) - Date.parse(started)) / 1000) : MISSING;

function Status({ job }: { job: Job }) {
  return (
    <>
      <span class="row">
        <StatusTag job={job} />
        {job.status === "running" && <progress value={job.progress} aria-label="Progress" />}
      </span>
      {job.error && (
        <p class="caption">{statementOf(job.error.errors?.[0] ?? { message: job.error.detail })}</p>
      )}
      {job.waiting && <p class="caption">{job.waiting}</p>}
    </>
  );
}

function JobAction({ job, onDone }: { job: Job; onDone: () => void }) {
  const me = useMe();
  if (isActive(job)) return <CancelJob job={job} look="link" onDone={onDone} />;
  if (job.owner !== me.name) return null;
  return (
    <ConfirmButton
      label="Delete"
      question="Delete this job?"
      onConfirm={() => call({ method: "DELETE", path: route`/jobs/${job.id}` }).then(onDone)}
    >
      <p>Its result goes with it, and links to it stop working. The study stays.</p>
    </ConfirmButton>
  );
}

/** The jobs of one study, or of all. */
export function JobList({ dataset }: { dataset: string | null }) {
  const [cursors, setCursors] = useState<string[]>([]);
  const after = cursors.at(-1);
  const jobs = useQuery<Api["JobList"]>({
    path:
      `/jobs?limit=${PAGE_SIZE}` +
      (dataset === null ? "" : route`&dataset=${dataset}`) +
      (after === undefined ? "" : route`&after=${after}`),
  });
  const studies = useAllPages<Api["DatasetListItem"]>("/datasets");
  useReloadOnReturn(jobs);
  useReloadOnReturn(studies);
  const { data, reload } = jobs;
  useEffect(() => {
    if (!data?.items.some(isActive)) return undefined;
    const timer = setTimeout(reload, POLL_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [data, reload]);

  const telling = useMemo(() => tellingOf(data?.items ?? []), [data]);
  const studyColumn: Column<Job> = {
    title: "Study",
    cell: ({ dataset: study }) =>
      study === null || !studies.data ? (
        MISSING
      ) : (
        <a href={href(["studies", study])}>
          {studies.data.find(({ id }) => id === study)?.name ?? "An earlier version"}
        </a>
      ),
  };
  const columns: Column<Job>[] = [
    {
      title: "Job",
      cell: (job) => (
        <>
          <a href={href(["jobs", job.id])}>{jobName(job)}</a>{" "}
          <Topic job={job} paths={telling.get(job.id)} />
        </>
      ),
    },
    ...(dataset === null ? [studyColumn] : []),
    { title: "Status", cell: (job) => <Status job={job} /> },
    { title: "By", cell: (job) => job.author },
    { title: "Submitted", numeric: true, cell: (job) => dateTime(job.created) },
    { title: "Took", numeric: true, cell: timeTaken },
    { title: "Action", cell: (job) => <JobAction key={job.id} job={job} onDone={reload} /> },
  ];
  const list = ({ items, next }: Api["JobList"]) => (
    <div class="card stack">
      <Table
        label="Jobs"
        columns={columns}
        rows={items}
        pageSize={PAGE_SIZE}
        empty="No jobs yet. Every analysis that you run is kept here."
      />
      {(next !== null || after !== undefined) && (
        <div class="pager">
          <button
            type="button"
            class="button"
            disabled={after === undefined}
            onClick={() => setCursors(cursors.slice(0, -1))}
          >
            Newer
          </button>
          <button
            type="button"
            class="button"
            disabled={next === null}
            onClick={() => next && setCursors([...cursors, next])}
          >
            Older
          </button>
        </div>
      )}
    </div>
  );
  return (
    <Await query={jobs} what="the jobs">
      {list}
    </Await>
  );
}

export function AllJobs() {
  useTitle("Jobs");
  return (
    <div class="page stack">
      <h1>Jobs</h1>
      <JobList dataset={null} />
    </div>
  );
}
