// What a selection's notice invites, beyond the remedies that the server names.
import type { Notice, Scenario } from "../../api/types";
import { href } from "../../app/router";
import { useStudy } from "../../study/context";
import { spansOf } from "../../study/exposure";
import { coursesOf } from "../../study/scenario";
import { ReviseLink } from "../study/ReviseLink";
import { RerunButton } from "./LeaveOut";
import { asking, resultsAddress } from "./question";
import type { Reading } from "./reading";
import { type Question, usualQuestions } from "./usualQuestions";

const KINDS: Question["kind"][] = ["alone", "dose", "both"];

/** The same interventions in the regimens of the arms that this comparison left out. */
function OtherQuestions({ reading }: { reading: Reading }) {
  const study = useStudy();
  const { job, contrast: shown, contrasted } = reading;
  const doseIn = (scenario: Scenario, name: string) => coursesOf(scenario, name)[0]?.dose;
  const isShown = ({ contrast: { treated } }: Question) =>
    Object.keys(treated).length === contrasted.length &&
    Object.keys(treated).every(
      (name) =>
        contrasted.includes(name) &&
        [undefined, doseIn(shown.treated, name)].includes(doseIn(treated, name)),
    );
  const isRelated = ({ contrast: { treated } }: Question) =>
    contrasted.some((name) => Object.hasOwn(treated, name));
  if (contrasted.some((name) => coursesOf(shown.control, name).length > 0)) return null;
  return (
    <span class="row remedies">
      {usualQuestions(study)
        .filter((one) => KINDS.includes(one.kind) && isRelated(one) && !isShown(one))
        .map(({ contrast, text }) => (
          <RerunButton key={text} spec={asking(job.spec, contrast)} changes={{}}>
            {`Ask for ${text}`}
          </RerunButton>
        ))}
    </span>
  );
}

export function Remedy({ reading, notice }: { reading: Reading; notice: Notice }) {
  const study = useStudy();
  const { job } = reading;
  const { spec } = job;
  if (notice.code === "arms_compared") return <OtherQuestions reading={reading} />;
  if (notice.code === "relative_to_community" || notice.code === "community_collapsed") {
    return <ReviseLink>Add total loads</ReviseLink>;
  }
  if (notice.code === "exposure_unknown") {
    return <ReviseLink>Give the arms and their start, or a schedule</ReviseLink>;
  }
  const controls = study.timeline.series.flatMap((one) =>
    spansOf(one).length > 0 ? [] : one.subject,
  );
  const excluded = spec.prepare?.exclude;
  if (
    notice.code === "not_estimable" &&
    !reading.continuous &&
    controls.some((one) => !excluded?.subjects?.includes(one))
  ) {
    const subjects = [...new Set([...(excluded?.subjects ?? []), ...controls])];
    return (
      <RerunButton spec={spec} changes={{ exclude: { ...excluded, subjects } }}>
        Show what changed in the treated alone
      </RerunButton>
    );
  }
  if (notice.code === "run_again") {
    return <a href={href(resultsAddress(spec.dataset), { job: job.id, edit: 1 })}>Run it again</a>;
  }
  return null;
}
