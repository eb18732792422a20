import { call } from "../../api/client";
import { useAction } from "../../api/hooks";
import type { Api, Dataset } from "../../api/types";
import { href, navigate } from "../../app/router";
import { useMe } from "../../app/session";
import { designRequest } from "../../study/context";
import { Problem } from "../../ui/feedback";
import { Icon } from "../../ui/Icon";
import {
  asGiven,
  hasSeveralArms,
  listResults,
  openSelection,
  RESULT_TYPES,
  resultsAddress,
} from "./question";

/** Runs the study's own question, unless it has results or needs an answer from the user first. */
async function analyse(dataset: Dataset, readOnly: boolean) {
  const undecided = dataset.group === null && dataset.suspected_group !== null;
  const earlier = await Promise.all(RESULT_TYPES.map((type) => listResults(type, dataset.id)));
  if (!readOnly && !undecided && earlier.flat().length === 0) {
    const design = await call<Api["Design"]>(designRequest(dataset.id, {}));
    if (hasSeveralArms(design)) return openSelection({ type: "compare", dataset: dataset.id });
    const first = design.interventions.find(({ selectable }) => selectable);
    if (first) {
      return openSelection({ type: "select", dataset: dataset.id, treated: asGiven(first.name) });
    }
  }
  navigate(href(resultsAddress(dataset.id)));
}

export function AnalyseButton({ dataset }: { dataset: Dataset }) {
  const me = useMe();
  const action = useAction();
  return (
    <>
      <button
        type="button"
        class="button primary"
        aria-busy={action.busy}
        disabled={action.busy}
        onClick={() => action.run(() => analyse(dataset, me.read_only))}
      >
        {me.read_only ? "See the results" : "Analyse the study"} <Icon name="right" />
      </button>
      <Problem error={action.error} />
    </>
  );
}
