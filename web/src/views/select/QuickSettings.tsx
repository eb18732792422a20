// The choices that a reader of the results reaches for first. Each acts at once.
import { useAction } from "../../api/hooks";
import { sameSpec } from "../../api/specs";
import type { JobOf } from "../../api/types";
import { setParams, useParams } from "../../app/router";
import { useMe } from "../../app/session";
import { RankField } from "../../editors/TrainingFields";
import { useStudy } from "../../study/context";
import { Problem } from "../../ui/feedback";
import { optionsOf, Segments, SelectField } from "../../ui/fields";
import {
  asking,
  type Contrast,
  contrastOf,
  DEFAULT_RATE,
  openSelection,
  type SelectSpec,
} from "./question";
import { usualQuestions } from "./usualQuestions";

const RATES = [0.01, 0.05, 0.1, 0.2];

/** The rate in the address, or else the job's own. */
export function useRate(spec: { fdr?: number } | undefined): number {
  const asked = Number(useParams().get("q"));
  return asked > 0 && asked < 1 ? asked : (spec?.fdr ?? DEFAULT_RATE);
}

export function RateField({ spec }: { spec: { fdr?: number } }) {
  const rate = useRate(spec);
  const rates = [...new Set([...RATES, spec.fdr ?? rate, rate])].sort((a, b) => a - b);
  return (
    <Segments
      label="False discovery rate, q"
      value={rate}
      options={rates.map((one) => [one, String(one)] as const)}
      onChange={(q) => setParams({ q })}
    />
  );
}

export function QuestionField(props: { contrast: Contrast; onChange: (to: Contrast) => void }) {
  const questions = usualQuestions(useStudy()).map(
    ({ contrast, text }) => [contrast, text] as const,
  );
  const chosen = questions.find(([contrast]) => sameSpec(contrast, props.contrast))?.[0];
  if (questions.length < 2) return null;
  return (
    <SelectField
      label="Question"
      value={chosen ?? props.contrast}
      options={chosen ? questions : [[props.contrast, "Your own"], ...questions]}
      onChange={props.onChange}
    />
  );
}

type Outcome = NonNullable<SelectSpec["outcome"]>;

export function OutcomeField(props: {
  outcome: Outcome | undefined;
  onChange: (to: Outcome) => void;
}) {
  if (useStudy().dataset.scale === "transformed") return null;
  return (
    <Segments
      label="Outcome"
      value={props.outcome ?? "abundance"}
      options={optionsOf({ abundance: "Abundance", presence: "Presence" })}
      onChange={props.onChange}
    />
  );
}

export function QuickSettings({ job }: { job: JobOf<"select"> }) {
  const study = useStudy();
  const params = useParams();
  const rate = useRate(job.spec);
  const running = useAction();
  const change = (changes: Partial<SelectSpec>) =>
    running.run(() => openSelection({ ...job.spec, fdr: rate, ...changes }, params.get("tab")));
  return (
    <div class="fields" aria-busy={running.busy}>
      <fieldset class="fields" disabled={useMe().read_only}>
        <QuestionField
          contrast={contrastOf(study, job.spec)}
          onChange={(contrast) => change(asking({ ...job.spec, fdr: rate }, contrast))}
        />
        <RankField
          rank={job.spec.prepare?.rank}
          onChange={(rank) => change({ prepare: { ...job.spec.prepare, rank }, taxa: null })}
        />
        <OutcomeField outcome={job.spec.outcome} onChange={(outcome) => change({ outcome })} />
      </fieldset>
      <RateField spec={job.spec} />
      {job.spec.taxa && study.dataset.ranks.length > 0 && (
        <small class="muted">Another rank tests all taxa, not the planned ones.</small>
      )}
      <Problem error={running.error} />
    </div>
  );
}
