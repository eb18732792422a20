// The choices that a reader of the results reaches for first. Each acts at once.
import { useAction } from "../../api/hooks";
import { sameSpec } from "../../api/specs";
import type { JobOf } from "../../api/types";
import { setParams, useParams } from "../../app/router";
import { useMe } from "../../app/session";
import { RankField } from "../../editors/TrainingFields";
import { useDesign, useStudy } from "../../study/context";
import { Problem } from "../../ui/feedback";
import { type Option, optionsOf, Segments, SelectField } from "../../ui/fields";
import {
  asking,
  askingAllArms,
  type Contrast,
  contrastOf,
  DEFAULT_RATE,
  hasSeveralArms,
  openSelection,
  type ResultSpec,
  type ResultType,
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

export const ALL_ARMS = "all";
export type Asking = Contrast | typeof ALL_ARMS;

interface QuestionProps {
  question: Asking;
  severalArms: boolean;
  onChange: (to: Asking) => void;
}

export function QuestionField({ question, severalArms, onChange }: QuestionProps) {
  const questions: Option<Asking>[] = [
    ...(severalArms || question === ALL_ARMS ? [[ALL_ARMS, "All arms"] as const] : []),
    ...usualQuestions(useStudy()).map(({ contrast, text }) => [contrast, text] as const),
  ];
  const chosen = questions.find(([one]) => sameSpec(one, question))?.[0];
  if (questions.length < 2) return null;
  return (
    <SelectField
      label="Question"
      value={chosen ?? question}
      options={chosen ? questions : [[question, "Your own"], ...questions]}
      onChange={onChange}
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

export function QuickSettings({ job }: { job: JobOf<ResultType> }) {
  const study = useStudy();
  const params = useParams();
  const rate = useRate(job.spec);
  const running = useAction();
  const design = useDesign({});
  const spec = { ...job.spec, fdr: rate };
  const tab = params.get("tab");
  const open = (next: ResultSpec, arm?: string | null) =>
    running.run(() => openSelection(next, { tab, arm }));
  const change = (changes: Pick<SelectSpec, "prepare" | "taxa" | "outcome">) =>
    open({ ...spec, ...changes }, params.get("arm"));
  return (
    <div class="fields" aria-busy={running.busy || design.loading}>
      <fieldset class="fields" disabled={useMe().read_only}>
        <QuestionField
          question={spec.type === "compare" ? ALL_ARMS : contrastOf(study, spec)}
          severalArms={hasSeveralArms(design.data)}
          onChange={(to) => open(to === ALL_ARMS ? askingAllArms(spec) : asking(spec, to))}
        />
        <RankField
          all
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
