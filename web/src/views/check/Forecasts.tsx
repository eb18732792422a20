// Forecasts of one held-out subject, drawn over what was observed.
import { useMemo, useState } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import { submitJob, useJob } from "../../api/jobs";
import { sameSpec } from "../../api/specs";
import type { Api, JobOf, Series, SpecOf, SubjectSeries } from "../../api/types";
import { setParams, useParams } from "../../app/router";
import { trainingOf } from "../../editors/TrainingFields";
import { curlForJob } from "../../export/curl";
import { Figure } from "../../figures/Figure";
import { seriesRequest, type Study, usePreparedTaxa, useStudy } from "../../study/context";
import { spansOf, subjectsInOrder } from "../../study/exposure";
import { CurlButton } from "../../ui/Copy";
import { Await, Notices } from "../../ui/feedback";
import { SelectField } from "../../ui/fields";
import { Form } from "../../ui/Form";
import { TaxonPicker } from "../../ui/TaxonPicker";
import { useJobsOfType } from "../Analysis";
import { JobResult, JobState } from "../jobs/JobState";
import { forecastChart } from "./charts";

type Check = SpecOf<"evaluate">;
type Forecast = Api["ForecastResult"];

const USUAL_TAXA = 8;
const MOST_TAXA = 24;

export const candidates = ({ timeline }: Study, check: Check) =>
  subjectsInOrder(timeline).filter(
    ({ subject, times }) =>
      times.length > 1 && (check.prepare?.subjects?.includes(subject) ?? true),
  );

/** The last sample before the first intervention, or else the middle one. */
function originOf(subject: SubjectSeries): number | undefined {
  const [first] = spansOf(subject);
  const before = first && subject.times.findLast((time) => time <= first.from);
  return before ?? subject.times[Math.floor((subject.times.length - 1) / 2)];
}

/** Holds out what the check does: the subject, or everything after the origin. */
export function forecastSpec(study: Study, check: Check, held: SubjectSeries): SpecOf<"forecast"> {
  const training = trainingOf(check);
  const origin = originOf(held);
  const others = candidates(study, check).flatMap(({ subject }) =>
    subject === held.subject ? [] : [subject],
  );
  const limit = check.holdout === "times" ? { until: origin } : { subjects: others };
  return {
    type: "forecast",
    fit: { dataset: check.dataset, ...training, prepare: { ...training.prepare, ...limit } },
    horizon: check.horizon,
    subjects: [held.subject],
    origin,
  };
}

const inlineFit = ({ spec }: JobOf<"forecast">) => (typeof spec.fit === "string" ? null : spec.fit);

/** Whether a forecast job is one that forecastSpec gives for this check. */
function belongs(study: Study, check: Check, job: JobOf<"forecast">): boolean {
  const held = candidates(study, check).find(({ subject }) => subject === job.spec.subjects?.[0]);
  if (!held || job.spec.interventions) return false;
  const essence = ({ fit, horizon, subjects, origin }: SpecOf<"forecast">) => ({
    training: typeof fit === "string" ? fit : trainingOf(fit),
    horizon,
    subjects,
    origin,
  });
  return sameSpec(essence(job.spec), essence(forecastSpec(study, check, held)));
}

function ForecastFigure({ result, observed }: { result: Forecast; observed: Series }) {
  const chart = useMemo(() => forecastChart(result, observed), [result, observed]);
  return observed.taxa.length > 0 ? <Figure chart={chart} /> : null;
}

function ForecastResult({ job, result }: { job: JobOf<"forecast">; result: Forecast }) {
  const { dataset } = useStudy();
  const { prepare = {}, seed } = inlineFit(job) ?? {};
  const prepared = usePreparedTaxa(prepare);
  const asked = useParams().getAll("taxon");
  const usual = prepared.data?.slice(0, USUAL_TAXA).map(({ taxon }) => taxon);
  const taxa = (asked.length > 0 ? asked : usual)?.filter((id) => result.taxa.includes(id));
  const observed = useQuery<Series>(
    taxa ? seriesRequest(dataset.id, { taxa, subjects: job.spec.subjects, prepare, seed }) : null,
  );
  return (
    <>
      <div class="card stack">
        <TaxonPicker
          taxa={prepared.data ?? []}
          value={taxa ?? []}
          max={MOST_TAXA}
          onChange={(ids) => setParams({ taxon: ids.length > 0 ? ids : "" })}
        />
        <Notices notices={result.notices} />
      </div>
      <Await query={prepared.error ? { ...prepared, data: undefined } : observed} what="the data">
        {(series) => <ForecastFigure result={result} observed={series} />}
      </Await>
    </>
  );
}

export function Forecasts({ check }: { check: Check }) {
  const study = useStudy();
  const subjects = candidates(study, check);
  const history = useJobsOfType("forecast", check.dataset);
  const own = history.data?.filter((job) => belongs(study, check, job));
  const current = useJob(useParams().get("forecast") ?? own?.[0]?.id ?? null);
  const job = current.data as JobOf<"forecast"> | undefined;
  const [chosen, setChosen] = useState<SubjectSeries>();
  const held =
    chosen ?? subjects.find(({ subject }) => subject === job?.spec.subjects?.[0]) ?? subjects[0];
  if (!held) return null;
  const run = async () => {
    setParams({ forecast: (await submitJob(forecastSpec(study, check, held))).id });
  };
  return (
    <>
      <div class="card">
        <Form
          inline
          action="Hold out and forecast"
          onSubmit={run}
          aside={job && <CurlButton command={curlForJob(job)} />}
        >
          <SelectField
            label="Subject"
            value={held}
            options={subjects.map((one) => [one, one.subject] as const)}
            onChange={setChosen}
          />
        </Form>
      </div>
      {(job ?? current.error) && (
        <Await query={current} what="the forecast">
          {() =>
            job?.type === "forecast" && (
              <JobState key={job.id} job={job} doing="Forecasting">
                <JobResult<Forecast> job={job}>
                  {(result) => <ForecastResult job={job} result={result} />}
                </JobResult>
              </JobState>
            )
          }
        </Await>
      )}
    </>
  );
}
