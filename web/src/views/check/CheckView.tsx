import { max } from "d3-array";
import { useMemo, useState } from "preact/hooks";
import type { JobOf, SpecOf } from "../../api/types";
import { href, setParams, useChoice, useParams } from "../../app/router";
import {
  DesignHint,
  ExpertSettings,
  trainingInWords,
  trainingOf,
} from "../../editors/TrainingFields";
import type { Report } from "../../export/report";
import { Figure } from "../../figures/Figure";
import { type Study, useDesign, useStudy } from "../../study/context";
import { stepOf } from "../../study/scenario";
import { count, estimate, number, percent } from "../../text/format";
import { JOB_LABELS } from "../../text/settings";
import { LEARNERS, scaleName, timeSpan, unitName } from "../../text/words";
import { Checkbox, NumberField, optionsOf, Segments } from "../../ui/fields";
import { Form } from "../../ui/Form";
import { Table, TableCard } from "../../ui/Table";
import { Tabs } from "../../ui/Tabs";
import { Analysis, type EditorProps } from "../Analysis";
import { Finding } from "../Finding";
import { JobResult } from "../jobs/JobState";
import { agreementChart, errorChart, type Evaluation, methodName } from "./charts";
import { Forecasts } from "./Forecasts";

type Check = SpecOf<"evaluate">;
type Method = Evaluation["methods"][number];

const USUAL_HORIZON = 5;
const MAX_HORIZON = 500;
const TABS = { errors: "Errors", agreement: "Predicted against observed", forecasts: "Forecasts" };

function checkInWords(study: Study, check: Check): string {
  const { holdout, horizon = USUAL_HORIZON, prepare } = check;
  const reach = timeSpan(horizon * stepOf(study, prepare), study.dataset.time.unit);
  const rivals = check.compare?.map(
    ({ learner = "linear" }) => `against ${LEARNERS[learner].toLowerCase()}`,
  );
  const settings = [
    count(check.folds ?? 0, "fold"),
    ...trainingInWords(study, check),
    ...(rivals ?? []),
  ];
  return (
    `Forecasts up to ${reach} ahead, for ${holdout === "times" ? "later times" : "subjects"} ` +
    `that the model was not trained on. (${settings.join(", ")})`
  );
}

function CheckEditor({ spec, onRun, aside }: EditorProps<"evaluate">) {
  const study = useStudy();
  const [training, setTraining] = useState(trainingOf(spec));
  const [plan, setPlan] = useState({
    holdout: spec?.holdout ?? (study.dataset.num_subjects > 1 ? "subjects" : "times"),
    folds: spec?.folds ?? 4,
  });
  const [chosen, setChosen] = useState(
    spec && (spec.horizon ?? USUAL_HORIZON) * stepOf(study, spec.prepare),
  );
  const [rivals, setRivals] = useState(spec?.compare?.map(({ learner }) => learner) ?? []);
  const design = useDesign(training.prepare);
  const { step } = design.data ?? study.timeline;
  const visits = design.data?.interventions[0]?.times.slice(0, USUAL_HORIZON) ?? [];
  const followed = max(study.timeline.series, ({ times }) => (times.at(-1) ?? 0) - (times[0] ?? 0));
  const reach =
    chosen ??
    Math.min(
      MAX_HORIZON * step,
      Math.max(step, followed ?? 0),
      Math.max(USUAL_HORIZON * step, ...visits),
    );
  const others = optionsOf(LEARNERS).filter(([id]) => id !== (training.model.learner ?? "linear"));
  const run = () => {
    const compare = others
      .filter(([learner]) => rivals.includes(learner))
      .map(([learner]) => ({ ...training.model, learner, settings: {} }));
    const check: Check = {
      type: "evaluate",
      dataset: study.dataset.id,
      ...training,
      ...plan,
      horizon: Math.max(1, Math.ceil(reach / step - 1e-9)),
      compare,
    };
    return onRun(check);
  };
  return (
    <div class="card">
      <Form
        action="Check the model"
        onSubmit={run}
        aside={aside}
        blocked={design.loading && "Checking the design…"}
      >
        <div>
          <h2>Does the model forecast well?</h2>
          <p class="muted">
            It forecasts samples that it never saw, beside three simple forecasts that are hard to
            beat on real data.
          </p>
        </div>
        <div class="fields">
          <Segments
            label="Hold out"
            value={plan.holdout}
            options={optionsOf({ subjects: "Whole subjects", times: "Later times" })}
            onChange={(holdout) => setPlan({ ...plan, holdout })}
          />
          <NumberField
            label={`${JOB_LABELS.horizon} (${unitName(study.dataset.time.unit)})`}
            min={0}
            max={MAX_HORIZON * step}
            value={Number(reach.toPrecision(12))}
            onChange={setChosen}
          />
          <NumberField
            label={JOB_LABELS.folds}
            integer
            min={1}
            max={100}
            value={plan.folds}
            onChange={(folds) => setPlan({ ...plan, folds })}
          />
        </div>
        <fieldset class="field checks">
          <legend>Also score (slower)</legend>
          <div>
            {others.map(([learner, text]) => (
              <Checkbox
                key={learner}
                label={text}
                checked={rivals.includes(learner)}
                onChange={(on) =>
                  setRivals(on ? [...rivals, learner] : rivals.filter((one) => one !== learner))
                }
              />
            ))}
          </div>
        </fieldset>
        <ExpertSettings training={training} onChange={setTraining} />
        <DesignHint design={design} type="evaluate" />
      </Form>
    </div>
  );
}

