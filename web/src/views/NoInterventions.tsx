import { Empty } from "../ui/feedback";

export function NoInterventions() {
  return (
    <Empty title="This study has no interventions">
      <p>Import it again, and say which column or schedule describes the treatment.</p>
      <a class="button" href="#/import">
        Import a study
      </a>
    </Empty>
  );
}
