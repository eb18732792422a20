import type { JobOf } from "../../api/types";
import { useStudy } from "../../study/context";
import { Analysis } from "../Analysis";
import { CompareResult } from "../compare/CompareResult";
import { NoInterventions } from "../NoInterventions";
import { ContrastEditor } from "./ContrastEditor";
import { RESULT_TYPES, resultsAddress, selectionInWords } from "./question";
import { QuickSettings } from "./QuickSettings";
import { SelectResult } from "./SelectResult";

export function SelectView() {
  const study = useStudy();
  const { dataset } = study;
  const [first] = dataset.intervention_details;
  if (!first) return <NoInterventions />;
  return (
    <Analysis
      type={RESULT_TYPES}
      parts={resultsAddress(dataset.id)}
      dataset={dataset.id}
      doing="Fitting the responses"
      describe={(spec) => selectionInWords(study, spec)}
      controls={(job) => <QuickSettings job={job} />}
      editor={(props) => <ContrastEditor {...props} first={first} />}
      result={(job) =>
        job.type === "compare" ? (
          <CompareResult job={job as JobOf<"compare">} />
        ) : (
          <SelectResult job={job as JobOf<"select">} />
        )
      }
    />
  );
}
