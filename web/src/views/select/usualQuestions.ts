// The questions that a study's design invites, each one step away.
import type { Study } from "../../study/context";
import { dosesOf, givenTogether, isDosed } from "../../study/exposure";
import { number } from "../../text/format";
import { asGiven, type Contrast } from "./question";

const MOST_PAIRED = 4;
const MOST_DOSES = 5;

export interface Question {
  kind: "alone" | "dose" | "doses" | "against" | "both";
  contrast: Contrast;
  text: string;
}

function ofOne({ timeline }: Study, name: string): Question[] {
  const given = isDosed(timeline, name) ? dosesOf(timeline, name) : [];
  const doses = given.length > 1 && given.length <= MOST_DOSES ? given : [];
  const at = (dose: number) => ({ [name]: { dose } });
  return [
    {
      kind: "alone",
      contrast: { treated: asGiven(name), control: {} },
      text: doses.length > 0 ? `${name} at its usual dose` : name,
    },
    ...doses.flatMap((dose, index): Question[] => [
      {
        kind: "dose",
        contrast: { treated: at(dose), control: {} },
        text: `${name} at ${number(dose)}`,
      },
      ...doses.slice(Math.max(0, index - 1), index).map((lower): Question => ({
        kind: "doses",
        contrast: { treated: at(dose), control: at(lower) },
        text: `${name} at ${number(dose)} against ${number(lower)}`,
      })),
    ]),
  ];
}

function ofTwo({ timeline }: Study, name: string, other: string, first: boolean): Question[] {
  const both: Question = {
    kind: "both",
    contrast: { treated: { ...asGiven(name), ...asGiven(other) }, control: {} },
    text: `${name} and ${other} together`,
  };
  return [
    ...(first && givenTogether(timeline, [name, other]) ? [both] : []),
    {
      kind: "against",
      contrast: { treated: asGiven(name), control: asGiven(other) },
      text: `${name} against ${other}`,
    },
  ];
}

/** Each intervention as it was given and at each of its doses; then with, and against, each other. */
export function usualQuestions(study: Study): Question[] {
  const { interventions } = study.dataset;
  const dosed = interventions.filter((name) => isDosed(study.timeline, name));
  const paired = dosed.length > MOST_PAIRED ? [] : dosed;
  return [
    ...interventions.flatMap((name) => ofOne(study, name)),
    ...paired.flatMap((name, a) =>
      paired.flatMap((other, b) => (a === b ? [] : ofTwo(study, name, other, a < b))),
    ),
  ];
}
