import { useMemo } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import type { Api, SelectedTaxon, Series } from "../../api/types";
import { setParams, useChoice } from "../../app/router";
import { Figure } from "../../figures/Figure";
import { heatmapChart, linesChart, scatterChart } from "../../figures/observed";
import { seriesRequest, useStudy } from "../../study/context";
import { byCovariate, byExposure } from "../../study/grouping";
import { estimate, pValue, signed } from "../../text/format";
import { moment } from "../../text/words";
import { Dialog } from "../../ui/Dialog";
import { Await } from "../../ui/feedback";
import { type Option, Segments } from "../../ui/fields";
import { Icon } from "../../ui/Icon";
import { trajectoryChart } from "./charts";
import { canRecover, type Reading, timeAt } from "./reading";

type Look = "heatmap" | "lines" | "scatter";

function RawData({ reading, series }: { reading: Reading; series: Series }) {
  const continuous = reading.contrasted.find(({ kind }) => kind === "continuous")?.name;
  const look = useChoice<Look>(
    "raw",
    continuous ? ["scatter", "heatmap", "lines"] : ["heatmap", "lines"],
  );
  const chart = useMemo(() => {
    const onOff = reading.contrasted.filter((it) => it.kind === "on_off").map(({ name }) => name);
    const factor = reading.job.spec.moderator?.covariate;
    const exposure = onOff.length > 0 ? byExposure(series, onOff) : null;
    const grouping = factor ? byCovariate(series, factor) : exposure;
    const observed = { series, index: 0, name: reading.nameOf(series.taxa[0] ?? ""), grouping };
    if (look === "scatter" && continuous) return scatterChart(observed, continuous);
    return look === "lines" ? linesChart(observed) : heatmapChart(observed, onOff);
  }, [reading, series, look, continuous]);
  const looks: Option<Look>[] = [
    ...(continuous ? [["scatter", `Against ${continuous}`] as const] : []),
    ["heatmap", "Heatmap"],
    ["lines", "Lines"],
  ];
  const controls = (
    <Segments
      label="Observed data"
      value={look}
      options={looks}
      onChange={(raw) => setParams({ raw })}
    />
  );
  return <Figure chart={chart} controls={controls} />;
}

function verdict(reading: Reading, taxon: SelectedTaxon): string {
  const { effect, se, p, onset, peak, recovery } = taxon;
  const size = `${signed(effect)} ± ${estimate(se)} (SE), p = ${pValue(p)}`;
  const at = (lag: number | null) => moment(timeAt(reading, lag) ?? 0, reading.result.time_unit);
  const rate = `at q = ${reading.result.fdr}`;
  if (!taxon.selected) {
    return `Not selected ${rate}, which does not show that it stayed the same. Its largest ${reading.noun} is ${size}.`;
  }
  const ending =
    recovery === null ? " It is not shown to have recovered." : ` It recovers by ${at(recovery)}.`;
  return (
    `Selected ${rate}${onset === null ? "" : `, from ${at(onset)}`}. The ${reading.noun} peaks at ${at(peak)}: ${size}.` +
    (canRecover(reading) ? ending : "")
  );
}

export function TaxonDialog({ reading, taxon }: { reading: Reading; taxon: SelectedTaxon }) {
  const { dataset } = useStudy();
  const { prepare, seed } = reading.job.spec;
  const series = useQuery<Series>(
    seriesRequest(dataset.id, {
      taxa: [taxon.taxon],
      prepare: { ...prepare, transform: reading.result.scale as Api["Prepare"]["transform"] },
      seed,
      subjects: prepare?.subjects,
    }),
  );
  const chart = useMemo(() => trajectoryChart(reading, taxon), [reading, taxon]);
  const { ranked } = reading;
  const neighbour = (label: string, move: 1 | -1) => (
    <button
      type="button"
      class="button quiet"
      aria-label={label}
      onClick={() =>
        setParams({ taxon: ranked.at((ranked.indexOf(taxon) + move) % ranked.length)?.taxon })
      }
    >
      <Icon name={move > 0 ? "right" : "left"} />
    </button>
  );

  return (
    <Dialog
      wide
      title={taxon.label}
      onClose={() => setParams({ taxon: null })}
      actions={
        <>
          {neighbour("Previous taxon", -1)}
          {neighbour("Next taxon", 1)}
        </>
      }
    >
      <div>
        {!taxon.label.includes(taxon.taxon) && <p class="caption">{taxon.taxon}</p>}
        <p>{verdict(reading, taxon)}</p>
      </div>
      <div class="columns">
        <Figure chart={chart} />
        <Await query={series} what="the observed data">
          {(data) => <RawData reading={reading} series={data} />}
        </Await>
      </div>
    </Dialog>
  );
}
