import type { ComponentChildren } from "preact";
import { ApiError, route } from "../../api/client";
import { useQuery } from "../../api/hooks";
import { isActive, submitJob } from "../../api/jobs";
import { remedied } from "../../api/specs";
import type { Job } from "../../api/types";
import { href, navigate } from "../../app/router";
import { useMe } from "../../app/session";
import { capitalised, percent } from "../../text/format";
import { Await, Callout, Problem } from "../../ui/feedback";
import { RemedyContext, type Remedying } from "../../ui/Remedies";
import { CancelJob } from "./CancelJob";

export const StatusTag = ({ job }: { job: Job }) => (
  <span class={`tag ${job.status}`}>{capitalised(job.status)}</span>
);

export function JobProgress({ job, doing }: { job: Job; doing: string }) {
  const me = useMe();
  return (
    <div class="card stack" aria-busy="true">
      <div class="card-head">
        <h3 role="status">{job.status === "queued" ? "Waiting for a free worker" : doing}…</h3>
        <div class="row">
          <span class="muted">{percent(job.progress)}</span>
          <CancelJob job={job} look="button" />
        </div>
      </div>
      <progress value={job.progress} aria-label={doing} />
      <p class="muted">
        {job.author !== me.name && `Started by ${job.author}. `}
        {job.waiting} It goes on if you leave this page.
      </p>
    </div>
  );
}

interface Props {
  job: Job;
  doing: string;
  /** Shown once it has succeeded. */
  children: ComponentChildren;
  /** Runs the spec that a remedy has changed, and shows it. */
  onRun?: (spec: Job["spec"]) => Promise<unknown>;
}

const runAndOpen = async (spec: Job["spec"]) =>
  navigate(href(["jobs", (await submitJob(spec)).id]));

/** A job's progress, failure or result. A remedy shown within it runs the job again. */
export function JobState({ onRun = runAndOpen, ...props }: Props) {
  const remedying: Remedying = (remedy) => {
    const spec = remedied(props.job.spec, remedy);
    return spec && (() => onRun(spec));
  };
  return (
    <RemedyContext.Provider value={remedying}>
      <Outcome {...props} />
    </RemedyContext.Provider>
  );
}

function Outcome({ job, doing, children }: Props) {
  if (isActive(job)) return <JobProgress job={job} doing={doing} />;
  if (job.status === "succeeded") return <>{children}</>;
  if (job.status === "cancelled" || !job.error) {
    return <Callout tone="note">{job.error?.detail ?? "This job was cancelled."}</Callout>;
  }
  return (
    <div class="card stack">
      <h3>This job failed, so there is no result</h3>
      <Problem error={new ApiError(job.error)} />
    </div>
  );
}

export const resultPath = (job: Pick<Job, "id">) => route`/jobs/${job.id}/result`;

interface ResultProps<T> {
  job: Job;
  /** Of the result's request. */
  query?: string;
  children: (result: T) => ComponentChildren;
}

export function JobResult<T>({ job, query = "", children }: ResultProps<T>) {
  const result = useQuery<T>({ path: resultPath(job) + query });
  return (
    <Await query={result} what="the result">
      {children}
    </Await>
  );
}
