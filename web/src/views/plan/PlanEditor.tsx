import { useState } from "preact/hooks";
import { route } from "../../api/client";
import { useAllPages, useQuery } from "../../api/hooks";
import type { Api, Dataset, SpecOf } from "../../api/types";
import { capitalised } from "../../text/format";
import { JOB_LABELS } from "../../text/settings";
import { unitName } from "../../text/words";
import { NumberField, NumberListField, optionsOf, Segments, SelectField } from "../../ui/fields";
import { Form } from "../../ui/Form";
import type { EditorProps } from "../Analysis";

export type Plan = SpecOf<"power">;
type Course = Api["PlannedCourse"];

export const DESIGNS = { parallel: "Parallel arms", crossover: "Crossover", single: "Single arm" };
const DIRECTIONS = { either: "Up or down", up: "Up", down: "Down" };

const USUAL = {
  type: "power",
  subjects: [12, 24, 48, 96, 192],
  times: [-7, 0, 14, 28],
  course: { from: 0, to: 28 },
  fold_change: 4,
} satisfies Plan;

type NumberKey = { [Key in keyof Plan]-?: Plan[Key] extends number | undefined ? Key : never };

interface Setting {
  key: NumberKey[keyof Plan];
  label: string;
  min: number;
  max: number;
  integer?: boolean;
  /** What an empty field stands for. */
  placeholder: string;
}

const count = (key: Setting["key"], label: string, placeholder: string, max: number): Setting => ({
  ...amount(key, label, placeholder, max),
  min: 1,
  integer: true,
});
const amount = (key: Setting["key"], label: string, placeholder: string, max: number): Setting => ({
  key,
  label,
  placeholder,
  min: 0,
  max,
});

const WITHOUT_PILOT = [
  amount("noise_sd", JOB_LABELS.noise_sd, "human", 5),
  amount("subject_sd", JOB_LABELS.subject_sd, "human", 5),
  amount("not_carried", JOB_LABELS.not_carried, "human", 0.8),
  amount("detection_limit", JOB_LABELS.detection_limit, "human", 100),
];
const EXPERT = [
  amount("half_time", JOB_LABELS.half_time, "at once", 1e6),
  amount("recovery_half_time", JOB_LABELS.recovery_half_time, "the same", 1e6),
  amount("response_sd", JOB_LABELS.response_sd, "0", 5),
  amount("drift_sd", JOB_LABELS.drift_sd, "0", 5),
  amount("missed", JOB_LABELS.missed, "0", 0.9),
  amount("cage_share", JOB_LABELS.cage_share, "0.5", 1),
  amount("fdr", JOB_LABELS.fdr, "0.2", 0.999),
  amount("target_power", JOB_LABELS.target_power, "0.8", 0.999),
  count("repeats", JOB_LABELS.repeats, "40", 10000),
];

const numbers = (value: unknown) => [value].flat().filter((one) => typeof one === "number");

/** The form asks for visit times and a fold change, also where the spec counted in steps. */
function inTimes({ visits = 0, baseline_visits, ...spec }: Plan): Plan {
  const times = spec.times ? numbers(spec.times) : [...Array(Math.min(visits, 200)).keys()];
  const from = baseline_visits === undefined ? undefined : times[baseline_visits - 1];
  const course = spec.course ?? (from === undefined ? undefined : { from });
  // The server writes out “a tenth”, which must go on following the number of taxa.
  const tenth = Math.max(1, Math.floor((spec.taxa ?? 0) / 10));
  const responders = !spec.pilot && spec.responders === tenth ? undefined : spec.responders;
  return { ...spec, times, course, responders, effect: undefined, persistence: undefined };
}

interface CourseProps {
  labels: [from: string, to: string];
  placeholders: [from: string, to: string];
  value: Course | undefined;
  onChange: (course: Course | undefined) => void;
}

const CourseFields = ({ labels, placeholders, value, onChange }: CourseProps) => (
  <>
    <NumberField
      label={labels[0]}
      placeholder={placeholders[0]}
      value={value?.from}
      onChange={(from) => onChange({ ...value, from })}
      onClear={value?.to === undefined ? () => onChange(undefined) : undefined}
    />
    {value && (
      <NumberField
        label={labels[1]}
        placeholder={placeholders[1]}
        value={value.to}
        onChange={(to) => onChange({ ...value, to })}
        onClear={() => onChange({ from: value.from })}
      />
    )}
  </>
);

/** Undefined if there is none, or if it is not the user's to see. */
export function usePilot({ pilot }: Plan): Dataset | undefined {
  const { data } = useQuery<Dataset>(pilot ? { path: route`/datasets/${pilot}` } : null);
  return data?.id === pilot ? data : undefined;
}

export const pilotName = (pilot: Dataset | undefined) =>
  pilot
    ? pilot.name + (pilot.revised_by === null ? "" : " (an earlier version)")
    : "A pilot that you cannot see";

