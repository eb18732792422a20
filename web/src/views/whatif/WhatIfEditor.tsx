import { ticks } from "d3-array";
import { useState } from "preact/hooks";
import type { Intervention, Scenario, Training } from "../../api/types";
import { withCovariates, withoutCovariates } from "../../editors/CovariateFields";
import { type Group, GroupField, useGroupQuestion } from "../../editors/GroupField";
import { ScenarioEditor, TimesField } from "../../editors/ScenarioEditor";
import { DesignHint, ExpertSettings, RankField } from "../../editors/TrainingFields";
import { type Study, useDesign, usePreparedTaxa, useStudy } from "../../study/context";
import { usualRange } from "../../study/scenario";
import { NumberField, optionsOf, plainOptions, Segments, SelectField } from "../../ui/fields";
import { Form } from "../../ui/Form";
import { TaxonPicker } from "../../ui/TaxonPicker";
import type { EditorProps } from "../Analysis";
import { ScenarioCards } from "./ScenarioCards";
import {
  type Named,
  type Range,
  sweepOf,
  sweepScenarios,
  whatIfInWords,
  without,
} from "./scenarios";

export const USUAL_TAXA = 8;
export const MOST_TAXA = 24;

/** What the editor starts from. */
export interface Start {
  training: Training;
  scenarios: Named[];
  times: number[] | null;
  /** Null takes the most abundant. */
  taxa: string[] | null;
  group: Group;
}

const hostsIn = (scenarios: Named[]) =>
  scenarios.flatMap(({ covariates = {} }) => Object.keys(covariates));

function usualSweep(study: Study, intervention: Intervention): Range {
  const doses = ticks(...usualRange(study, intervention), 5);
  return {
    name: intervention.name,
    from: doses[0] ?? 0,
    to: doses.at(-1) ?? 1,
    levels: Math.max(3, doses.length),
  };
}

function SweepFields({ range, onChange }: { range: Range; onChange: (range: Range) => void }) {
  const study = useStudy();
  const continuous = study.dataset.intervention_details.filter((it) => it.kind === "continuous");
  const choose = (name: string) => {
    const chosen = continuous.find((item) => item.name === name);
    if (chosen) onChange(usualSweep(study, chosen));
  };
  return (
    <div class="fields">
      <SelectField
        label="Intervention"
        value={range.name}
        options={plainOptions(continuous.map(({ name }) => name))}
        onChange={choose}
      />
      <NumberField
        label="From"
        value={range.from}
        onChange={(from) => onChange({ ...range, from })}
      />
      <NumberField label="To" value={range.to} onChange={(to) => onChange({ ...range, to })} />
      <NumberField
        label="Levels"
        integer
        min={3}
        max={20}
        value={range.levels}
        onChange={(levels) => onChange({ ...range, levels })}
      />
    </div>
  );
}

function startingRange(study: Study, scenarios: Named[]): Range | undefined {
  const sweep = sweepOf(scenarios);
  const continuous = study.dataset.intervention_details.filter((it) => it.kind === "continuous");
  if (sweep && continuous.some(({ name }) => name === sweep.intervention)) {
    const { intervention: name, doses } = sweep;
    return { name, from: doses[0] ?? 0, to: doses.at(-1) ?? 1, levels: doses.length };
  }
  return continuous[0] && usualSweep(study, continuous[0]);
}

export function WhatIfEditor(props: EditorProps<"counterfactual"> & { start: Start }) {
  const { spec, start, onRun, aside } = props;
  const study = useStudy();
  const { dataset } = study;
  const [training, setTraining] = useState(
    withoutCovariates(start.training, hostsIn(start.scenarios)),
  );
  const [drawn, setDrawn] = useState(start.scenarios);
  const [range, setRange] = useState(() => startingRange(study, start.scenarios));
  const [others, setOthers] = useState<Scenario>();
  const [mode, setMode] = useState<"draw" | "sweep">(sweepOf(start.scenarios) ? "sweep" : "draw");
  const [times, setTimes] = useState(start.times);
  const [picked, setPicked] = useState(start.taxa);
  const [group, setGroup] = useState(start.group);
  const design = useDesign(training.prepare);
  const prepared = usePreparedTaxa(training.prepare);
  const cages = useGroupQuestion(group);

  const kept = prepared.data?.map(({ taxon }) => taxon);
  const taxa =
    picked?.filter((id) => kept?.includes(id) ?? true) ?? kept?.slice(0, USUAL_TAXA) ?? [];
  const sweep = mode === "sweep" ? range : undefined;
  // Until they are set here, the other interventions stay as the scenarios have them.
  const beside = without(
    others ?? Object.fromEntries(drawn.flatMap((one) => Object.entries(one.interventions ?? {}))),
    sweep?.name ?? "",
  );
  const scenarios = sweep ? sweepScenarios(sweep, beside) : drawn;
  const distinct = new Set(scenarios.map(({ name }) => name)).size === scenarios.length;

  const run = () => {
    const prepare = withCovariates(training.prepare, hostsIn(scenarios));
    return onRun({
      ...spec,
      type: "counterfactual",
      fit: { dataset: dataset.id, ...training, prepare },
      seed: training.seed,
      horizon: undefined,
      confidence: 0.95,
      times,
      taxa,
      group,
      scenarios,
    });
  };
  const blocked =
    (!distinct && (sweep ? "From and To must differ." : "Give each scenario its own name.")) ||
    (taxa.length === 0 && "Choose at least one taxon.") ||
    cages.blocked;
  return (
    <div class="card">
      <Form action="Forecast the scenarios" onSubmit={run} aside={aside} blocked={blocked}>
        <div>
          <h2>What if?</h2>
          <p class="muted">
            Each subject is carried forward under every scenario, from the start of its own first
            course. Where the study never ran such a course, the result says so.
          </p>
        </div>
        <div class="fields">
          {range && (
            <Segments
              label="Compare"
              value={mode}
              options={optionsOf({ draw: "Scenarios", sweep: "A sweep of doses" })}
              onChange={setMode}
            />
          )}
          <TimesField times={times} onChange={setTimes} />
          <RankField
            rank={training.prepare.rank}
            onChange={(rank) =>
              setTraining({ ...training, prepare: { ...training.prepare, rank } })
            }
          />
        </div>
        {sweep ? (
          <>
            <SweepFields range={sweep} onChange={setRange} />
            <ScenarioEditor
              scenario={beside}
              design={design.data}
              except={sweep.name}
              onChange={setOthers}
            />
          </>
        ) : (
          <ScenarioCards scenarios={drawn} design={design.data} onChange={setDrawn} />
        )}
        <p class="in-words" aria-live="polite">
          {whatIfInWords(study, scenarios)}
        </p>
        <TaxonPicker
          taxa={prepared.data ?? []}
          value={taxa}
          lost={picked?.filter((id) => !taxa.includes(id))}
          max={MOST_TAXA}
          onChange={setPicked}
        />
        {cages.asked && <GroupField group={group} onChange={setGroup} />}
        <ExpertSettings training={training} onChange={setTraining} />
        <DesignHint design={design} type="counterfactual" />
      </Form>
    </div>
  );
}
