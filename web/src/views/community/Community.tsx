// The community's part of the results page. It comes from a job of its own.
import { useMemo, useState } from "preact/hooks";
import type { Job, Notice } from "../../api/types";
import { setParams, useChoice } from "../../app/router";
import type { Row } from "../../export/files";
import { Figure } from "../../figures/Figure";
import { useStudy } from "../../study/context";
import { capitalised } from "../../text/format";
import { optionsOf, Segments, SelectField } from "../../ui/fields";
import { TableCard } from "../../ui/Table";
import { type Run, RunState } from "../Companion";
import { MethodsCard } from "../Finding";
import { JobResult } from "../jobs/JobState";
import { LoneJob } from "../LoneJob";
import { comparesHosts, sidesIn } from "../outcomes";
import { newIn, Part, TextTable } from "../Part";
import { PickedSample } from "../select/LeaveOut";
import type { SelectSpec } from "../select/question";
import { compositionChart, usualComposition } from "./composition";
import { colouringsOf, ordinationChart, separationTable, visitsChart } from "./ordination";
import { diversityChangeChart, diversityChart, outcomeTable } from "./outcomes";
import { COMMUNITY_QUERY } from "./report";
import { type Community, type Distance, DISTANCES } from "./types";

const DOING = "Testing the community";

function useDistances(): [Distance, ...Distance[]] {
  const treeless = ["bray_curtis", "jaccard", "aitchison"] as const;
  return useStudy().dataset.tree ? [...treeless, "unifrac", "weighted_unifrac"] : [...treeless];
}

export const useDistance = () => useChoice("distance", useDistances());

interface Props {
  job: Job;
  result: Community;
  /** The selection that it goes with, and the notices that this shows already. */
  spec?: SelectSpec;
  said?: Notice[];
}

/** A figure in which a click on a sample offers to leave it out. */
function SampleFigure(props: Parameters<typeof Figure>[0] & Pick<Props, "spec">) {
  const { spec, chart, controls } = props;
  const [picked, setPicked] = useState<Row>();
  const offer = spec && picked && <PickedSample spec={spec} row={picked} />;
  const all = (Boolean(controls) || offer) && (
    <>
      {controls}
      {offer}
    </>
  );
  return <Figure chart={chart} controls={all} onSample={setPicked} />;
}

function Ordination({ result, spec }: Pick<Props, "result" | "spec">) {
  const colourings = colouringsOf(result);
  const colouring = useChoice("colour", colourings);
  const chart = useMemo(() => ordinationChart(result, colouring), [result, colouring]);
  const controls = colourings.length > 1 && (
    <Segments
      label="Colour by"
      value={colouring}
      options={optionsOf({ arm: "Arm", time: "Time" })}
      onChange={(colour) => setParams({ colour })}
    />
  );
  return <SampleFigure chart={chart} controls={controls} spec={spec} />;
}

function Composition({ result }: Pick<Props, "result">) {
  const levels = result.compositions.map(({ rank }) => rank ?? "");
  const level = useChoice("level", [usualComposition(result)?.rank ?? "", ...levels]);
  const chart = useMemo(() => {
    const chosen = result.compositions.find(({ rank }) => (rank ?? "") === level);
    return chosen && compositionChart(result, chosen);
  }, [result, level]);
  const controls = levels.length > 1 && (
    <SelectField
      label="Stack by"
      value={level}
      options={levels.map((rank) => [rank, capitalised(rank) || "As uploaded"] as const)}
      onChange={(next) => setParams({ level: next })}
    />
  );
  return chart ? <Figure chart={chart} controls={controls} /> : null;
}

function Whole({ job, result, spec, said = [] }: Props) {
  const study = useStudy();
  const ofHosts = comparesHosts(job);
  const { separation, visits, diversity, change } = useMemo(() => {
    const sides = sidesIn(study, result);
    return {
      separation: separationTable(result, sides),
      visits: visitsChart(result, sides),
      diversity: diversityChart(study, result),
      change: diversityChangeChart(study, result, ofHosts),
    };
  }, [study, result, ofHosts]);
  return (
    <>
      <Part
        title="The community"
        job={job}
        query={COMMUNITY_QUERY}
        finding={result.summary}
        notices={newIn(result.notices, said)}
      >
        <TextTable table={outcomeTable(study, result, ofHosts)} />
      </Part>
      {visits && <SampleFigure chart={visits} spec={spec} />}
      <div class="columns when-wide">
        {separation.rows.length > 0 && (
          <TableCard title={separation.title} rows={result.separation ?? []}>
            <TextTable table={separation} />
          </TableCard>
        )}
        <Ordination result={result} spec={spec} />
      </div>
      <SampleFigure chart={diversity} spec={spec} />
      <Figure chart={change} />
      <Composition result={result} />
      <MethodsCard text={result.methods} />
    </>
  );
}

export function CommunityPart(props: Pick<Props, "spec" | "said"> & { run: Run<Community> }) {
  const { run, ...selection } = props;
  return (
    <>
      <Segments
        label="Distance between samples"
        value={useDistance()}
        options={useDistances().map((one) => [one, DISTANCES[one]] as const)}
        onChange={(distance) => setParams({ distance })}
      />
      <RunState
        run={run}
        doing={DOING}
        action="Test the community"
        offer={<h3>Did the community as a whole respond, and did its diversity?</h3>}
      >
        {(job, result) => <Whole job={job} result={result} {...selection} />}
      </RunState>
    </>
  );
}

export const CommunityView = () => (
  <LoneJob type="community" doing={DOING}>
    {(job) => (
      <JobResult<Community> job={job} query={COMMUNITY_QUERY}>
        {(result) => <Whole job={job} result={result} />}
      </JobResult>
    )}
  </LoneJob>
);
