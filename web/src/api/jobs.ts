import { useEffect, useState } from "preact/hooks";
import { ApiError, asError, call, callPatiently, route } from "./client";
import type { Query } from "./hooks";
import type { Job, JobSpec } from "./types";

export const isActive = (job: Pick<Job, "status">) =>
  job.status === "queued" || job.status === "running";

export const submitJob = (spec: JobSpec) =>
  call<Job>({ method: "POST", path: "/jobs", body: spec });

export const cancelJob = (id: string) =>
  call<Job>({ method: "POST", path: route`/jobs/${id}/cancel` });

/** Reports the job about once a second, and gives it when it has ended. It outlasts a restart. */
async function follow(id: string, onUpdate?: (job: Job) => void, signal?: AbortSignal) {
  for (let query = ""; ; query = "?wait=1") {
    const job = await callPatiently<Job>({ path: route`/jobs/${id}` + query }, signal);
    onUpdate?.(job);
    if (!isActive(job)) return job;
  }
}

/** Waits for a job, and throws unless it succeeds. */
export async function finishJob(id: string, onUpdate?: (job: Job) => void): Promise<Job> {
  const job = await follow(id, onUpdate);
  if (job.status === "succeeded") return job;
  throw job.error ? new ApiError(job.error) : new Error("The job was cancelled.");
}

export function useJob(id: string | null): Query<Job> {
  const [round, setRound] = useState(0);
  const [reply, setReply] = useState<{ id?: string; data?: Job; error?: Error }>({});
  useEffect(() => {
    if (id === null) return undefined;
    const stop = new AbortController();
    follow(id, (data) => setReply({ id, data }), stop.signal).catch(
      (thrown) => stop.signal.aborted || setReply({ id, error: asError(thrown) }),
    );
    return () => stop.abort();
  }, [id, round]);
  const reload = () => setRound(round + 1);
  return reply.id === id ? { ...reply, loading: false, reload } : { loading: id !== null, reload };
}
