// The host's part of the results page: its measurements, and the taxa that go with them.
import { useMemo } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import type { Job, Notice } from "../../api/types";
import { closeOver, openOver, useParams } from "../../app/router";
import { Figure } from "../../figures/Figure";
import { useStudy } from "../../study/context";
import { Dialog } from "../../ui/Dialog";
import { Await } from "../../ui/feedback";
import { type Run, RunState } from "../Companion";
import { Caveats, MethodsCard } from "../Finding";
import { JobResult, resultPath } from "../jobs/JobState";
import { LoneJob } from "../LoneJob";
import { comparesHosts } from "../outcomes";
import { newIn, Part, TextTable } from "../Part";
import { RateField, useRate } from "../select/QuickSettings";
import { Associations, PairDialog } from "./Associations";
import { hostChangeChart, measurementsChart } from "./charts";
import { hostNotices, hostQuery, MOST_PANELS } from "./report";
import { measurementTable } from "./tables";
import { type Host, type Measurement, narrowed, surestFirst } from "./types";

const DOING = "Testing the measurements";

interface Props {
  job: Job;
  result: Host;
}

function Values({ results, total }: { results: Host[]; total: number }) {
  const study = useStudy();
  const chart = useMemo(() => measurementsChart(study, results, total), [study, results, total]);
  return chart ? <Figure chart={chart} /> : null;
}

function Figures({ job, result, shown, total }: Props & { shown: Measurement[]; total: number }) {
  const study = useStudy();
  const path = resultPath(job) + hostQuery(result.fdr);
  const values = useQuery<Host[]>(shown.map(({ name }) => narrowed(path, name)));
  const ofHosts = comparesHosts(job);
  const change = useMemo(
    () => hostChangeChart(study, result, shown, ofHosts),
    [study, result, shown, ofHosts],
  );
  return (
    <>
      <Await query={values} what="the measurements">
        {(results) => <Values results={results} total={total} />}
      </Await>
      {change && <Figure chart={change} />}
    </>
  );
}

function MeasurementDialog({ job, result, one }: Props & { one: Measurement }) {
  const shown = useMemo(() => [one], [one]);
  return (
    <Dialog wide title={one.label} onClose={() => closeOver("measurement")}>
      <p>
        {one.summary ??
          (one.p === null
            ? "It could not be tested."
            : `Not selected at q = ${result.fdr}, which does not show that it stayed the same.`)}
      </p>
      <Caveats notices={one.notices} />
      <div class="columns">
        <Figures job={job} result={result} shown={shown} total={1} />
      </div>
    </Dialog>
  );
}

function Whole({ job, result, said = [] }: Props & { said?: Notice[] }) {
  const study = useStudy();
  const params = useParams();
  const all = useMemo(() => surestFirst(result), [result]);
  const shown = useMemo(() => all.slice(0, MOST_PANELS), [all]);
  const opened = all.find(({ name }) => name === params.get("measurement"));
  const partner = params.get("with");
  const pair = result.associations.find(
    ({ measurement, taxon }) => measurement === opened?.name && taxon === partner,
  );
  return (
    <>
      <Part
        title="The host"
        job={job}
        query={hostQuery(result.fdr)}
        finding={result.summary}
        notices={newIn(hostNotices(result), said)}
      >
        <TextTable
          table={measurementTable(study, result, comparesHosts(job))}
          onOpen={(place) => openOver({ measurement: all[place]?.name })}
        />
      </Part>
      <Figures job={job} result={result} shown={shown} total={all.length} />
      {result.associations.length > 0 && <Associations result={result} />}
      <MethodsCard text={result.methods} />
      {pair && <PairDialog job={job} rate={result.fdr} pair={pair} />}
      {opened && !pair && <MeasurementDialog job={job} result={result} one={opened} />}
    </>
  );
}

export const HostPart = ({ run, said }: { run: Run<Host>; said: Notice[] }) => (
  <RunState
    run={run}
    doing={DOING}
    action="Test the measurements"
    offer={<h3>Did the host's measurements respond, and which taxa go with them?</h3>}
  >
    {(job, result) => <Whole job={job} result={result} said={said} />}
  </RunState>
);

function AtRate({ job, spec }: { job: Job; spec: { fdr?: number } }) {
  return (
    <>
      <RateField spec={spec} />
      <JobResult<Host> job={job} query={hostQuery(useRate(spec))}>
        {(result) => <Whole job={job} result={result} />}
      </JobResult>
    </>
  );
}

export const HostView = () => (
  <LoneJob type="host" doing={DOING}>
    {(job) => <AtRate job={job} spec={job.spec} />}
  </LoneJob>
);