export function PlanEditor({ spec, onRun, aside }: EditorProps<"power">) {
  const [plan, setPlan] = useState<Plan>(() => (spec ? inTimes(spec) : USUAL));
  const change = (changes: Partial<Plan>) => setPlan({ ...plan, ...changes });
  const studies = useAllPages<Api["DatasetListItem"]>("/datasets").data ?? [];
  const known = studies.some(({ id }) => id === plan.pilot);
  const pilot = usePilot(plan);
  const unit = plan.pilot ? `${unitName(pilot?.time.unit)}, as in the pilot` : "days";
  const design = plan.design ?? (plan.control_share === 0 ? "single" : "parallel");
  const crossover = design === "crossover";
  const subjects = numbers(plan.subjects);
  const folds = numbers(plan.fold_change);

  const fields = (settings: Setting[]) =>
    settings.map(({ key, ...field }) => (
      <NumberField
        key={key}
        {...field}
        value={plan[key]}
        onChange={(value) => change({ [key]: value })}
        onClear={() => change({ [key]: undefined })}
      />
    ));
  const choosePilot = (id: string | null) => {
    const ofTaxa = [
      "taxa",
      "responders",
      "responder_prevalence",
      ...WITHOUT_PILOT.map(({ key }) => key),
    ];
    change({
      ...Object.fromEntries(ofTaxa.map((key) => [key, undefined])),
      pilot: id,
      prepare: undefined,
    });
  };
  const blocked =
    (!subjects.every((size) => Number.isInteger(size) && size >= 3) &&
      "List the sizes as whole numbers from 3, such as 8, 12, 16.") ||
    (plan.times?.length === 1 && "List two visits or more.") ||
    ((folds.length > 2 || folds.some((fold) => fold <= 1)) &&
      "Give a fold change above 1, or the least and the greatest. A halving is 2, down.");
  return (
    <div class="card">
      <Form
        action="Estimate the power"
        onSubmit={() => onRun(plan)}
        aside={aside}
        blocked={blocked}
      >
        <div>
          <h2>How many subjects do you need?</h2>
          <p class="muted">
            Your trial is simulated many times at each size, and analysed as a real one would be.
          </p>
        </div>
        <h4>The design</h4>
        <Segments
          label="Design"
          value={design}
          options={optionsOf(DESIGNS)}
          onChange={(chosen) =>
            change({
              design: chosen,
              control_share: undefined,
              second_course: undefined,
              ...(chosen === "crossover" && plan.course && { course: { from: plan.course.from } }),
            })
          }
        />
        <div class="fields">
          <NumberListField
            label="Numbers of subjects to try"
            required
            value={subjects}
            onChange={(sizes) => change({ subjects: sizes })}
          />
          {fields([count("cage_size", JOB_LABELS.cage_size, "1", 1000)])}
          {design !== "single" &&
            fields([
              amount(
                "control_share",
                crossover ? "Share treated second" : JOB_LABELS.control_share,
                "0.5",
                0.9,
              ),
            ])}
        </div>
        <div class="fields">
          <NumberListField
            label={`Visits (${unit})`}
            required
            value={plan.times ?? []}
            onChange={(times) => change({ times })}
          />
          <CourseFields
            labels={[JOB_LABELS["course.from"], JOB_LABELS["course.to"]]}
            placeholders={["0", crossover ? "halfway" : "the last visit"]}
            value={plan.course}
            onChange={(course) => change({ course })}
          />
          {crossover && (
            <CourseFields
              labels={[JOB_LABELS["second_course.from"], JOB_LABELS["second_course.to"]]}
              placeholders={["ends the study", "as long"]}
              value={plan.second_course}
              onChange={(second_course) => change({ second_course })}
            />
          )}
        </div>
        <h4>What you expect</h4>
        <div class="fields">
          <NumberListField
            label={JOB_LABELS.fold_change}
            hint="By the end of the treatment. Two numbers give a range."
            required
            value={folds}
            onChange={(list) => change({ fold_change: list.length === 1 ? list[0] : list })}
          />
          <SelectField
            label="Direction"
            value={plan.direction ?? "either"}
            options={optionsOf(DIRECTIONS)}
            onChange={(direction) => change({ direction })}
          />
          {fields([
            count("taxa", "Taxa tested", plan.pilot ? "all" : "100", 20000),
            count("responders", JOB_LABELS.responders, "a tenth", 20000),
          ])}
        </div>
        <div class="fields">
          <SelectField
            label="Pilot study"
            hint="Gives the taxa’s noise, sparsity and depth."
            value={plan.pilot ?? null}
            options={[
              [null, "None: a typical human gut"],
              ...studies.map(({ id, name }) => [id, name] as const),
              ...(plan.pilot && !known ? [[plan.pilot, pilotName(pilot)] as const] : []),
            ]}
            onChange={choosePilot}
          />
          {pilot && pilot.ranks.length > 0 && (
            <SelectField
              label={JOB_LABELS["prepare.rank"]}
              value={plan.prepare?.rank ?? null}
              options={[
                [null, "As uploaded"],
                ...pilot.ranks.map((rank) => [rank, capitalised(rank)] as const),
              ]}
              onChange={(rank) => change({ prepare: { rank } })}
            />
          )}
          {plan.pilot &&
            fields([amount("responder_prevalence", JOB_LABELS.responder_prevalence, "0.2", 1)])}
        </div>
        <details class="expert">
          <summary>Expert settings</summary>
          <div class="fields">{fields(plan.pilot ? EXPERT : [...WITHOUT_PILOT, ...EXPERT])}</div>
        </details>
      </Form>
    </div>
  );
}
