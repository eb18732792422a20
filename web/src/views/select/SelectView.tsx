import { useStudy } from "../../study/context";
import { Analysis } from "../Analysis";
import { NoInterventions } from "../NoInterventions";
import { ContrastEditor } from "./ContrastEditor";
import { resultsAddress, selectionInWords } from "./question";
import { QuickSettings } from "./QuickSettings";
import { SelectResult } from "./SelectResult";

export function SelectView() {
  const study = useStudy();
  const { dataset } = study;
  const [first] = dataset.intervention_details;
  if (!first) return <NoInterventions />;
  return (
    <Analysis
      type="select"
      parts={resultsAddress(dataset.id)}
      dataset={dataset.id}
      doing="Fitting the responses"
      describe={(spec) => selectionInWords(study, spec)}
      controls={(job) => <QuickSettings job={job} />}
      editor={(props) => <ContrastEditor {...props} first={first} />}
      result={(job) => <SelectResult job={job} />}
    />
  );
}
