import { useMemo } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import type { Api, Intervention, JobOf, Selection } from "../../api/types";
import { setParams, useChoice } from "../../app/router";
import { trainingInWords, trainingOf } from "../../editors/TrainingFields";
import type { Report } from "../../export/report";
import { Figure } from "../../figures/Figure";
import { type Study, useStudy } from "../../study/context";
import { activeIn, stepOf, timesAsked } from "../../study/scenario";
import { count, taxaCount } from "../../text/format";
import { Await } from "../../ui/feedback";
import { optionsOf, Segments } from "../../ui/fields";
import { Analysis, type EditorProps, useJobsOfType } from "../Analysis";
import { Finding } from "../Finding";
import { JobResult, resultPath } from "../jobs/JobState";
import { NoInterventions } from "../NoInterventions";
import { asGiven, type Contrast, contrastOf } from "../select/question";
import { WithTraining } from "../WithTraining";
import { type Band, differenceCharts, doseChart, trajectoriesChart } from "./charts";
import { limitsInWords, scenariosOf, whatIfInWords, type WhatIfSpec } from "./scenarios";
import { MOST_TAXA, type Start, USUAL_TAXA, WhatIfEditor } from "./WhatIfEditor";

type Result = Api["CounterfactualResult"];

const fromContrast = ({ treated, control }: Contrast) => ({
  scenarios: [
    { name: "Control", interventions: control },
    { name: "Treated", interventions: treated },
  ],
});

/** Starts from the latest selection, if there is one: its contrast, settings and strongest taxa. */
function FirstEditor(props: EditorProps<"counterfactual"> & { first: Intervention }) {
  const study = useStudy();
  const history = useJobsOfType("select", study.dataset.id);
  const job = history.data?.find(({ status, spec }) => status === "succeeded" && !spec.moderator);
  const selection = useQuery<Selection>(job ? { path: resultPath(job) } : null);
  const afterSelection = ({ spec }: JobOf<"select">, { taxa }: Selection): Start => {
    const selected = taxa.filter((one) => one.selected).sort((a, b) => (a.p ?? 1) - (b.p ?? 1));
    return {
      ...fromContrast(contrastOf(study, spec)),
      times: timesAsked(spec, stepOf(study, spec.prepare)),
      training: trainingOf(spec),
      taxa: selected.length > 0 ? selected.slice(0, USUAL_TAXA).map(({ taxon }) => taxon) : null,
      group: spec.group,
    };
  };
  const fresh = (): Start => ({
    ...fromContrast({ treated: asGiven(props.first.name), control: {} }),
    times: null,
    training: trainingOf(undefined),
    taxa: null,
    group: undefined,
  });
  return job ? (
    <Await query={selection} what="the latest selection">
      {(result) => <WhatIfEditor {...props} start={afterSelection(job, result)} />}
    </Await>
  ) : (
    <Await query={history} what="the latest selection">
      {() => <WhatIfEditor {...props} start={fresh()} />}
    </Await>
  );
}

function Editor(props: EditorProps<"counterfactual"> & { first: Intervention }) {
  const study = useStudy();
  const { spec } = props;
  if (!spec) return <FirstEditor {...props} />;
  const { fit, group } = spec;
  const taxa = spec.taxa?.slice(0, MOST_TAXA) ?? null;
  return (
    <WithTraining fit={fit}>
      {(training) => (
        <WhatIfEditor
          {...props}
          start={{
            training,
            scenarios: scenariosOf(study, spec),
            times: timesAsked(spec, stepOf(study, training.prepare)),
            taxa,
            group,
          }}
        />
      )}
    </WithTraining>
  );
}

interface ResultProps {
  job: JobOf<"counterfactual">;
  result: Result;
}

function WhatIfResult({ job, result }: ResultProps) {
  const study = useStudy();
  const { spec } = job;
  const band = useChoice<Band>("band", ["mean", "subjects"]);
  const charts = useMemo(
    () =>
      [differenceCharts, trajectoriesChart, doseChart]
        .flatMap((draw) => draw({ spec, result, band }) ?? [])
        .filter(({ rows }) => rows.some(({ mean }) => mean !== null)),
    [spec, result, band],
  );
  const computed = result.scenarios?.map(({ name, interventions }, index) => ({
    ...spec.scenarios[index],
    name,
    interventions: activeIn(interventions, result.notices),
  }));
  const asked = whatIfInWords(study, computed ?? scenariosOf(study, spec));
  const question = [asked, ...limitsInWords(result)].join(" ");
  const subjects = count(result.subjects.length, "subject");
  const taxa = taxaCount(new Set(result.trajectories.map(({ taxon }) => taxon)).size);

  const report: Report = {
    title: `${study.dataset.name}: what if`,
    question,
    finding: `Forecasts of ${taxa} in ${subjects}, under ${count(spec.scenarios.length, "scenario")}.`,
    charts: () => charts,
    methods: result.methods,
    notices: result.notices,
    importNotices: study.dataset.notices,
    version: result.version,
    job,
  };
  return (
    <>
      <Finding report={report} detail={question}>
        <Segments
          label="Bands show"
          value={band}
          options={optionsOf({
            mean: "Uncertainty of the mean",
            subjects: "Spread across subjects",
          })}
          onChange={(next) => setParams({ band: next })}
        />
      </Finding>
      {charts.map((chart) => (
        <Figure key={chart.title} chart={chart} />
      ))}
    </>
  );
}

function settingsInWords(study: Study, { fit, taxa, times }: WhatIfSpec): string {
  const settings = [
    ...(taxa ? [taxaCount(taxa.length)] : []),
    ...(times ? [count(times.length, "time")] : []),
    ...(typeof fit === "string" ? [] : trainingInWords(study, fit)),
  ];
  return settings.length > 0 ? ` (${settings.join(", ")})` : "";
}

export function WhatIfView() {
  const study = useStudy();
  const { dataset } = study;
  const [first] = dataset.intervention_details;
  if (!first) return <NoInterventions />;
  return (
    <Analysis
      type="counterfactual"
      parts={["studies", dataset.id, "what-if"]}
      dataset={dataset.id}
      doing="Forecasting the scenarios"
      describe={(spec) =>
        whatIfInWords(study, scenariosOf(study, spec)) + settingsInWords(study, spec)
      }
      controls={() => <p />}
      editor={(props) => <Editor {...props} first={first} />}
      result={(job) => (
        <JobResult<Result> job={job}>
          {(result) => <WhatIfResult job={job} result={result} />}
        </JobResult>
      )}
    />
  );
}
