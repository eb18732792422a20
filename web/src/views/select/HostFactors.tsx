import { useState } from "preact/hooks";
import {
  hostFactors,
  ModeratorFields,
  usualValues,
  withCovariates,
  withoutCovariates,
} from "../../editors/CovariateFields";
import { trainingOf } from "../../editors/TrainingFields";
import { useStudy } from "../../study/context";
import { Empty } from "../../ui/feedback";
import { Form } from "../../ui/Form";
import { ReviseLink } from "../study/ReviseLink";
import { openSelection } from "./question";
import type { Reading } from "./reading";

export function HostFactors({ reading }: { reading: Reading }) {
  const study = useStudy();
  const { spec } = reading.job;
  const [first] = hostFactors(study);
  const [moderator, setModerator] = useState(
    spec.moderator ?? (first ? { covariate: first.name, values: usualValues(study, first) } : null),
  );
  if (!moderator) {
    return (
      <Empty title="This study has no host factors">
        <p>
          To ask whether sex, age or genotype changes the response, the study needs such a column in
          its samples or subjects table.
        </p>
        <ReviseLink>Add a table of subjects</ReviseLink>
      </Empty>
    );
  }
  const run = () => {
    const training = withoutCovariates(trainingOf(spec), [spec.moderator?.covariate]);
    const prepare = withCovariates(training.prepare, [moderator.covariate]);
    return openSelection({ ...spec, prepare, moderator });
  };
  return (
    <div class="card">
      <Form action="Compare the hosts" onSubmit={run}>
        <div>
          <h3>Does it depend on the host?</h3>
          <p class="muted">
            Keeps this contrast, and selects the taxa that moved differently at two values of a
            covariate. Each side needs three exposed subjects, and many more to find much.
          </p>
        </div>
        <div class="fields">
          <ModeratorFields moderator={moderator} onChange={setModerator} />
        </div>
      </Form>
    </div>
  );
}
