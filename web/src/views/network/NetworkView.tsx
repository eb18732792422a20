import { useState } from "preact/hooks";
import type { SpecOf } from "../../api/types";
import { GroupField, useGroupQuestion } from "../../editors/GroupField";
import { AdjustField, ExclusionFields } from "../../editors/SampleFields";
import { DesignHint, PrevalenceField, RankField } from "../../editors/TrainingFields";
import { useDesign, useStudy } from "../../study/context";
import { count } from "../../text/format";
import { NumberField } from "../../ui/fields";
import { Form } from "../../ui/Form";
import { Analysis, type EditorProps } from "../Analysis";
import { RateField, useRate } from "../select/QuickSettings";
import { ReviseLink } from "../study/ReviseLink";
import { NetworkResult } from "./NetworkResult";

const USUAL_TAXA = 50;
const MOST_TAXA = 500;

function networkInWords({ taxa = USUAL_TAXA, prepare }: SpecOf<"network">): string {
  const which = Array.isArray(taxa)
    ? count(taxa.length, "chosen taxon", "chosen taxa")
    : `the most abundant taxa, at most ${taxa}`;
  return `Links among ${which}${prepare?.rank ? `, by ${prepare.rank}` : ""}.`;
}

function NetworkEditor({ spec, onRun, aside }: EditorProps<"network">) {
  const { dataset } = useStudy();
  const [prepare, setPrepare] = useState(spec?.prepare ?? {});
  const [taxa, setTaxa] = useState(spec?.taxa ?? USUAL_TAXA);
  const [group, setGroup] = useState(spec?.group);
  const fdr = useRate(spec);
  const cages = useGroupQuestion(group);
  const design = useDesign(prepare);
  const unsupported = design.data?.jobs.some((job) => job.type === "network" && !job.supported);
  return (
    <div class="card">
      <Form
        action="Look for links"
        aside={aside}
        blocked={unsupported ? "This study cannot show links." : cages.blocked}
        onSubmit={() => onRun({ type: "network", dataset: dataset.id, prepare, taxa, group, fdr })}
      >
        <div>
          <h2>Whose abundance precedes whose change?</h2>
          <p class="muted">
            This takes total loads, and many samples of each subject, close together. A link is a
            lead for an experiment, and no proof that one taxon acts on another.
          </p>
        </div>
        <div class="fields">
          <NumberField
            label="Most abundant taxa"
            integer
            min={2}
            max={MOST_TAXA}
            value={Array.isArray(taxa) ? taxa.length : taxa}
            onChange={setTaxa}
          />
          <RankField rank={prepare.rank} onChange={(rank) => setPrepare({ ...prepare, rank })} />
          <PrevalenceField prepare={prepare} onChange={setPrepare} />
          {cages.asked && <GroupField group={group} onChange={setGroup} />}
        </div>
        <details class="expert">
          <summary>Expert settings</summary>
          <div class="stack">
            <AdjustField
              adjust={prepare.adjust}
              onChange={(adjust) => setPrepare({ ...prepare, adjust })}
            />
            <ExclusionFields
              exclude={prepare.exclude}
              onChange={(exclude) => setPrepare({ ...prepare, exclude })}
            />
          </div>
        </details>
        <DesignHint design={design} type="network" />
        {unsupported && !dataset.has_loads && <ReviseLink>Add total loads</ReviseLink>}
      </Form>
    </div>
  );
}

export function NetworkView() {
  const { dataset } = useStudy();
  return (
    <Analysis
      type="network"
      parts={["studies", dataset.id, "network"]}
      dataset={dataset.id}
      doing="Looking for links"
      describe={networkInWords}
      controls={(job) => (
        <div class="fields">
          <RateField spec={job.spec} />
        </div>
      )}
      editor={(props) => <NetworkEditor {...props} />}
      result={(job) => <NetworkResult job={job} question={networkInWords(job.spec)} />}
    />
  );
}
