import { Empty } from "../ui/feedback";
import { ReviseLink } from "./study/ReviseLink";

export function NoInterventions() {
  return (
    <Empty title="This study has no interventions">
      <p>It needs a column or a schedule that describes the treatment.</p>
      <ReviseLink>Say what was done</ReviseLink>
    </Empty>
  );
}
