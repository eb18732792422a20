import type { ComponentChildren } from "preact";
import { route } from "../api/client";
import { useQuery } from "../api/hooks";
import type { Api, JobOf, Training } from "../api/types";
import { trainingOf } from "../editors/TrainingFields";
import { Await } from "../ui/feedback";

interface FitProps {
  fit: Api["FitReference"];
  children: (training: Training) => ComponentChildren;
}

/** A script may have named its fit by a job's id. */
export function WithTraining({ fit, children }: FitProps) {
  const job = useQuery<JobOf<"fit">>(
    typeof fit === "string" ? { path: route`/jobs/${fit}` } : null,
  );
  if (typeof fit !== "string") return <>{children(trainingOf(fit))}</>;
  return (
    <Await query={job} what="the model's settings">
      {({ spec }) => children(trainingOf(spec))}
    </Await>
  );
}
