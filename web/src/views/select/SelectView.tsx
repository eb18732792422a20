import { useStudy } from "../../study/context";
import { Analysis } from "../Analysis";
import { NoInterventions } from "../NoInterventions";
import { ContrastEditor } from "./ContrastEditor";
import { contrastInWords } from "./reading";
import { SelectResult } from "./SelectResult";

export function SelectView() {
  const study = useStudy();
  const { dataset } = study;
  const [first] = dataset.intervention_details;
  if (!first) return <NoInterventions />;
  return (
    <Analysis
      type="select"
      parts={["studies", dataset.id, "select"]}
      dataset={dataset.id}
      doing="Fitting the responses"
      describe={(spec) => contrastInWords(study, spec)}
      editor={(props) => <ContrastEditor {...props} first={first} />}
      result={(job) => <SelectResult job={job} />}
    />
  );
}
