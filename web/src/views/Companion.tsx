// A job that goes with the one on the screen, such as the community's beside a selection.
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Query, useAction } from "../api/hooks";
import { submitJob, useJob } from "../api/jobs";
import { sameSpec } from "../api/specs";
import type { Job, JobType, SpecOf } from "../api/types";
import { useMe } from "../app/session";
import { Await, Loading, Problem } from "../ui/feedback";
import { Form } from "../ui/Form";
import { useJobsOfType } from "./Analysis";
import { JobState } from "./jobs/JobState";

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