const SCORES: [title: string, text: (method: Method) => string][] = [
  ["Method", ({ method }) => methodName(method)],
  ["Mean absolute error", ({ mae }) => estimate(mae)],
  [
    "Against the best naive (90% CI)",
    ({ ratio, ratio_lower: lower, ratio_upper: upper }) =>
      ratio === null
        ? number(ratio)
        : `×${estimate(ratio)}${lower == null ? "" : ` (${estimate(lower)} to ${estimate(upper)})`}`,
  ],
  ["Correlation", ({ correlation }) => estimate(correlation)],
  ["Inside its 90% prediction bounds", ({ coverage }) => percent(coverage)],
];

function CheckResult({ job, result }: { job: JobOf<"evaluate">; result: Evaluation }) {
  const study = useStudy();
  const { dataset } = study;
  const params = useParams();
  const tab = useChoice("tab", ["errors", "agreement", "forecasts"]);
  const methods = result.methods.map(({ method }) => method);
  const method = useChoice("method", [methods[0] ?? "", ...methods]);
  const errors = useMemo(() => errorChart(result), [result]);
  const agreement = useMemo(() => agreementChart(result, method), [result, method]);
  const note =
    `Errors (${scaleName(result.scale)}) over ${count(result.methods[0]?.count ?? 0, "held-out value")}. ` +
    "The best naive forecast is the better of the last value and the subject's mean; under ×1 beats it, and an interval that holds 1 means about the same. " +
    "Unlike the results' 95% intervals, it is a 90% one, so that “better” and “worse” are each a test at 5%.";
  const report: Report = {
    title: `${dataset.name}: model check`,
    question: checkInWords(study, job.spec),
    finding: result.summary,
    charts: () => [errors, agreement].filter(({ rows }) => rows.length > 0),
    table: {
      title: "Scores",
      note,
      rows: result.methods.map((one) =>
        Object.fromEntries(SCORES.map(([title, text]) => [title, text(one)])),
      ),
    },
    methods: result.methods_text,
    notices: result.notices,
    importNotices: dataset.notices,
    version: result.version,
    job,
  };
  const tabs = Object.entries(TABS).map(([name, text]) => ({
    text,
    href: href(["studies", dataset.id, "check"], { tab: name }, params),
    current: name === tab,
  }));
  const methodChoice = (
    <Segments
      label="Method"
      value={method}
      options={methods.map((name) => [name, methodName(name)] as const)}
      onChange={(next) => setParams({ method: next })}
    />
  );
  return (
    <>
      <Finding report={report} />
      <Tabs label="Parts of the check" look="pills" tabs={tabs} />
      {tab === "errors" && (
        <>
          <TableCard title="Scores" rows={result.methods}>
            <Table
              label="Scores"
              rows={result.methods}
              columns={SCORES.map(([title, cell], index) => ({ title, cell, numeric: index > 0 }))}
            />
            <p class="caption">{note}</p>
          </TableCard>
          <Figure chart={errors} />
        </>
      )}
      {tab === "agreement" &&
        (agreement.rows.length > 0 ? (
          <Figure chart={agreement} controls={methodChoice} />
        ) : (
          <p class="no-rows">This job kept no points.</p>
        ))}
      {tab === "forecasts" && <Forecasts check={job.spec} />}
    </>
  );
}

export function CheckView() {
  const study = useStudy();
  const { dataset } = study;
  return (
    <Analysis
      type="evaluate"
      parts={["studies", dataset.id, "check"]}
      dataset={dataset.id}
      doing="Scoring held-out forecasts"
      describe={(spec) => checkInWords(study, spec)}
      editor={(props) => <CheckEditor {...props} />}
      result={(job) => (
        <JobResult<Evaluation> job={job}>
          {(result) => <CheckResult job={job} result={result} />}
        </JobResult>
      )}
    />
  );
}
