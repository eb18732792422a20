// What a result compares, for the words and the time axis of its figures.
import { sameSpec } from "../../api/specs";
import type { Scenario } from "../../api/types";
import { type Clock, clockOf, type Timed } from "../../figures/clock";
import type { Period } from "../../figures/time";
import type { Study } from "../../study/context";
import { dosesOf, isDosed } from "../../study/exposure";
import { coursesOf, periodsOf } from "../../study/scenario";
import { joined, number } from "../../text/format";

export interface Sides {
  clock: Clock;
  /** The interventions in which the scenarios differ, and when those are given. */
  contrasted: string[];
  courses: Period[];
  /** Whether both give something, so that neither is "the controls". */
  named: boolean;
  treatedName: string;
  controlName: string;
}

function nameOf({ timeline }: Study, scenario: Scenario, contrasted: string[]): string {
  return joined(
    contrasted.flatMap((name) => {
      const [course] = coursesOf(scenario, name);
      const levels = !isDosed(timeline, name) || dosesOf(timeline, name).length > 1;
      if (!course || (course.dose === 0 && isDosed(timeline, name))) return [];
      return levels && course.dose !== undefined ? `${name} at ${number(course.dose)}` : name;
    }),
  );
}

export function sidesOf(study: Study, treated: Scenario, control: Scenario, timed: Timed): Sides {
  const clock = clockOf(timed);
  const contrasted = study.dataset.interventions.filter(
    (name) => !sameSpec(coursesOf(treated, name), coursesOf(control, name)),
  );
  const [one, other] = [nameOf(study, treated, contrasted), nameOf(study, control, contrasted)];
  const named = one !== "" && other !== "" && one !== other;
  return {
    clock,
    contrasted,
    courses: periodsOf(
      [treated, control].map(clock.scenario),
      contrasted.filter((name) => isDosed(study.timeline, name)),
    ),
    named,
    treatedName: one === "" || one === other ? "the treated" : one,
    controlName: named ? other : "the controls",
  };
}
