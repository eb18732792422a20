// A job that goes with the one on the screen, such as the community's beside a selection.
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { call, route } from "../api/client";
import { type Query, useAction, useQuery } from "../api/hooks";
import { finishJob, isActive, submitJob, useJob } from "../api/jobs";
import { sameSpec } from "../api/specs";
import type { Api, Job, JobOf, JobType, SpecOf } from "../api/types";
import { useMe } from "../app/session";
import { Await, Loading, Problem } from "../ui/feedback";
import { Form } from "../ui/Form";
import { useJobsOfType } from "./Analysis";
import { JobState, resultPath } from "./jobs/JobState";

export interface Companion {
  /** Null if nobody has run it. */
  job: Query<Job | null>;
  run: () => Promise<void>;
}

interface Options<T extends JobType> {
  /** Starts the job unasked, if there never was one. */
  eager?: boolean;
  /** What of a spec must agree, as the server fills in more. */
  essence: (spec: SpecOf<T>) => object;
}

/** Finds the latest job with this spec. */
export function useCompanion<T extends JobType>(
  spec: SpecOf<T> & { type: T },
  dataset: string,
  options: Options<T>,
) {
  const { eager = false, essence } = options;
  const history = useJobsOfType<T>(spec.type, dataset);
  const wanted = JSON.stringify(essence(spec));
  const [own, setOwn] = useState<{ wanted: string; id: string }>();
  const listed = history.data?.find((job) => sameSpec(essence(job.spec), essence(spec)));
  const match = own?.wanted === wanted ? own.id : listed?.id;
  const found = useJob(match ?? null);
  const starting = useAction();
  const started = useRef("");
  const run = async () => {
    setOwn({ wanted, id: (await submitJob(spec)).id });
    history.reload();
  };
  const due = !useMe().read_only && eager && history.data !== undefined && !match;
  useEffect(() => {
    if (!due || started.current === wanted) return;
    started.current = wanted;
    starting.run(run);
  });
  const none = { ...history, data: history.data && !due ? null : undefined };
  const job = match ? found : { ...none, error: history.error ?? starting.error };
  return { job, run } satisfies Companion;
}

/** A companion whose result is wanted too. */
export interface Kind<T extends JobType> extends Pick<Options<T>, "essence"> {
  spec: SpecOf<T> & { type: T; dataset: string };
  /** Of the result's request. */
  query: string;
}

export interface Run<R> {
  companion: Companion;
  result: Query<R>;
  /** Whether a result is on its way. */
  pending: boolean;
}

export function useRun<T extends JobType, R>(kind: Kind<T>, eager: boolean): Run<R> {
  const companion = useCompanion(kind.spec, kind.spec.dataset, { eager, essence: kind.essence });
  const { data: job, error } = companion.job;
  const result = useQuery<R>(
    job?.status === "succeeded" ? { path: resultPath(job) + kind.query } : null,
  );
  const pending =
    !error && (job === undefined || (job !== null && isActive(job)) || result.loading);
  return { companion, result, pending };
}

/** Its job and result, for a report. It is run if nobody has; a failure is thrown. */
export async function obtain<T extends JobType, R>({ spec, essence, query }: Kind<T>) {
  const path = route`/jobs?type=${spec.type}&dataset=${spec.dataset}`;
  const known = ((await call<Api["JobList"]>({ path })).items as JobOf<T>[]).find(
    (job) => job.status !== "cancelled" && sameSpec(essence(job.spec), essence(spec)),
  );
  const job = await finishJob((known ?? (await submitJob(spec))).id);
  return { job, result: await call<R>({ path: resultPath(job) + query }) };
}

interface Props {
  companion: Companion;
  doing: string;
  /** The text of the button that starts it, and what stands above that. */
  action: string;
  offer: ComponentChildren;
  children: (job: Job) => ComponentChildren;
}

export function CompanionState({ companion, doing, action, offer, children }: Props) {
  const { job: query, run } = companion;
  if (query.error) return <Problem error={query.error} />;
  if (query.data === undefined) return <Loading what="the analysis" />;
  const form = (
    <div class="card">
      <Form action={action} onSubmit={run}>
        {offer}
      </Form>
    </div>
  );
  return (
    <Await query={query} what="the analysis">
      {(job) => (
        <>
          {job && (
            <JobState key={job.id} job={job} doing={doing}>
              {children(job)}
            </JobState>
          )}
          {(!job || job.status === "failed" || job.status === "cancelled") && form}
        </>
      )}
    </Await>
  );
}

interface RunProps<R> extends Omit<Props, "companion" | "children"> {
  run: Run<R>;
  children: (job: Job, result: R) => ComponentChildren;
}

export const RunState = <R,>({ run, children, ...words }: RunProps<R>) => (
  <CompanionState companion={run.companion} {...words}>
    {(job) => (
      <Await query={run.result} what="the result">
        {(result) => children(job, result)}
      </Await>
    )}
  </CompanionState>
);
