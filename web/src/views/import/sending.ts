import { useState } from "preact/hooks";
import { call, isPassing } from "../../api/client";
import { finishJob } from "../../api/jobs";
import { sameSpec } from "../../api/specs";
import type { Job } from "../../api/types";
import type { Attempt } from "./draft";

/** Browsers offer randomUUID only over HTTPS and on loopback. */
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Imports so that a lost reply, a reload or a second press never makes a second study. */
export function useSending(restored: Attempt | undefined) {
  const [attempt, setAttempt] = useState(restored);
  const [job, setJob] = useState<Job>();

  /** Gives the id of the study. */
  const finish = async (next: Attempt): Promise<string> => {
    setAttempt(next);
    try {
      const headers = { Prefer: "respond-async", "Idempotency-Key": next.key };
      const id =
        next.job ??
        (await call<Job>({ method: "POST", path: "/datasets", body: next.request, headers })).id;
      setAttempt({ ...next, job: id });
      return (await finishJob(id, setJob)).dataset ?? "";
    } catch (error) {
      if (!isPassing(error)) setAttempt(undefined);
      throw error;
    } finally {
      setJob(undefined);
    }
  };

  /** If an earlier request made a study after all, a changed one revises that. */
  const send = async (request: object): Promise<string> => {
    if (!attempt) return finish({ key: newKey(), request });
    if (sameSpec(attempt.request, request)) return finish(attempt);
    const made = await finish(attempt).catch((error: Error) =>
      isPassing(error) ? Promise.reject(error) : undefined,
    );
    return finish({ key: newKey(), request: made ? { ...request, revises: made } : request });
  };
  return { attempt, job, send };
}
