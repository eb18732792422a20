import { group } from "d3-array";
import { useMemo, useState } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import type { Api, Series } from "../../api/types";
import { setParams, useChoice, useParams } from "../../app/router";
import { DEFAULT_PREVALENCE, PrevalenceField, RankField } from "../../editors/TrainingFields";
import { curlFor } from "../../export/curl";
import type { Row } from "../../export/files";
import {
  heatmapChart,
  linesChart,
  type Measure,
  measureName,
  measuresOf,
} from "../../figures/abundance";
import { Figure } from "../../figures/Figure";
import { readingsChart, timelineChart } from "../../figures/subjects";
import {
  designRequest,
  seriesRequest,
  useDesign,
  usePreparedTaxa,
  useStudy,
} from "../../study/context";
import { isDosed } from "../../study/exposure";
import { joined, number } from "../../text/format";
import { toneOf } from "../../text/notices";
import { type NamedTaxon, distinctNames } from "../../text/taxa";
import { CurlButton } from "../../ui/Copy";
import { Await, Callout, Notices } from "../../ui/feedback";
import { optionsOf, plainOptions, Segments, SelectField } from "../../ui/fields";
import { TaxonPicker } from "../../ui/TaxonPicker";
import { AnalyseButton } from "../select/AnalyseButton";
import { jobName } from "../table";
import { DesignWords } from "./DesignWords";
import { DropSample } from "./DropSample";

type Prepare = Api["Prepare"];

const USUAL_TAXA = 2;
const MOST_TAXA = 8;

/** That there is no control arm adds nothing to the warning that time is confounded. */
const isLimit = (
  { findings }: Api["Design"],
  { severity, code }: Api["Design"]["findings"][number],
) =>
  severity !== "note" &&
  !(code === "no_control_arm" && findings.some((other) => other.code === "confounded_with_time"));

function DesignFacts({ design }: { design: Api["Design"] }) {
  const limits = design.findings.filter((finding) => isLimit(design, finding));
  // A blocker says why jobs are refused. Many sound studies lack links, hosts or a third arm.
  const refused = limits.some(({ severity }) => severity === "blocker")
    ? []
    : design.jobs.filter(
        ({ type, supported }) => !supported && !["network", "host", "compare"].includes(type),
      );
  const refusals = group(refused, ({ message }) => message);
  return (
    <>
      <DesignWords
        more={{
          Taxa: `${number(design.num_taxa)} pass the filter.`,
          Exposure: design.interventions.map(({ message }) => message).join(" ") || "None.",
        }}
      />
      <div class="stack tight">
        {limits.length + refusals.size === 0 && (
          <Callout tone="good">The check found nothing that limits the analysis.</Callout>
        )}
        {limits.map((finding) => (
          <Callout key={finding.message} tone={toneOf(finding)}>
            {finding.message}
          </Callout>
        ))}
        {[...refusals].map(([message, jobs]) => (
          <Callout key={message} tone="blocker">
            <strong>{joined(jobs.map(jobName))}: </strong>
            {message}
          </Callout>
        ))}
      </div>
    </>
  );
}

function DesignCheck({ prepare }: { prepare: Prepare }) {
  const { dataset } = useStudy();
  const design = useDesign(prepare);
  const checked = design.data;
  const notes = checked?.findings.filter((finding) => !isLimit(checked, finding)) ?? [];
  const outdated = dataset.notices?.filter(({ code }) => code === "import_again") ?? [];
  return (
    <section class="card stack" aria-label="Design check">
      {outdated.map(({ message }) => (
        <Callout key={message} tone="warning">
          {message}
        </Callout>
      ))}
      <div class="card-head">
        <h2>What this design can answer</h2>
        <div class="row">
          <CurlButton command={curlFor(designRequest(dataset.id, prepare))} />
          <AnalyseButton dataset={dataset} />
        </div>
      </div>
      <Await query={design} what="the design check">
        {(data) => <DesignFacts design={data} />}
      </Await>
      <Notices notices={[...(dataset.notices ?? []), ...(design.data?.notices ?? []), ...notes]} />
    </section>
  );
}

interface FiguresProps {
  series: Series;
  taxa: NamedTaxon[];
  measure: Measure;
  look: "lines" | "heatmap";
}

