import type { ComponentChildren } from "preact";
import { useJob } from "../api/jobs";
import type { JobOf, JobType } from "../api/types";
import { useParams } from "../app/router";
import { useStudy } from "../study/context";
import { Await, Callout } from "../ui/feedback";
import { JobState } from "./jobs/JobState";

interface Props<T extends JobType> {
  type: T;
  doing: string;
  children: (job: JobOf<T>) => ComponentChildren;
}

/** The job in the address, of a type that is started from another view or by a script. */
export function LoneJob<T extends JobType>({ type, doing, children }: Props<T>) {
  const { dataset } = useStudy();
  const id = useParams().get("job");
  const query = useJob(id);
  const astray = <Callout tone="warning">This address names no such job of this study.</Callout>;
  if (id === null) return astray;
  return (
    <Await query={query} what="the job">
      {(job) =>
        job.type === type && job.dataset === dataset.id ? (
          <JobState job={job} doing={doing}>
            {children(job as JobOf<T>)}
          </JobState>
        ) : (
          astray
        )
      }
    </Await>
  );
}
