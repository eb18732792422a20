import { useMemo } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import type { Api, Series } from "../../api/types";
import { href, setParams, useParams } from "../../app/router";
import { DEFAULT_PREVALENCE, TaxaFields } from "../../editors/TrainingFields";
import { curlFor } from "../../export/curl";
import { Figure } from "../../figures/Figure";
import { heatmapChart, onOffNames, readingsChart, timelineChart } from "../../figures/observed";
import {
  designRequest,
  seriesRequest,
  useDesign,
  usePreparedTaxa,
  useStudy,
} from "../../study/context";
import { byCovariate } from "../../study/grouping";
import { number, percent } from "../../text/format";
import { type NamedTaxon, shortNames } from "../../text/taxa";
import { stepLength } from "../../text/words";
import { CurlButton } from "../../ui/Copy";
import { Await, Callout, Notices } from "../../ui/feedback";
import { plainOptions, SelectField } from "../../ui/fields";
import { Icon } from "../../ui/Icon";
import { TaxonPicker } from "../../ui/TaxonPicker";

type Prepare = Api["Prepare"];

const USUAL_TAXA = 2;
const MOST_TAXA = 8;

function DesignFacts({ design }: { design: Api["Design"] }) {
  const facts = {
    "Taxa that pass the filter": number(design.num_taxa),
    "Subjects with two visits or more": number(design.num_subjects),
    "Visits per subject (median)": number(design.median_visits),
    "Time step": stepLength(design),
    "Steps interpolated": percent(design.interpolated_share),
  };
  const said = new Set(design.findings.map(({ message }) => message));
  return (
    <>
      <dl class="facts">
        {Object.entries(facts).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>{" "}
      <p>{design.interventions.map(({ message }) => message).join(" ")}</p>
      <div class="stack tight">
        {design.findings.length === 0 && (
          <Callout tone="good">The check found nothing that limits the analysis.</Callout>
        )}
        {design.findings.map(({ severity, message }) => (
          <Callout key={message} tone={severity}>
            {message}
          </Callout>
        ))}
        {design.jobs
          .filter(({ supported, message }) => !supported && !said.has(message))
          .map(({ type, message }) => (
            <Callout key={type} tone="blocker">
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
  return (
    <section class="card stack" aria-label="Design check">
      <div class="card-head">
        <h2>What this design can answer</h2>
        <div class="row">
          <CurlButton command={curlFor(designRequest(dataset.id, prepare))} />
          <a class="button primary" href={href(["studies", dataset.id, "select"])}>
            Which taxa moved? <Icon name="right" />
          </a>
        </div>
      </div>
      <Await query={design} what="the design check">
        {(data) => <DesignFacts design={data} />}
      </Await>
      <Notices notices={[...(dataset.notices ?? []), ...(design.data?.notices ?? [])]} />
    </section>
  );
}

function Heatmaps({ series, taxa, by }: { series: Series; taxa: NamedTaxon[]; by: string | null }) {
  const { dataset } = useStudy();
  const charts = useMemo(() => {
    const nameOf = shortNames(taxa);
    const grouping = by === null ? null : byCovariate(series, by);
    return series.taxa.map((id, index) =>
      heatmapChart({ series, index, name: nameOf(id), grouping }, onOffNames(dataset)),
    );
  }, [dataset, series, taxa, by]);
  return (
    <div class="columns">
      {charts.map((chart) => (
        <Figure key={chart.title} chart={chart} />
      ))}
    </div>
  );
}

function Abundances({ prepare }: { prepare: Prepare }) {
  const { dataset } = useStudy();
  const params = useParams();
  const prepared = usePreparedTaxa(prepare);
  const kept = prepared.data?.map(({ taxon }) => taxon);
  const asked = params.getAll("taxon");
  const taxa =
    asked.length > 0 ? asked.filter((id) => kept?.includes(id)) : kept?.slice(0, USUAL_TAXA);
  const request = seriesRequest(dataset.id, { taxa, prepare });
  const series = useQuery<Series>(kept && !prepared.loading ? request : null);
  const covariates = dataset.covariates.map(({ name }) => name);
  const by = covariates.find((name) => name === params.get("by")) ?? null;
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
          max={MOST_TAXA}
          onChange={(ids) => setParams({ taxon: ids.length > 0 ? ids : "" })}
        />
        <div class="fields">
          {covariates.length > 0 && (
            <SelectField<string | null>
              label="Group subjects by"
              value={by}
              options={[[null, "Nothing"], ...plainOptions(covariates)]}
              onChange={(name) => setParams({ by: name })}
            />
          )}
          <TaxaFields
            prepare={prepare}
            onChange={(next) => setParams({ prevalence: next.min_prevalence, rank: next.rank })}
          />
        </div>
      </section>
      <Await query={prepared} what="the taxa">
        {(named) => (
          <Await query={series} what="the abundances">
            {(data) => <Heatmaps series={data} taxa={named} by={by} />}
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
  const sampling = useMemo(() => timelineChart(dataset, timeline), [dataset, timeline]);
  const readings = useMemo(
    () =>
      dataset.intervention_details
        .filter(({ kind, scheduled }) => kind === "continuous" && !scheduled)
        .map(({ name }) => readingsChart(timeline, name)),
    [dataset, timeline],
  );
  return (
    <>
      <DesignCheck prepare={prepare} />
      <Figure chart={sampling} />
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
