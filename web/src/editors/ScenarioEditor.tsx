import type { Api, Intervention, Scenario } from "../api/types";
import { useStudy } from "../study/context";
import { isDosed } from "../study/exposure";
import { type Course, coursesOf, isTimed, scenarioInWords } from "../study/scenario";
import { number } from "../text/format";
import { unitName } from "../text/words";
import { NumberField, NumberListField, type Option, SelectField } from "../ui/fields";
import { Icon } from "../ui/Icon";

type Design = Api["Design"] | undefined;
type Shape = "rest" | "given" | "timed";

const shapeOf = (courses: Course[]): Shape =>
  courses.length === 0 ? "rest" : courses.some(isTimed) ? "timed" : "given";

interface CourseProps {
  intervention: Intervention;
  /** How the study gave it, once the design check has answered. */
  given: Api["Design"]["interventions"][number] | undefined;
  courses: Course[];
  onChange: (courses: Course[]) => void;
}

function CourseEditor({ intervention, given, courses, onChange }: CourseProps) {
  const study = useStudy();
  const { name, kind, min, max } = intervention;
  const dosed = isDosed(study.timeline, name);
  const shape = shapeOf(courses);
  const usual = given?.courses ?? [];
  const unit = unitName(study.dataset.time.unit);
  const shapes: Option<Shape>[] = [
    ["rest", given && given.rest !== 0 ? `At its usual ${number(given.rest)}` : "None"],
    ["given", dosed ? "As it was given" : "Held at a value"],
    ["timed", "At times of your choice"],
  ];
  const reshape = (next: Shape) =>
    onChange({ rest: [], given: [{}], timed: usual.length > 0 ? usual : [{ from: 0 }] }[next]);
  const add = () => {
    const { from = 0, to, dose } = courses.at(-1) ?? {};
    const length = (to ?? from) - from;
    const start = (to ?? from) + Math.max(length, study.timeline.step);
    onChange([...courses, { from: start, to: start + length, dose }]);
  };
  const fields = (course: Course, index: number) => {
    const set = (changes: Course) => onChange(courses.with(index, { ...course, ...changes }));
    return (
      <div class="fields" key={index}>
        {shape === "timed" && (
          <>
            <NumberField
              label={`From (${unit})`}
              value={course.from ?? 0}
              onChange={(from) => set({ from })}
            />
            <NumberField
              label={`To (${unit})`}
              placeholder="it lasts"
              min={course.from ?? 0}
              value={course.to}
              onChange={(to) => set({ to })}
              onClear={() => set({ to: null })}
            />
          </>
        )}
        {(kind !== "on_off" || (course.dose ?? 1) !== 1) && (
          <NumberField
            label={dosed ? "Dose" : "Value"}
            placeholder={usual[0] && number(usual[0].dose)}
            value={course.dose}
            onChange={(dose) => set({ dose })}
            onClear={() => set({ dose: undefined })}
          />
        )}
        {courses.length > 1 && (
          <button
            type="button"
            class="button quiet"
            aria-label={`Remove course ${index + 1} of ${name}`}
            onClick={() => onChange(courses.toSpliced(index, 1))}
          >
            <Icon name="close" />
          </button>
        )}
      </div>
    );
  };
  const outside = courses.some(
    ({ dose }) => dose !== undefined && (dose < (min ?? dose) || dose > (max ?? dose)),
  );
  return (
    <div class="course">
      <SelectField label={name} value={shape} options={shapes} onChange={reshape} />
      {shape === "given" && dosed && usual.length > 0 && (
        <small>The study gave {scenarioInWords(study, { [name]: usual })}.</small>
      )}
      {courses.map(fields)}
      {shape === "timed" && (
        <button type="button" class="link" onClick={add}>
          Add a course of {name}
        </button>
      )}
      {outside && (
        <small class="caution">
          Outside the observed {number(min)} to {number(max)}: the model will extrapolate.
        </small>
      )}
    </div>
  );
}

interface Props {
  scenario: Scenario;
  design: Design;
  /** An intervention that is set elsewhere. */
  except?: string;
  onChange: (scenario: Scenario) => void;
}

export function ScenarioEditor({ scenario, design, except, onChange }: Props) {
  const { dataset } = useStudy();
  const change = (name: string, courses: Course[]) => {
    const others = Object.entries(scenario).filter(([other]) => other !== name);
    const entry = courses.length > 1 ? courses : courses[0];
    onChange(Object.fromEntries(entry ? [...others, [name, entry]] : others));
  };
  return (
    <>
      {dataset.intervention_details
        .filter(({ name }) => name !== except)
        .map((intervention) => (
          <CourseEditor
            key={intervention.name}
            intervention={intervention}
            given={design?.interventions.find(({ name }) => name === intervention.name)}
            courses={coursesOf(scenario, intervention.name)}
            onChange={(courses) => change(intervention.name, courses)}
          />
        ))}
    </>
  );
}

interface TimesProps {
  times: number[] | null;
  onChange: (times: number[] | null) => void;
}

export function TimesField({ times, onChange }: TimesProps) {
  const { dataset } = useStudy();
  return (
    <NumberListField
      label={`Report at (${unitName(dataset.time.unit)} from the start)`}
      placeholder="The study's own visits"
      value={times ?? []}
      onChange={(list) => onChange(list.length > 0 ? list : null)}
    />
  );
}
