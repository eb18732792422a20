import type { ComponentChildren } from "preact";
import type { Query } from "../api/hooks";
import type { Api, Training } from "../api/types";
import { useStudy } from "../study/context";
import { subjectsInOrder } from "../study/exposure";
import { count, taxaCount } from "../text/format";
import { LEARNERS, scaleName } from "../text/words";
import { Callout, Problem } from "../ui/feedback";
import {
  Checkbox,
  CheckList,
  NumberField,
  type Option,
  optionsOf,
  plainOptions,
  SelectField,
} from "../ui/fields";
import { hostFactors } from "./CovariateFields";

type Prepare = Api["Prepare"];

export const TRANSFORMS: Option<Prepare["transform"]>[] = [
  [null, "To suit the data"],
  ["size_factor_asinh", "Size factors, then asinh"],
  ["size_factor", "Size factors"],
  ["relative", "Relative abundance"],
  ["clr", "Centred log-ratio"],
  ["asinh", "asinh"],
  ["share_asinh", "Shares, then asinh"],
  ["none", "None"],
];

export const DEFAULT_PREVALENCE = 0.2;

export const trainingOf = (spec: Partial<Training> | undefined): Training => ({
  prepare: spec?.prepare ?? {},
  model: spec?.model ?? {},
  seed: spec?.seed,
});

interface PrepareProps {
  prepare: Prepare;
  onChange: (prepare: Prepare) => void;
}

export function TaxaFields({ prepare, onChange }: PrepareProps) {
  const { ranks } = useStudy().dataset;
  return (
    <>
      <NumberField
        label="Least prevalence (%)"
        min={0}
        max={100}
        value={Number(((prepare.min_prevalence ?? DEFAULT_PREVALENCE) * 100).toPrecision(12))}
        onChange={(value) => onChange({ ...prepare, min_prevalence: value / 100 })}
      />
      {ranks.length > 0 && (
        <SelectField<string | null>
          label="Sum to rank"
          value={prepare.rank ?? null}
          options={[[null, "As uploaded"], ...plainOptions(ranks)]}
          onChange={(rank) => onChange({ ...prepare, rank })}
        />
      )}
    </>
  );
}

function PrepareFields({ prepare, onChange }: PrepareProps) {
  const study = useStudy();
  const set = (changes: Prepare) => onChange({ ...prepare, ...changes });
  const covariates = hostFactors(study).map(({ name }) => name);
  const subjects = subjectsInOrder(study.timeline).map(({ subject }) => subject);
  return (
    <>
      <div class="fields">
        <TaxaFields prepare={prepare} onChange={onChange} />
        <SelectField
          label="Transform"
          value={prepare.transform ?? null}
          options={TRANSFORMS}
          onChange={(transform) => set({ transform })}
        />
        <NumberField
          label="Time step"
          placeholder="auto"
          min={0}
          value={prepare.step}
          onChange={(step) => set({ step })}
          onClear={() => set({ step: null })}
        />
        <NumberField
          label="Train until time"
          placeholder="end"
          value={prepare.until}
          onChange={(until) => set({ until })}
          onClear={() => set({ until: null })}
        />
        <SelectField
          label="Between samples"
          value={prepare.interpolation ?? "linear"}
          options={optionsOf({ linear: "Interpolate", constant: "Carry forward" })}
          onChange={(interpolation) => set({ interpolation })}
        />
      </div>
      <Checkbox
        label="Thin the counts if sequencing depth differs under an intervention"
        checked={prepare.thin ?? true}
        onChange={(thin) => set({ thin })}
      />
      {covariates.length > 0 && (
        <CheckList
          label="Covariates that may change the response"
          options={covariates}
          value={prepare.covariates ?? []}
          onChange={(chosen) => set({ covariates: chosen })}
        />
      )}
      <CheckList
        label="Subjects to train on"
        options={subjects}
        value={prepare.subjects ?? subjects}
        onChange={(chosen) => set({ subjects: chosen.length < subjects.length ? chosen : null })}
      />
    </>
  );
}

interface Props {
  training: Training;
  onChange: (training: Training) => void;
  /** The job's own expert settings. */
  children?: ComponentChildren;
}

export function ExpertSettings({ training, onChange, children }: Props) {
  const { model } = training;
  const setModel = (changes: Api["Model"]) =>
    onChange({ ...training, model: { ...model, ...changes } });
  return (
    <details class="expert">
      <summary>Expert settings</summary>
      <div class="stack">
        <h4>Preparation</h4>
        <PrepareFields
          prepare={training.prepare}
          onChange={(prepare) => onChange({ ...training, prepare })}
        />
        <h4>Model</h4>
        <div class="fields">
          <SelectField
            label="Learner"
            value={model.learner ?? "linear"}
            options={optionsOf(LEARNERS)}
            onChange={(learner) => setModel({ learner, settings: {} })}
          />
          <NumberField
            label="Abundance lags"
            integer
            min={1}
            max={12}
            value={model.abundance_lags ?? 2}
            onChange={(lags) => setModel({ abundance_lags: lags })}
          />
          <NumberField
            label="Intervention lags"
            integer
            min={1}
            max={24}
            value={model.intervention_lags ?? 4}
            onChange={(lags) => setModel({ intervention_lags: lags })}
          />
          <NumberField
            label="Seed"
            integer
            min={0}
            value={training.seed ?? 1}
            onChange={(seed) => onChange({ ...training, seed })}
          />
        </div>
        {children}
      </div>
    </details>
  );
}

/** What the settings leave to work with, and whether the design allows the job. */
export function DesignHint({ design, type }: { design: Query<Api["Design"]>; type: string }) {
  if (design.error) return <Problem error={design.error} />;
  if (!design.data) return <p class="muted">Checking the design…</p>;
  const { num_taxa, num_subjects, scale, jobs } = design.data;
  const verdict = jobs.find((job) => job.type === type);
  return (
    <>
      <p class="muted">
        {taxaCount(num_taxa)} in {count(num_subjects, "subject")}, {scaleName(scale)}.
      </p>
      {verdict?.supported === false && <Callout tone="blocker">{verdict.message}</Callout>}
    </>
  );
}
