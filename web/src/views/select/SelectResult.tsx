import { useMemo } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import type { Job, JobOf, Selection } from "../../api/types";
import { href, openOver, useParams } from "../../app/router";
import type { Row } from "../../export/files";
import { sentencesOf } from "../../export/sentences";
import { useStudy } from "../../study/context";
import { Await } from "../../ui/feedback";
import { Tabs } from "../../ui/Tabs";
import { CommunityPart, useDistance } from "../community/Community";
import { communityOf } from "../community/report";
import type { Community } from "../community/types";
import { useRun } from "../Companion";
import { Finding, MethodsCard, queryText } from "../Finding";
import { HostPart } from "../host/Host";
import { hostOf } from "../host/report";
import type { Host } from "../host/types";
import { resultPath } from "../jobs/JobState";
import { trajectoryPanels } from "./charts";
import { effectHeatmap } from "./heatmap";
import { HostFactors } from "./HostFactors";
import { LimitedFigure } from "./LimitedFigure";
import { Mirrors } from "./MirrorStatistics";
import { resultsAddress } from "./question";
import { useRate } from "./QuickSettings";
import { read, type Reading } from "./reading";
import { Remedy } from "./Remedy";
import { companionsOf, selectionReport } from "./report";
import { Sensitivity } from "./Sensitivity";
import { TaxaTable } from "./TaxaTable";
import { TaxonDialog } from "./TaxonDialog";
import { sizeTree } from "./tree";

const TABLES = { "Table of taxa": { table: "taxa" }, "Table by time": {} };

/** Any parameter would refit a selection of the first release, whose spec lacks `times`. */
function viewAt({ spec }: JobOf<"select">, rate: number): Record<string, string> {
  const asStored = spec.times === undefined && rate === spec.fdr;
  return asStored ? {} : { fdr: String(rate), confidence: "0.95" };
}

const openTaxon = ({ taxon }: Row) => typeof taxon === "string" && openOver({ taxon });

function Taxa({ reading }: { reading: Reading }) {
  const common = { of: reading, total: reading.selected.length, onMark: openTaxon };
  return (
    <>
      <LimitedFigure {...common} draw={sizeTree} param="clades" limits={["30", "100", "300"]} />
      <TaxaTable reading={reading} />
      {reading.times.length > 1 && (
        <div class="columns when-wide">
          <LimitedFigure
            {...common}
            draw={trajectoryPanels}
            param="panels"
            limits={["8", "24", "60"]}
          />
          <LimitedFigure
            {...common}
            draw={effectHeatmap}
            param="rows"
            limits={["30", "100", "300"]}
          />
        </div>
      )}
      <MethodsCard text={reading.result.methods} />
    </>
  );
}

interface Props extends Pick<Reading, "job" | "result"> {
  /** The comparison of all arms that this is one arm of, and its tables. */
  whole?: { job: Job; tables: Record<string, Record<string, string>> };
}

/** One contrast: its finding, and a tab for each part of it. */
export function OneContrast({ job, result, whole }: Props) {
  const study = useStudy();
  const params = useParams();
  const distance = useDistance();
  const reading = useMemo(() => read(study, job, result), [study, job, result]);
  const eager = companionsOf(study, reading);
  const community = useRun<"community", Community>(
    communityOf(job.spec, distance),
    eager.community,
  );
  const host = useRun<"host", Host>(hostOf(job.spec, result.fdr), eager.host);
  const report = useMemo(
    () => selectionReport(study, reading, distance),
    [study, reading, distance],
  );
  const said = result.notices;
  const parts = [
    { name: "taxa", text: "Taxa", body: <Taxa reading={reading} /> },
    study.dataset.scale !== "transformed" && {
      name: "community",
      text: "Community",
      body: <CommunityPart run={community} spec={reading.job.spec} said={said} />,
      run: community,
    },
    Boolean(study.dataset.measurements) && {
      name: "measurements",
      text: "Host measurements",
      body: <HostPart run={host} said={said} />,
      run: host,
    },
    { name: "hosts", text: "Host factors", body: <HostFactors reading={reading} /> },
    !whole && { name: "sensitivity", text: "Sensitivity", body: <Sensitivity reading={reading} /> },
    !whole && { name: "mirrors", text: "Mirror statistics", body: <Mirrors reading={reading} /> },
  ].filter((part) => part !== false);
  const shown = parts.find(({ name }) => name === params.get("tab")) ?? parts[0];
  const tabs = parts.map((part) => ({
    text: part.text,
    href: href(resultsAddress(study.dataset.id), { tab: part.name }, params),
    current: part === shown,
  }));
  const also = parts.map(
    ({ name, text, run }) =>
      run?.result.data && [
        <dt key={name}>{text}</dt>,
        <dd key={text}>{sentencesOf(run.result.data.summary)[0]}</dd>,
      ],
  );
  const taxon = reading.ranked.find((one) => one.taxon === params.get("taxon"));
  const pending = community.pending || host.pending;
  return (
    <>
      <Finding
        report={whole ? { ...report, job: whole.job } : report}
        detail={report.question}
        also={
          <dl class="also" aria-busy={pending}>
            {also}
          </dl>
        }
        pending={pending}
        query={viewAt(job, result.fdr)}
        tables={whole?.tables ?? (result.times ? TABLES : undefined)}
        remedy={(notice) => <Remedy reading={reading} notice={notice} />}
      />
      <Tabs label="Parts of the result" look="pills" tabs={tabs} />
      {shown?.body}
      {taxon && <TaxonDialog reading={reading} taxon={taxon} />}
    </>
  );
}

export function SelectResult({ job }: { job: JobOf<"select"> }) {
  const query = useQuery<Selection>({
    path: resultPath(job) + queryText(viewAt(job, useRate(job.spec))),
  });
  return (
    <Await query={query} what="the result">
      {(result) => <OneContrast key={job.id} job={job} result={result} />}
    </Await>
  );
}
