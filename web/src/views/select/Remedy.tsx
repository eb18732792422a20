// The control that acts on a notice.
import type { Notice, Scenario } from "../../api/types";
import { href } from "../../app/router";
import { useStudy } from "../../study/context";
import { isDosed, spansOf } from "../../study/exposure";
import { coursesOf } from "../../study/scenario";
import { ReviseLink } from "../study/ReviseLink";
import { RerunButton } from "./LeaveOut";
import { asGiven, asking, resultsAddress } from "./question";
import type { Reading } from "./reading";
import { type Question, usualQuestions } from "./usualQuestions";

/** The usual questions of these kinds about the same interventions, but for the one on the screen. */
function OtherQuestions({ reading, kinds }: { reading: Reading; kinds: Question["kind"][] }) {
  const study = useStudy();
  const { job, contrast: shown, contrasted } = reading;
  const doseIn = (scenario: Scenario, name: string) => coursesOf(scenario, name)[0]?.dose;
  const isShown = ({ contrast: { treated } }: Question) =>
    Object.keys(treated).length === contrasted.length &&
    Object.keys(treated).every(
      (name) =>
        contrasted.includes(name) &&
        coursesOf(shown.control, name).length === 0 &&
        [undefined, doseIn(shown.treated, name)].includes(doseIn(treated, name)),
    );
  const isRelated = ({ kind, contrast: { treated } }: Question) =>
    kind !== "dose" || contrasted.some((name) => Object.hasOwn(treated, name));
  return (
    <span class="row">
      {usualQuestions(study)
        .filter((one) => kinds.includes(one.kind) && isRelated(one) && !isShown(one))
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
  const { job, contrasted } = reading;
  const { spec } = job;
  if (notice.code === "doses_differ") return <OtherQuestions reading={reading} kinds={["dose"]} />;
  if (notice.code === "responses_do_not_add") {
    return <OtherQuestions reading={reading} kinds={["alone", "both"]} />;
  }
  if (notice.code === "adjusted" || notice.code === "batch_repeats_exposure") {
    return (
      <RerunButton spec={spec} changes={{ adjust: [] }}>
        Show the result without adjusting
      </RerunButton>
    );
  }
  const rivals = study.dataset.interventions.filter(
    (name) => isDosed(study.timeline, name) && !contrasted.includes(name),
  );
  const [rival] = rivals;
  if (
    notice.code === "confounded_with_time" &&
    rival &&
    rivals.length === 1 &&
    contrasted.length === 1
  ) {
    const asked = asking(spec, { treated: asGiven(contrasted[0] ?? ""), control: asGiven(rival) });
    return (
      <RerunButton spec={asked} changes={{}}>{`Compare it with ${rival} instead`}</RerunButton>
    );
  }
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
