import { useState } from "preact/hooks";
import { sameSpec } from "../../api/specs";
import type { Intervention } from "../../api/types";
import {
  hostFactors,
  ModeratorFields,
  withCovariates,
  withoutCovariates,
} from "../../editors/CovariateFields";
import { GroupField, useGroupQuestion } from "../../editors/GroupField";
import { ScenarioEditor, TimesField } from "../../editors/ScenarioEditor";
import { DesignHint, ExpertSettings, RankField, trainingOf } from "../../editors/TrainingFields";
import { useDesign, usePreparedTaxa, useStudy } from "../../study/context";
import { coursesOf, stepOf, timesAsked } from "../../study/scenario";
import { taxaCount } from "../../text/format";
import { JOB_LABELS } from "../../text/settings";
import { Callout } from "../../ui/feedback";
import { Checkbox, NumberField } from "../../ui/fields";
import { Form } from "../../ui/Form";
import { TaxonPicker } from "../../ui/TaxonPicker";
import type { EditorProps } from "../Analysis";
import {
  asGiven,
  type Contrast,
  contrastInWords,
  contrastOf,
  hasSeveralArms,
  type ResultType,
} from "./question";
import { ALL_ARMS, OutcomeField, QuestionField, useRate } from "./QuickSettings";

const MOST_PLANNED = 2000;

export function ContrastEditor(props: EditorProps<ResultType> & { first: Intervention }) {
  const { spec, onRun, aside, first } = props;
  const study = useStudy();
  const { dataset } = study;
  const [training, setTraining] = useState(
    withoutCovariates(trainingOf(spec), [spec?.moderator?.covariate]),
  );
  const [contrast, setContrast] = useState<Contrast>(() =>
    spec ? contrastOf(study, spec) : { treated: asGiven(first.name), control: {} },
  );
  const [times, setTimes] = useState(timesAsked(spec ?? {}, stepOf(study, spec?.prepare)));
  const [moderator, setModerator] = useState(spec?.moderator ?? null);
  const [planned, setPlanned] = useState(spec?.taxa ?? []);
  const [dropped, setDropped] = useState(0);
  const [group, setGroup] = useState(spec?.group);
  const [rule, setRule] = useState({
    fdr: useRate(spec),
    splits: spec?.splits ?? 25,
    outcome: spec?.outcome,
    shift: spec?.shift ?? true,
    randomised: spec?.randomised ?? dataset.randomised ?? false,
  });
  const design = useDesign(training.prepare);
  const [wantsAll, setWantsAll] = useState(spec && spec.type === "compare");
  const allArms = wantsAll ?? hasSeveralArms(design.data);
  const everyTaxon = usePreparedTaxa({ rank: training.prepare.rank, min_prevalence: 0 });
  const cages = useGroupQuestion(group);
  const contrasted = dataset.intervention_details.filter(
    ({ name }) => !sameSpec(coursesOf(contrast.treated, name), coursesOf(contrast.control, name)),
  );
  // Two arms that are compared with each other share their time.
  const twoArms =
    contrasted.length > 1 &&
    contrasted.some(({ name }) => coursesOf(contrast.control, name).length > 0);
  const confounded = design.data?.interventions.filter(
    (checked) =>
      checked.confounded &&
      !allArms &&
      !twoArms &&
      contrasted.some(({ name }) => name === checked.name),
  );

  const run = () =>
    onRun({
      ...(allArms ? { type: "compare" } : { type: "select", treated: contrast.treated }),
      dataset: dataset.id,
      ...training,
      prepare: withCovariates(training.prepare, moderator ? [moderator.covariate] : []),
      control: contrast.control,
      times,
      taxa: planned.length > 0 ? planned : null,
      moderator,
      group,
      ...rule,
    });
  const groupField = <GroupField group={group} onChange={setGroup} />;
  return (
    <div class="card" aria-busy={!design.data && !design.error}>
      <Form
        action="Find the taxa"
        onSubmit={run}
        aside={aside}
        blocked={
          contrasted.length === 0 && !allArms ? "The two scenarios are the same." : cages.blocked
        }
      >
        <div>
          <h2>Which taxa moved, and when?</h2>
          <p class="muted">
            Every taxon is compared under two scenarios, at each time since their start.
          </p>
        </div>
        <div class="fields">
          <QuestionField
            question={allArms ? ALL_ARMS : contrast}
            severalArms={hasSeveralArms(design.data)}
            onChange={(to) => {
              setWantsAll(to === ALL_ARMS);
              setContrast(to === ALL_ARMS ? { ...contrast, control: {} } : to);
            }}
          />
          <TimesField times={times} onChange={setTimes} />
          <RankField
            all
            rank={training.prepare.rank}
            onChange={(rank) => {
              setTraining({ ...training, prepare: { ...training.prepare, rank } });
              setDropped(planned.length || dropped);
              setPlanned([]);
            }}
          />
          <NumberField
            label={JOB_LABELS.fdr}
            min={0.001}
            max={0.999}
            value={rule.fdr}
            onChange={(fdr) => setRule({ ...rule, fdr })}
          />
          <OutcomeField
            outcome={rule.outcome}
            onChange={(outcome) => setRule({ ...rule, outcome })}
          />
          {hostFactors(study).length > 0 && (
            <ModeratorFields moderator={moderator} none="None" onChange={setModerator} />
          )}
        </div>
        <div class="columns">
          {(allArms ? (["control"] as const) : (["treated", "control"] as const)).map((side) => (
            <fieldset key={side} class={`scenario ${side}`}>
              <legend>{side === "treated" ? "Treated scenario" : "Control scenario"}</legend>
              <ScenarioEditor
                scenario={contrast[side]}
                design={design.data}
                onChange={(scenario) => {
                  setWantsAll(allArms);
                  setContrast({ ...contrast, [side]: scenario });
                }}
              />
            </fieldset>
          ))}
        </div>
        <p class="in-words" aria-live="polite">
          {contrastInWords(study, allArms ? { control: contrast.control } : contrast, {
            moderator,
            times,
          })}
        </p>
        {confounded?.map(({ name, message }) => (
          <Callout key={name} tone="warning">
            {message}
          </Callout>
        ))}
        {dropped > 0 && planned.length === 0 && (
          <Callout tone="warning">
            The plan of {taxaCount(dropped)} was for another rank, so all taxa will be tested.
            Choose them again under Expert settings.
          </Callout>
        )}
        {cages.asked && groupField}
        <ExpertSettings training={training} onChange={setTraining}>
          <h4>Selection</h4>
          <div class="fields">
            <NumberField
              label={JOB_LABELS.splits}
              integer
              min={2}
              max={1000}
              value={rule.splits}
              onChange={(splits) => setRule({ ...rule, splits })}
            />
            {!cages.asked && dataset.covariates.length > 0 && groupField}
          </div>
          <Checkbox
            label={`${JOB_LABELS.shift}, where abundances are compositional`}
            checked={rule.shift}
            onChange={(shift) => setRule({ ...rule, shift })}
          />
          <Checkbox
            label="The arms were drawn by lot, so differences between subjects may count too"
            checked={rule.randomised}
            onChange={(randomised) => setRule({ ...rule, randomised })}
          />
          <TaxonPicker
            label="Test only these taxa, as planned beforehand"
            taxa={everyTaxon.data ?? []}
            value={planned}
            max={MOST_PLANNED}
            onChange={setPlanned}
          />
        </ExpertSettings>
        <DesignHint design={design} type={allArms ? "compare" : "select"} />
      </Form>
    </div>
  );
}