function TaxonFigures({ series, taxa, measure, look }: FiguresProps) {
  const [picked, setPicked] = useState<Row>();
  const charts = useMemo(() => {
    const nameOf = distinctNames(taxa);
    const draw = look === "lines" ? linesChart : heatmapChart;
    return series.taxa.map((id, index) => draw({ series, index, name: nameOf(id), measure }));
  }, [series, taxa, measure, look]);
  return (
    <div class="columns">
      {charts.map((chart) => (
        <Figure key={chart.title} chart={chart} onSample={setPicked} />
      ))}
      {picked && <DropSample row={picked} onClose={() => setPicked(undefined)} />}
    </div>
  );
}

function Abundances({ prepare }: { prepare: Prepare }) {
  const { dataset, timeline } = useStudy();
  const params = useParams();
  const prepared = usePreparedTaxa(prepare);
  const kept = prepared.data?.map(({ taxon }) => taxon);
  const asked = params.getAll("taxon");
  const taxa =
    asked.length > 0 ? asked.filter((id) => kept?.includes(id)) : kept?.slice(0, USUAL_TAXA);
  const covariates = dataset.covariates.map(({ name }) => name);
  const by = covariates.find((name) => name === params.get("by")) ?? null;
  const request = seriesRequest(dataset.id, { taxa, prepare, by });
  const series = useQuery<Series>(kept && !prepared.loading ? request : null);
  const measure = useChoice("as", measuresOf(timeline));
  const look = useChoice("look", ["lines", "heatmap"]);
  return (
    <>
      <section class="card stack" aria-label="Abundances">
        <div class="card-head">
          <h2>Look at any taxon</h2>
          <CurlButton command={curlFor(request)} />
        </div>
        <TaxonPicker
          taxa={prepared.data ?? []}
          value={taxa ?? []}
          lost={kept && asked.filter((id) => id !== "" && !kept.includes(id))}
          max={MOST_TAXA}
          onChange={(ids) => setParams({ taxon: ids.length > 0 ? ids : "" })}
        />
        <div class="fields">
          {covariates.length > 0 && (
            <SelectField<string | null>
              label="Group subjects by"
              value={by}
              options={[[null, "What they got"], ...plainOptions(covariates)]}
              onChange={(name) => setParams({ by: name })}
            />
          )}
          <RankField rank={prepare.rank} onChange={(rank) => setParams({ rank })} />
          <PrevalenceField
            prepare={prepare}
            onChange={(next) => setParams({ prevalence: next.min_prevalence })}
          />
          <Segments
            label="Show"
            value={measure}
            options={measuresOf(timeline).map((one) => [one, measureName(timeline, one)] as const)}
            onChange={(next) => setParams({ as: next })}
          />
          <Segments
            label="As"
            value={look}
            options={optionsOf({ lines: "Lines", heatmap: "Heatmap" })}
            onChange={(next) => setParams({ look: next })}
          />
        </div>
      </section>
      <Await query={prepared} what="the taxa">
        {(named) => (
          <Await query={series} what="the abundances">
            {(data) => <TaxonFigures series={data} taxa={named} measure={measure} look={look} />}
          </Await>
        )}
      </Await>
    </>
  );
}

export function Overview() {
  const { dataset, timeline } = useStudy();
  const params = useParams();
  const prepare = {
    min_prevalence: Number(params.get("prevalence") ?? DEFAULT_PREVALENCE),
    rank: params.get("rank"),
  };
  const [picked, setPicked] = useState<Row>();
  const sampling = useMemo(() => timelineChart(timeline), [timeline]);
  const readings = useMemo(
    () =>
      dataset.intervention_details
        .filter(({ name }) => !isDosed(timeline, name))
        .map(({ name }) => readingsChart(timeline, name)),
    [dataset, timeline],
  );
  return (
    <>
      <DesignCheck prepare={prepare} />
      <Figure chart={sampling} onSample={setPicked} />
      {picked && <DropSample row={picked} onClose={() => setPicked(undefined)} />}
      {readings.length > 0 && (
        <div class="columns">
          {readings.map((chart) => (
            <Figure key={chart.title} chart={chart} />
          ))}
        </div>
      )}
      <Abundances prepare={prepare} />
    </>
  );
}
