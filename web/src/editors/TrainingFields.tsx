import type { ComponentChildren } from "preact";
import type { Query } from "../api/hooks";
import type { Api, Training } from "../api/types";
import { type Study, useStudy } from "../study/context";
import { subjectsInOrder } from "../study/exposure";
import { capitalised, count, joined, number, percent, taxaCount } from "../text/format";
import { JOB_LABELS, TRANSFORM_NAMES } from "../text/settings";
import { LEARNERS, scaleName } from "../text/words";
import { Callout, Problem } from "../ui/feedback";
import {
  Checkbox,
  CheckList,
  NumberField,
  type Option,
  optionsOf,
  SelectField,
} from "../ui/fields";
import { hostFactors } from "./CovariateFields";
import { AdjustField, ExclusionFields } from "./SampleFields";

type Prepare = Api["Prepare"];

export const TRANSFORMS: Option<Prepare["transform"]>[] = [
  [null, "To suit the data"],
  ...optionsOf(TRANSFORM_NAMES),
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

interface RankProps {
  rank: string | null | undefined;
  onChange: (rank: string | null) => void;
  /** Offers every rank at once. */
  all?: boolean;
}

export function RankField({ rank = null, onChange, all }: RankProps) {
  const { ranks } = useStudy().dataset;
  const none = ranks.length === 0 ? "No lineages to sum by" : "As uploaded";
  return (
    <fieldset
      disabled={ranks.length === 0}
      title={
        ranks.length > 0
          ? undefined
          : "Summing to a rank needs a taxonomy with lineages, from kingdom down."
      }
    >
      <SelectField<string | null>
        label={JOB_LABELS["prepare.rank"]}
        value={rank}
        options={[
          [null, none],
          ...ranks.map((one) => [one, capitalised(one)] as const),
          ...((all ?? rank === "all") && ranks.length > 0 ? [["all", "All ranks"] as const] : []),
        ]}
        onChange={onChange}
      />
    </fieldset>
  );
}

export const PrevalenceField = ({ prepare, onChange }: PrepareProps) => (
  <NumberField
    label={JOB_LABELS["prepare.min_prevalence"]}
    min={0}
    max={100}
    value={Number(((prepare.min_prevalence ?? DEFAULT_PREVALENCE) * 100).toPrecision(12))}
    onChange={(value) => onChange({ ...prepare, min_prevalence: value / 100 })}
  />
);

/** The settings that differ from the defaults, as short phrases. */
export function trainingInWords(
  { timeline }: Study,
  { prepare = {}, model = {}, seed = 1 }: Partial<Training>,
): string[] {
  const { min_prevalence = DEFAULT_PREVALENCE, covariates = [], adjust } = prepare;
  const { learner = "linear", abundance_lags = 2, intervention_lags = 4 } = model;
  const excluded = Object.values(prepare.exclude ?? {}).flat();
  return [
    prepare.rank && (prepare.rank === "all" ? "all ranks" : `by ${prepare.rank}`),
    min_prevalence !== DEFAULT_PREVALENCE && `prevalence ${percent(min_prevalence)}`,
    prepare.transform !== timeline.scale &&
      prepare.transform &&
      TRANSFORMS.find(([id]) => id === prepare.transform)?.[1].toLowerCase(),
    adjust && (adjust.length > 0 ? `adjusted for ${joined(adjust)}` : "unadjusted"),
    covariates.length > 0 && `with ${joined(covariates)}`,
    excluded.length > 0 && `without ${joined(excluded)}`,
    prepare.subjects && count(prepare.subjects.length, "subject"),
    prepare.until != null && `until time ${number(prepare.until)}`,
    prepare.min_reads != null && `from ${count(prepare.min_reads, "read")}`,
    prepare.step !== timeline.step && prepare.step && `steps of ${number(prepare.step)}`,
    prepare.interpolation === "constant" && "carried forward",
    prepare.thin === false && "not thinned",
    learner !== "linear" && LEARNERS[learner].toLowerCase(),
    (abundance_lags !== 2 || intervention_lags !== 4) &&
      `lags ${abundance_lags} and ${intervention_lags}`,
    seed !== 1 && `seed ${seed}`,
  ].filter((phrase) => typeof phrase === "string");
}

function PrepareFields({ prepare, onChange }: PrepareProps) {
  const study = useStudy();
  const set = (changes: Prepare) => onChange({ ...prepare, ...changes });
  const covariates = hostFactors(study).map(({ name }) => name);
  const subjects = subjectsInOrder(study.timeline).map(({ subject }) => subject);
  return (
    <>
      <div class="fields">
        <PrevalenceField prepare={prepare} onChange={onChange} />
        <SelectField
          label={JOB_LABELS["prepare.transform"]}
          value={prepare.transform ?? null}
          options={TRANSFORMS}
          onChange={(transform) => set({ transform })}
        />
        <NumberField
          label={JOB_LABELS["prepare.min_reads"]}
          placeholder="auto"
          min={0}
          value={prepare.min_reads}
          onChange={(min_reads) => set({ min_reads })}
          onClear={() => set({ min_reads: null })}
        />
        <NumberField
          label={JOB_LABELS["prepare.step"]}
          placeholder="auto"
          min={0}
          value={prepare.step}
          onChange={(step) => set({ step })}
          onClear={() => set({ step: null })}
        />
        <NumberField
          label={JOB_LABELS["prepare.until"]}
          placeholder="end"
          value={prepare.until}
          onChange={(until) => set({ until })}
          onClear={() => set({ until: null })}
        />
        <SelectField
          label={JOB_LABELS["prepare.interpolation"]}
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
          label={JOB_LABELS["prepare.covariates"]}
          options={covariates}
          value={prepare.covariates ?? []}
          onChange={(chosen) => set({ covariates: chosen })}
        />
      )}
      <AdjustField adjust={prepare.adjust} onChange={(adjust) => set({ adjust })} />
      <ExclusionFields exclude={prepare.exclude} onChange={(exclude) => set({ exclude })} />
      <CheckList
        label={JOB_LABELS["prepare.subjects"]}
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
            label={JOB_LABELS["model.learner"]}
            value={model.learner ?? "linear"}
            options={optionsOf(LEARNERS)}
            onChange={(learner) => setModel({ learner, settings: {} })}
          />
          {(model.learner ?? "linear") !== "linear" && (
            <>
              <NumberField
                label={JOB_LABELS["model.abundance_lags"]}
                integer
                min={1}
                max={12}
                value={model.abundance_lags ?? 2}
                onChange={(lags) => setModel({ abundance_lags: lags })}
              />
              <NumberField
                label={JOB_LABELS["model.intervention_lags"]}
                integer
                min={1}
                max={24}
                value={model.intervention_lags ?? 4}
                onChange={(lags) => setModel({ intervention_lags: lags })}
              />
            </>
          )}
          <NumberField
            label={JOB_LABELS.seed}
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
