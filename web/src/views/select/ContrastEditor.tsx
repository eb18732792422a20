import { useState } from "preact/hooks";
import type { Intervention } from "../../api/types";
import {
  hostFactors,
  ModeratorFields,
  withCovariates,
  withoutCovariates,
} from "../../editors/CovariateFields";
import { GroupField, useGroupQuestion } from "../../editors/GroupField";
import { MAX_HORIZON, ScenarioEditor } from "../../editors/ScenarioEditor";
import { DesignHint, ExpertSettings, trainingOf } from "../../editors/TrainingFields";
import { useDesign, useStudy } from "../../study/context";
import { differing, fitToHorizon, usualContrast } from "../../study/scenario";
import { Callout } from "../../ui/feedback";
import { Checkbox, NumberField, Segments } from "../../ui/fields";
import { Form } from "../../ui/Form";
import type { EditorProps } from "../Analysis";
import { contrastInWords, contrastOf } from "./reading";

export function ContrastEditor(props: EditorProps<"select"> & { first: Intervention }) {
  const { spec, onRun, aside, first } = props;
  const study = useStudy();
  const { dataset, timeline } = study;
  const [training, setTraining] = useState(
    withoutCovariates(trainingOf(spec), [spec?.moderator?.covariate]),
  );
  const [contrast, setContrast] = useState(() =>
    spec ? contrastOf(spec) : usualContrast(study, first, timeline.step),
  );
  const [moderator, setModerator] = useState(spec?.moderator ?? null);
  const [group, setGroup] = useState(spec?.group);
  const [rule, setRule] = useState({
    fdr: spec?.fdr ?? 0.2,
    splits: spec?.splits ?? 25,
    shift: spec?.shift ?? true,
  });
  const design = useDesign(training.prepare);
  const cages = useGroupQuestion(group);
  const clock = design.data ?? timeline;
  const { treated, control, horizon } = contrast;
  const contrasted = differing(dataset, treated, control, horizon);
  const confounded = design.data?.interventions.filter(
    (checked) => checked.confounded && contrasted.some(({ name }) => name === checked.name),
  );

  const run = () =>
    onRun({
      type: "select",
      dataset: dataset.id,
      ...training,
      prepare: withCovariates(training.prepare, moderator ? [moderator.covariate] : []),
      treated: fitToHorizon(treated, dataset, horizon),
      control: fitToHorizon(control, dataset, horizon),
      horizon,
      moderator,
      group,
      ...rule,
    });
  const groupField = <GroupField group={group} onChange={setGroup} />;
  return (
    <div class="card">
      <Form
        action="Find the taxa"
        onSubmit={run}
        aside={aside}
        blocked={contrasted.length === 0 ? "The two scenarios are the same." : cages.blocked}
      >
        <div>
          <h2>Which taxa moved, and when?</h2>
          <p class="muted">
            The model forecasts every taxon under two scenarios and tests the difference at each
            lag. Lag 0 is the first step that can reflect the scenario.
          </p>
        </div>
        <div class="fields">
          {dataset.intervention_details.length > 1 && (
            <Segments
              label="Intervention"
              value={contrasted.length === 1 ? contrasted[0] : undefined}
              options={dataset.intervention_details.map((item) => [item, item.name] as const)}
              onChange={(item) => item && setContrast(usualContrast(study, item, clock.step))}
            />
          )}
          <NumberField
            label="Steps to follow"
            integer
            min={1}
            max={MAX_HORIZON}
            value={horizon}
            onChange={(steps) => setContrast({ ...contrast, horizon: steps })}
          />
          {hostFactors(study).length > 0 && (
            <ModeratorFields moderator={moderator} none="None" onChange={setModerator} />
          )}
        </div>
        <div class="columns">
          {(["treated", "control"] as const).map((side) => (
            <fieldset key={side} class={`scenario ${side}`}>
              <legend>{side === "treated" ? "Treated scenario" : "Control scenario"}</legend>
              <ScenarioEditor
                scenario={contrast[side]}
                horizon={horizon}
                onChange={(scenario) => setContrast({ ...contrast, [side]: scenario })}
              />
            </fieldset>
          ))}
        </div>
        <p class="in-words" aria-live="polite">
          {contrastInWords(study, { ...contrast, moderator }, clock)}
        </p>
        {confounded?.map(({ name, message }) => (
          <Callout key={name} tone="warning">
            {message}
          </Callout>
        ))}
        {cages.asked && groupField}
        <ExpertSettings training={training} onChange={setTraining}>
          <h4>Selection</h4>
          <div class="fields">
            <NumberField
              label="False discovery rate"
              min={0.001}
              max={0.999}
              value={rule.fdr}
              onChange={(fdr) => setRule({ ...rule, fdr })}
            />
            <NumberField
              label="Splits"
              integer
              min={2}
              max={1000}
              value={rule.splits}
              onChange={(splits) => setRule({ ...rule, splits })}
            />
            {!cages.asked && dataset.covariates.length > 0 && groupField}
          </div>
          <Checkbox
            label="Judge each taxon against the typical one, where abundances are compositional"
            checked={rule.shift}
            onChange={(shift) => setRule({ ...rule, shift })}
          />
        </ExpertSettings>
        <DesignHint design={design} type="select" />
      </Form>
    </div>
  );
}
