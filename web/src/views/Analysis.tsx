// The frame of every view that edits a spec, runs it, and shows its result.
import type { ComponentChildren } from "preact";
import { useContext, useEffect } from "preact/hooks";
import { route } from "../api/client";
import { useQuery } from "../api/hooks";
import { submitJob, useJob } from "../api/jobs";
import type { Api, JobOf, JobType, SpecOf } from "../api/types";
import { href, navigate, setParams, useParams } from "../app/router";
import { useMe } from "../app/session";
import { StudyContext } from "../study/context";
import { dateTime } from "../text/format";
import { distinctTitles } from "../text/titles";
import { Await, Callout, Loading } from "../ui/feedback";
import { JobState } from "./jobs/JobState";

export interface EditorProps<T extends JobType> {
  /** The spec to start from. */
  spec: SpecOf<T> | undefined;
  onRun: (spec: SpecOf<T>) => Promise<JobOf<T>>;
  /** Returns to the result, if there is one. */
  aside: ComponentChildren;
}

interface Props<T extends JobType> {
  /** Several types may share a view, and its history. */
  type: T | T[];
  /** The view's address. */
  parts: string[];
  dataset: string | null;
  doing: string;
  /** Says what a spec asks, in a sentence. */
  describe: (spec: SpecOf<T>) => string;
  /** Stands above a result, in place of that sentence. */
  controls?: (job: JobOf<T>) => ComponentChildren;
  editor: (props: EditorProps<T>) => ComponentChildren;
  result: (job: JobOf<T>) => ComponentChildren;
}

/** The newest first. */
export function useJobsOfType<T extends JobType>(type: T | T[], dataset: string | null) {
  const scope = dataset === null ? "" : route`&dataset=${dataset}`;
  const query = useQuery<Api["JobList"][]>(
    [type].flat().map((one) => ({ path: route`/jobs?type=${one}` + scope })),
  );
  const jobs = query.data?.flatMap(({ items }) => items as JobOf<T>[]);
  return { ...query, data: jobs?.sort((a, b) => b.created.localeCompare(a.created)) };
}

export function Analysis<T extends JobType>(props: Props<T>) {
  const { type, parts, dataset, doing, describe, controls, editor, result } = props;
  const params = useParams();
  const { name: me, read_only: readOnly } = useMe();
  const unit = useContext(StudyContext)?.dataset.time.unit;
  const id = params.get("job");
  const editing = params.has("edit");
  const history = useJobsOfType(type, dataset);
  const current = useJob(id);
  const { reload } = history;
  useEffect(reload, [id, reload]);

  // A study's analyses are common to all who see it, whereas a plan is its author's.
  const kept = history.data
    ?.filter(({ status }) => status !== "cancelled" && status !== "failed")
    .filter(({ author }) => dataset !== null || author === me);
  const latest = id === null && !editing ? kept?.[0]?.id : undefined;
  useEffect(() => {
    if (latest) setParams({ job: latest });
  }, [latest]);

  const onRun = async (spec: SpecOf<T>) => {
    const job = (await submitJob(spec)) as JobOf<T>;
    navigate(href(parts, { job: job.id }));
    scrollTo(0, 0);
    return job;
  };
  if (id === null) {
    return (
      <Await query={history} what="earlier analyses">
        {() =>
          latest ? <Loading what="the analysis" /> : editor({ spec: undefined, onRun, aside: null })
        }
      </Await>
    );
  }

  const show = (job: JobOf<T>) => {
    if (
      ![type].flat().some((one) => one === job.type) ||
      (dataset !== null && job.dataset !== dataset)
    ) {
      return (
        <Callout tone="warning">
          That job belongs to <a href={href(["jobs", job.id])}>another view</a>.
        </Callout>
      );
    }
    if (editing) {
      const aside = (
        <a class="button quiet" href={href(parts, { edit: null }, params)}>
          Back to the result
        </a>
      );
      return editor({ spec: job.spec, onRun, aside });
    }
    const runs = kept ?? [];
    const titles = distinctTitles(
      runs.map(({ spec }) => spec),
      describe,
      unit,
    );
    const others = runs
      .map((run, index) => ({ ...run, title: titles[index] }))
      .filter((other) => other.id !== job.id);
    return (
      <>
        <div class="question">
          {controls ? controls(job) : <p>{describe(job.spec)}</p>}
          <div class="row">
            {others.length > 0 && (
              <select
                aria-label="Other analyses"
                value=""
                onChange={(event) => navigate(href(parts, { job: event.currentTarget.value }))}
              >
                <option value="">Other analyses ({others.length})</option>
                {others.map((other) => (
                  <option key={other.id} value={other.id}>
                    {other.title} · {dateTime(other.created)}
                  </option>
                ))}
              </select>
            )}
            {!readOnly && (
              <a class="button" href={href(parts, { edit: 1 }, params)}>
                Change and run again
              </a>
            )}
          </div>
        </div>
        <JobState key={job.id} job={job} doing={doing} onRun={(spec) => onRun(spec as SpecOf<T>)}>
          {result(job)}
        </JobState>
      </>
    );
  };
  return (
    <Await query={current} what="the analysis">
      {(job) => show(job as JobOf<T>)}
    </Await>
  );
}
