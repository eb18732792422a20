import { useStudy } from "../../study/context";
import { clockOf } from "../../study/scenario";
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
      doing="Fitting halves of the subjects"
      describe={(spec) => contrastInWords(study, spec, clockOf(study, spec.prepare))}
      editor={(props) => <ContrastEditor {...props} first={first} />}
      result={(job) => <SelectResult job={job} />}
    />
  );
}
