import { useState } from "preact/hooks";
import type { Api } from "../../api/types";
import { CovariateValue, hostFactors, usualValues } from "../../editors/CovariateFields";
import { ScenarioEditor } from "../../editors/ScenarioEditor";
import { CATEGORIES } from "../../figures/chart";
import { useStudy } from "../../study/context";
import { SelectField, TextField } from "../../ui/fields";
import { Icon } from "../../ui/Icon";
import { scenarioColours } from "./charts";
import type { Named } from "./scenarios";

const MOST_SCENARIOS = CATEGORIES.length;

interface CardProps {
  scenario: Named;
  onChange: (scenario: Named) => void;
}

function HostFields({ scenario, onChange }: CardProps) {
  const study = useStudy();
  const { covariates = {} } = scenario;
  const factors = hostFactors(study);
  const unset = factors.filter(({ name }) => !Object.hasOwn(covariates, name));
  const set = (name: string, value: number | string | undefined) => {
    const others = Object.entries(covariates).filter(([other]) => other !== name);
    const entries = value === undefined ? others : [...others, [name, value] as const];
    onChange({ ...scenario, covariates: Object.fromEntries(entries) });
  };
  if (factors.length === 0) return null;
  return (
    <div class="fields">
      {factors
        .filter((factor) => !unset.includes(factor))
        .map((factor) => (
          <div class="with-button" key={factor.name}>
            <CovariateValue
              label={`Every subject's ${factor.name}`}
              covariate={factor}
              value={covariates[factor.name]}
              onChange={(value) => set(factor.name, value)}
            />
            <button
              type="button"
              class="button quiet"
              aria-label={`Keep each subject's own ${factor.name}`}
              onClick={() => set(factor.name, undefined)}
            >
              <Icon name="close" />
            </button>
          </div>
        ))}
      {unset.length > 0 && (
        <SelectField
          label="Set a covariate"
          value={undefined}
          options={[
            [undefined, "As recorded"],
            ...unset.map((factor) => [factor, factor.name] as const),
          ]}
          onChange={(factor) => factor && set(factor.name, usualValues(study, factor)[0])}
        />
      )}
    </div>
  );
}

interface Props {
  scenarios: Named[];
  design: Api["Design"] | undefined;
  onChange: (scenarios: Named[]) => void;
}

export function ScenarioCards({ scenarios, design, onChange }: Props) {
  const colours = scenarioColours(scenarios.length);
  // Names may be equal for a moment while one is typed, so comparisons are followed by place.
  const placeOf = (name: string | undefined) => scenarios.findIndex((one) => one.name === name);
  const [rivals, setRivals] = useState(() =>
    scenarios.map(({ against }) => Math.max(0, placeOf(against))),
  );
  const update = (next: Named[], places: number[]) => {
    setRivals(places);
    onChange(
      next.map((one, index) => ({
        ...one,
        against: places[index] ? next[places[index]]?.name : undefined,
      })),
    );
  };
  const replace = (index: number, next: Named) => update(scenarios.with(index, next), rivals);
  const remove = (index: number) =>
    update(
      scenarios.toSpliced(index, 1),
      rivals
        .toSpliced(index, 1)
        .map((place) => (place === index ? 0 : place - Number(place > index))),
    );
  const add = () => {
    let number = scenarios.length + 1;
    while (scenarios.some(({ name }) => name === `Scenario ${number}`)) number++;
    update([...scenarios, { ...scenarios.at(-1), name: `Scenario ${number}` }], [...rivals, 0]);
  };
  const card = (scenario: Named, index: number) => (
    <fieldset key={index} class="scenario" style={{ "--scenario": colours[index] }}>
      <legend>{index === 0 ? "Reference scenario" : `Scenario ${index + 1}`}</legend>
      <div class="fields">
        <TextField
          label="Name"
          required
          maxLength={200}
          value={scenario.name}
          onChange={(name) => replace(index, { ...scenario, name })}
        />
        {index > 0 && scenarios.length > 2 && (
          <SelectField
            label="Compared with"
            value={rivals[index] ?? 0}
            options={scenarios.map(({ name }, place) => [place, name] as const).toSpliced(index, 1)}
            onChange={(place) => update(scenarios, rivals.with(index, place))}
          />
        )}
        {index > 0 && scenarios.length > 2 && (
          <button type="button" class="button quiet" onClick={() => remove(index)}>
            Remove
          </button>
        )}
      </div>
      <ScenarioEditor
        scenario={scenario.interventions ?? {}}
        design={design}
        onChange={(interventions) => replace(index, { ...scenario, interventions })}
      />
      <HostFields scenario={scenario} onChange={(next) => replace(index, next)} />
    </fieldset>
  );
  return (
    <>
      <div class="columns">{scenarios.map(card)}</div>
      {scenarios.length < MOST_SCENARIOS && (
        <div>
          <button type="button" class="button" onClick={add}>
            <Icon name="plus" /> Add a scenario
          </button>
        </div>
      )}
    </>
  );
}
