import type { Intervention, Scenario } from "../api/types";
import { useStudy } from "../study/context";
import { type Course, courseOf, expand, resting, usualRange } from "../study/scenario";
import { number } from "../text/format";
import { NumberField, type Option, SelectField } from "../ui/fields";
import { CourseStrip } from "./CourseStrip";

export const MAX_HORIZON = 500;

type Shape = "rest" | "step" | "pulse" | "repeat" | "list";

function shapeOf(course: Course | undefined): Shape {
  if (course === undefined) return "rest";
  if (typeof course === "number") return "step";
  if (Array.isArray(course)) return "list";
  if (course.length == null) return "step";
  return course.every == null ? "pulse" : "repeat";
}

interface CourseProps {
  intervention: Intervention;
  scenario: Scenario;
  horizon: number;
  onChange: (course: Course | undefined) => void;
}

function CourseEditor({ intervention, scenario, horizon, onChange }: CourseProps) {
  const study = useStudy();
  const onOff = intervention.kind === "on_off";
  const course = courseOf(scenario, intervention.name);
  const values = expand(scenario, intervention, horizon);
  const shape = shapeOf(course);
  const timed = typeof course === "number" ? { dose: course } : Array.isArray(course) ? {} : course;
  const { start = 0, length, every } = timed ?? {};
  const shaped = shape !== "rest" && shape !== "list";

  const reshape = (next: Shape) => {
    const dose = shaped ? (timed?.dose ?? 1) : onOff ? 1 : usualRange(study, intervention)[1];
    const courses: Record<Shape, Course | undefined> = {
      rest: undefined,
      step: { dose, start },
      pulse: { dose, start, length: length ?? Math.max(1, Math.floor(horizon / 2)) },
      repeat: { dose, start, length: 1, every: 3 },
      list: values,
    };
    onChange(courses[next]);
  };
  const shapes: Option<Shape>[] = [
    ["rest", onOff ? "Off" : `At its median, ${number(resting(intervention))}`],
    ["step", onOff ? "On, and stays on" : "Held at a value"],
    ["pulse", "A pulse"],
    ["repeat", "Repeated pulses"],
    ["list", "Step by step"],
  ];
  const steps = (label: string, key: string, value: number | null | undefined, min: number) => (
    <NumberField
      label={label}
      integer
      min={min}
      max={MAX_HORIZON}
      value={value}
      onChange={(next) => onChange({ ...timed, [key]: next })}
    />
  );
  const outside = values.some(
    (value) => value < (intervention.min ?? value) || value > (intervention.max ?? value),
  );
  return (
    <div class="course">
      <div class="fields">
        <SelectField label={intervention.name} value={shape} options={shapes} onChange={reshape} />
        {shaped && !onOff && (
          <NumberField
            label="Value"
            value={timed?.dose ?? 1}
            onChange={(dose) => onChange({ ...timed, dose })}
          />
        )}
        {shaped && steps("From lag", "start", start, 0)}
        {(shape === "pulse" || shape === "repeat") && steps("Steps on", "length", length, 1)}
        {shape === "repeat" && steps("Every", "every", every, 1)}
      </div>
      <CourseStrip
        intervention={intervention}
        values={values}
        onToggle={onOff ? (lag) => onChange(values.with(lag, values[lag] ? 0 : 1)) : undefined}
      />
      {shape === "list" && !onOff && (
        <div class="fields">
          {values.map((value, lag) => (
            <NumberField
              key={lag}
              label={`Lag ${lag}`}
              value={value}
              onChange={(next) => onChange(values.with(lag, next))}
            />
          ))}
        </div>
      )}
      {outside && (
        <small class="caution">
          Outside the observed {number(intervention.min)} to {number(intervention.max)}: the model
          will extrapolate.
        </small>
      )}
    </div>
  );
}

interface Props {
  scenario: Scenario;
  horizon: number;
  onChange: (scenario: Scenario) => void;
}

export function ScenarioEditor({ scenario, horizon, onChange }: Props) {
  const { dataset } = useStudy();
  const change = (name: string, course: Course | undefined) => {
    const others = Object.entries(scenario).filter(([other]) => other !== name);
    onChange(Object.fromEntries(course === undefined ? others : [...others, [name, course]]));
  };
  return (
    <>
      {dataset.intervention_details.map((intervention) => (
        <CourseEditor
          key={intervention.name}
          intervention={intervention}
          scenario={scenario}
          horizon={horizon}
          onChange={(course) => change(intervention.name, course)}
        />
      ))}
    </>
  );
}
