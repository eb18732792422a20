// A forecast of one subject, drawn over what was observed.
import { useMemo } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import type { Api, JobOf, Series, Training } from "../../api/types";
import { setParams, useChoice, useParams } from "../../app/router";
import { curlForJob } from "../../export/curl";
import { Figure } from "../../figures/Figure";
import { seriesRequest, usePreparedTaxa, useStudy } from "../../study/context";
import { isRoutine } from "../../text/notices";
import { zipTaxa } from "../../text/taxa";
import { CurlButton } from "../../ui/Copy";
import { Await, Notices } from "../../ui/feedback";
import { plainOptions, SelectField } from "../../ui/fields";
import { TaxonPicker } from "../../ui/TaxonPicker";
import { Caveats } from "../Finding";
import { JobResult } from "../jobs/JobState";
import { WithTraining } from "../WithTraining";
import { forecastChart } from "./charts";

type Forecast = Api["ForecastResult"];

const USUAL_TAXA = 8;
const MOST_TAXA = 24;

function ForecastFigure({ result, observed }: { result: Forecast; observed: Series }) {
  const chart = useMemo(() => forecastChart(result, observed), [result, observed]);
  return observed.taxa.length > 0 ? <Figure chart={chart} /> : null;
}

interface Props {
  job: JobOf<"forecast">;
  result: Forecast;
  training: Training;
}

function Loaded({ job, result, training }: Props) {
  const { dataset } = useStudy();
  const { seed } = training;
  const prepare = { ...training.prepare, step: null };
  const prepared = usePreparedTaxa(prepare);
  const [first = "", ...others] = result.series.map(({ subject }) => subject);
  const subject = useChoice("subject", [first, ...others]);
  const asked = useParams().getAll("taxon");
  const known = new Set(result.taxa);
  const forecast = prepared.data?.map(({ taxon }) => taxon).filter((id) => known.has(id));
  const taxa =
    asked.length > 0 ? asked.filter((id) => known.has(id)) : forecast?.slice(0, USUAL_TAXA);
  const observed = useQuery<Series>(
    taxa ? seriesRequest(dataset.id, { taxa, subjects: [subject], prepare, seed }) : null,
  );
  return (
    <>
      <div class="card stack">
        <div class="fields">
          {others.length > 0 && (
            <SelectField
              label="Subject"
              value={subject}
              options={plainOptions([first, ...others])}
              onChange={(next) => setParams({ subject: next })}
            />
          )}
          <TaxonPicker
            taxa={zipTaxa(result.taxa, result.labels)}
            value={taxa ?? []}
            max={MOST_TAXA}
            onChange={(ids) => setParams({ taxon: ids.length > 0 ? ids : "" })}
          />
        </div>
        <Caveats notices={result.notices} />
        <div class="row spread">
          <Notices notices={result.notices.filter(isRoutine)} />
          <CurlButton command={curlForJob(job)} />
        </div>
      </div>
      <Await query={prepared.error ? { ...prepared, data: undefined } : observed} what="the data">
        {(series) => <ForecastFigure result={result} observed={series} />}
      </Await>
    </>
  );
}

export const ForecastResult = ({ job }: { job: JobOf<"forecast"> }) => (
  <WithTraining fit={job.spec.fit}>
    {(training) => (
      <JobResult<Forecast> job={job}>
        {(result) => <Loaded job={job} result={result} training={training} />}
      </JobResult>
    )}
  </WithTraining>
);
