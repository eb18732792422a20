import { useState } from "preact/hooks";
import type { SpecOf } from "../../api/types";
import { number } from "../../text/format";
import { NumberField, TextField } from "../../ui/fields";
import { Form } from "../../ui/Form";
import type { EditorProps } from "../Analysis";

type Plan = SpecOf<"power">;

const USUAL = {
  control_share: 0.5,
  visits: 8,
  baseline_visits: 4,
  taxa: 100,
  responders: 10,
  effect: 0.4,
  persistence: 0.5,
  noise_sd: 0.5,
  subject_sd: 0.7,
  response_sd: 0,
  drift_sd: 0,
  missed: 0,
  cage_size: 1,
  fdr: 0.2,
  repeats: 40,
  target_power: 0.8,
} satisfies Partial<Plan>;
const USUAL_SIZES = [8, 12, 16, 24, 32, 48];

interface Setting {
  key: keyof typeof USUAL;
  label: string;
  min: number;
  max: number;
  integer?: boolean;
  hint?: string;
}

const DESIGN: Setting[] = [
  { key: "control_share", label: "Share of controls", min: 0, max: 0.9 },
  { key: "visits", label: "Samples per subject", min: 2, max: 200, integer: true },
  { key: "baseline_visits", label: "Of those, at baseline", min: 1, max: 199, integer: true },
  { key: "cage_size", label: "Subjects per cage", min: 1, max: 1000, integer: true },
];
const EXPECTED: Setting[] = [
  { key: "taxa", label: "Taxa", min: 2, max: 20000, integer: true },
  { key: "responders", label: "Taxa that respond", min: 1, max: 20000, integer: true },
  { key: "effect", label: "Least effect (log)", min: 0, max: 5 },
];
const EXPERT: Setting[] = [
  { key: "noise_sd", label: "Noise (SD of log)", min: 0, max: 5 },
  { key: "subject_sd", label: "Baselines (SD of log)", min: 0, max: 5 },
  { key: "drift_sd", label: "Drift (SD of log)", min: 0, max: 5 },
  { key: "response_sd", label: "Response (SD ÷ mean)", min: 0, max: 5 },
  { key: "persistence", label: "Persistence", min: 0, max: 0.95 },
  { key: "missed", label: "Share of samples lost", min: 0, max: 0.9 },
  { key: "fdr", label: "False discovery rate", min: 0.001, max: 0.999 },
  { key: "target_power", label: "Target power", min: 0.001, max: 0.999 },
  { key: "repeats", label: "Simulations per size", min: 2, max: 10000, integer: true },
];

export function foldChanges(effect: number): string {
  const fold = (log: number) => number(Number(Math.exp(log).toPrecision(2)));
  return `${fold(effect)}- to ${fold(2 * effect)}-fold`;
}

export function PlanEditor({ spec, onRun, aside }: EditorProps<"power">) {
  const [plan, setPlan] = useState<Plan>({ type: "power", ...USUAL, ...spec });
  const [sizes, setSizes] = useState((spec?.subjects ?? USUAL_SIZES).join(", "));
  const subjects = [
    ...new Set(
      sizes
        .split(/[\s,;]+/)
        .filter(Boolean)
        .map(Number),
    ),
  ];
  const valid =
    subjects.length > 0 && subjects.every((size) => Number.isInteger(size) && size >= 3);
  const fields = (settings: Setting[]) =>
    settings.map(({ key, ...field }) => (
      <NumberField
        key={key}
        {...field}
        value={plan[key]}
        onChange={(value) => setPlan({ ...plan, [key]: value })}
      />
    ));
  return (
    <div class="card">
      <Form
        action="Estimate the power"
        onSubmit={() => onRun({ ...plan, subjects })}
        aside={aside}
        blocked={!valid && "List the sizes as whole numbers from 3, such as 8, 12, 16."}
      >
        <div>
          <h2>How many subjects do you need?</h2>
          <p class="muted">
            Your trial is simulated many times at each size, and analysed as a real one would be.
          </p>
        </div>
        <h4>The design</h4>
        <div class="fields">
          <TextField label="Numbers of subjects to try" value={sizes} onChange={setSizes} />
          {fields(DESIGN)}
        </div>
        <h4>What you expect</h4>
        <div class="fields">{fields(EXPECTED)}</div>
        <p class="in-words" aria-live="polite">
          Each step of treatment moves {plan.responders} of {plan.taxa} taxa{" "}
          {foldChanges(plan.effect ?? 0)}, up or down.
        </p>
        <details class="expert">
          <summary>Expert settings</summary>
          <div class="fields">{fields(EXPERT)}</div>
        </details>
      </Form>
    </div>
  );
}
