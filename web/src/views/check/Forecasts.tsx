import type { JobOf, SpecOf, SubjectSeries } from "../../api/types";
import { setParams, useParams } from "../../app/router";
import { trainingOf } from "../../editors/TrainingFields";
import { type Study, useStudy } from "../../study/context";
import { spansOf, subjectsInOrder } from "../../study/exposure";
import { stepOf } from "../../study/scenario";
import { SelectField } from "../../ui/fields";
import { CompanionState, useCompanion } from "../Companion";
import { LoneJob } from "../LoneJob";
import { ForecastResult } from "./ForecastResult";

type Check = SpecOf<"evaluate">;
type ForecastSpec = SpecOf<"forecast">;

const candidates = ({ timeline }: Study, { prepare = {} }: Check) =>
  subjectsInOrder(timeline).filter(
    ({ subject, times }) =>
      new Set(times).size > 1 &&
      (prepare.subjects?.includes(subject) ?? true) &&
      !prepare.exclude?.subjects?.includes(subject),
  );

const middleOf = (times: number[]) => times[Math.floor(times.length / 2)];

/** A sample that a later one follows. For a subject that is held out, it is the last before the
 * first course. Where times are, it is well into that course, or nothing could be learned of it. */
function originOf(subject: SubjectSeries, { holdout }: Check): number {
  const earlier = [...new Set(subject.times)].slice(0, -1);
  const start = spansOf(subject)[0]?.from;
  if (start === undefined) return middleOf(earlier) ?? 0;
  const origin =
    holdout === "times"
      ? middleOf(earlier.filter((time) => time > start))
      : earlier.findLast((time) => time <= start);
  return origin ?? middleOf(earlier) ?? 0;
}

/** Holds out what the check does: the subject, or everything after the origin. */
function forecastSpec(study: Study, check: Check, held: SubjectSeries): ForecastSpec {
  const training = trainingOf(check);
  const origin = originOf(held, check);
  const others = candidates(study, check).flatMap(({ subject }) =>
    subject === held.subject ? [] : [subject],
  );
  const later = [...new Set(held.times)].filter((time) => time > origin);
  const reach = origin + ((check.horizon ?? 1) + 0.5) * stepOf(study, check.prepare);
  const scored = later.filter((time, at) => at === 0 || time < reach);
  const limit = check.holdout === "times" ? { until: origin } : { subjects: others };
  return {
    type: "forecast",
    fit: { dataset: check.dataset, ...training, prepare: { ...training.prepare, ...limit } },
    times: scored.map((time) => Number((time - origin).toPrecision(12))),
    subjects: [held.subject],
    origin,
    interventions: null,
    taxa: null,
  };
}

const essence = ({ fit, times, subjects, origin, interventions, taxa }: ForecastSpec) => ({
  fit: typeof fit === "string" ? fit : trainingOf(fit),
  ...{ times, subjects, origin, interventions, taxa },
});

function HeldOut({ check, held }: { check: Check; held: SubjectSeries }) {
  const spec = forecastSpec(useStudy(), check, held);
  const companion = useCompanion(spec, check.dataset, { eager: true, essence });
  const offer = <p>The model is trained again, without the samples that it is to forecast.</p>;
  return (
    <CompanionState
      companion={companion}
      doing="Forecasting"
      action="Hold out and forecast"
      offer={offer}
    >
      {(job) => <ForecastResult job={job as JobOf<"forecast">} />}
    </CompanionState>
  );
}

/** Forecasts of one held-out subject. */
export function Forecasts({ check }: { check: Check }) {
  const subjects = candidates(useStudy(), check);
  const asked = useParams().get("subject");
  const exposed = subjects.find((one) => spansOf(one).length > 0);
  const held = subjects.find(({ subject }) => subject === asked) ?? exposed ?? subjects[0];
  if (!held) return <p class="no-rows">No subject was sampled at two times.</p>;
  return (
    <>
      <SelectField
        label="Subject"
        value={held}
        options={subjects.map((one) => [one, one.subject] as const)}
        onChange={({ subject }) => setParams({ subject })}
      />
      <HeldOut key={held.subject} check={check} held={held} />
    </>
  );
}

export const ForecastView = () => (
  <LoneJob type="forecast" doing="Forecasting">
    {(job) => <ForecastResult job={job} />}
  </LoneJob>
);
