import { useMemo } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import type { JobOf, Selection } from "../../api/types";
import { href, setParams, useChoice, useParams } from "../../app/router";
import type { Chart } from "../../figures/chart";
import { Figure } from "../../figures/Figure";
import { useStudy } from "../../study/context";
import { number } from "../../text/format";
import { Await, Callout } from "../../ui/feedback";
import { Segments } from "../../ui/fields";
import { Tabs } from "../../ui/Tabs";
import {
  CommunityFigures,
  communityPart,
  comparesHosts,
  CommunityState,
  CommunitySummary,
  useCommunity,
} from "../community/Community";
import { Finding, queryText } from "../Finding";
import { resultPath } from "../jobs/JobState";
import { effectHeatmap, trajectoryPanels } from "./charts";
import { HostFactors } from "./HostFactors";
import { mirrorChart } from "./mirrors";
import { resultsAddress } from "./question";
import { useRate } from "./QuickSettings";
import { read, type Reading } from "./reading";
import { Remedy } from "./Remedy";
import { selectionReport } from "./report";
import { Sensitivity } from "./Sensitivity";
import { TaxaTable } from "./TaxaTable";
import { TaxonDialog } from "./TaxonDialog";

const TABS = {
  summary: "Summary",
  community: "Community",
  hosts: "Host factors",
  sensitivity: "Sensitivity",
  mirrors: "Mirror statistics",
};

const TABLES = { "Table of taxa": { table: "taxa" }, "Table by time": {} };

/** Any parameter would refit a selection of the first release, whose spec lacks `times`. */
function viewAt({ spec }: JobOf<"select">, rate: number): Record<string, string> {
  const asStored = spec.times === undefined && rate === spec.fdr;
  return asStored ? {} : { fdr: String(rate), confidence: "0.95" };
}

const openTaxon = (taxon: string) => setParams({ taxon });

interface LimitedProps {
  reading: Reading;
  draw: (reading: Reading, limit: number) => Chart | Chart[];
  param: string;
  limits: [string, ...string[]];
}

/** A figure of the strongest taxa, with a choice of how many. */
function LimitedFigure({ reading, draw, param, limits }: LimitedProps) {
  const limit = useChoice(param, limits);
  const charts = useMemo(() => [draw(reading, Number(limit))].flat(), [draw, reading, limit]);
  const total = reading.selected.length;
  const useful = limits.filter((_, index) => Number(limits[index - 1] ?? 0) < total);
  const controls = useful.length > 1 && (
    <Segments
      label="Taxa shown"
      value={useful.includes(limit) ? limit : useful.at(-1)}
      options={useful.map((size) => [size, Number(size) < total ? size : `All ${total}`] as const)}
      onChange={(size) => setParams({ [param]: size })}
    />
  );
  return (
    <div class="stack">
      {charts.map((chart, index) => (
        <Figure key={index} chart={chart} controls={index === 0 && controls} onTaxon={openTaxon} />
      ))}
    </div>
  );
}

function MirrorFigure({ job, result }: Pick<Reading, "job" | "result">) {
  const study = useStudy();
  const chart = useMemo(() => mirrorChart(read(study, job, result)), [study, job, result]);
  const picked = result.effects.filter((effect) => effect.mirror_selected);
  const confirmed = picked.filter((effect) => effect.selected);
  return (
    <>
      <Callout tone="note">
        Mirror statistics alone, the published rule, do not keep the false discovery rate, so they
        are a diagnostic here. They pick {number(picked.length)} pairs of a taxon and a time, of
        which {number(confirmed.length)} are selected.
      </Callout>
      <Figure chart={chart} onTaxon={openTaxon} />
    </>
  );
}

function Mirrors({ reading: { job, result } }: { reading: Reading }) {
  const query = useQuery<Selection>({ path: `${resultPath(job)}?fdr=${result.fdr}&mirrors=true` });
  return (
    <Await query={query} what="each split's statistics">
      {(full) => <MirrorFigure job={job} result={full} />}
    </Await>
  );
}

function Summary({ reading }: { reading: Reading }) {
  const { methods } = reading.result;
  return (
    <>
      <TaxaTable reading={reading} />
      <div class="columns when-wide">
        <LimitedFigure
          reading={reading}
          draw={trajectoryPanels}
          param="panels"
          limits={["8", "24", "60"]}
        />
        <LimitedFigure
          reading={reading}
          draw={effectHeatmap}
          param="rows"
          limits={["30", "100", "300"]}
        />
      </div>
      {methods && (
        <section class="card stack" aria-label="Methods">
          <h3>Methods</h3>
          <p class="prose">{methods}</p>
        </section>
      )}
    </>
  );
}

function Loaded({ job, result }: Pick<Reading, "job" | "result">) {
  const study = useStudy();
  const params = useParams();
  const tab = useChoice("tab", ["summary", "community", "hosts", "sensitivity", "mirrors"]);
  const reading = useMemo(() => read(study, job, result), [study, job, result]);
  // A result of the first release is shown as it was stored, with nothing new beside it unasked.
  const community = useCommunity(job.spec, result.times !== undefined);
  const { data: whole } = community.result;
  const report = useMemo(
    () => ({
      ...selectionReport(study, reading),
      preface: whole && communityPart(study, whole, comparesHosts(reading.job)),
    }),
    [study, reading, whole],
  );
  const Part = tab === "community" ? CommunityFigures : CommunitySummary;
  const taxon = reading.ranked.find((one) => one.taxon === params.get("taxon"));
  const tabs = Object.entries(TABS).map(([name, text]) => ({
    text,
    href: href(resultsAddress(study.dataset.id), { tab: name }, params),
    current: name === tab,
  }));
  return (
    <>
      <Finding
        report={report}
        detail={report.question}
        pending={community.pending}
        query={viewAt(job, result.fdr)}
        tables={result.times ? TABLES : undefined}
        remedy={(notice) => <Remedy reading={reading} notice={notice} />}
      />
      <Tabs label="Parts of the result" look="pills" tabs={tabs} />
      {(tab === "summary" || tab === "community") && (
        <CommunityState run={community}>
          {(run, data) => (
            <Part job={run} result={data} spec={reading.job.spec} said={result.notices} />
          )}
        </CommunityState>
      )}
      {tab === "summary" && <Summary reading={reading} />}
      {tab === "mirrors" && <Mirrors reading={reading} />}
      {tab === "hosts" && <HostFactors reading={reading} />}
      {tab === "sensitivity" && <Sensitivity reading={reading} />}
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
      {(result) => <Loaded key={job.id} job={job} result={result} />}
    </Await>
  );
}
