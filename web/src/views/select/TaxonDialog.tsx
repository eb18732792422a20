import { useMemo, useState } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import type { Api, SelectedTaxon, Series } from "../../api/types";
import { setParams, useChoice } from "../../app/router";
import type { Row } from "../../export/files";
import { measureName, measuresOf } from "../../figures/abundance";
import { Figure } from "../../figures/Figure";
import { seriesRequest } from "../../study/context";
import { capitalised, percent, pValue, share } from "../../text/format";
import { moment, scaleName } from "../../text/words";
import { Dialog } from "../../ui/Dialog";
import { Await } from "../../ui/feedback";
import { Segments } from "../../ui/fields";
import { Icon } from "../../ui/Icon";
import { leavingOut, PickedSample, RerunButton } from "./LeaveOut";
import { type Reading, showsShares, timeAt } from "./reading";
import { sizeOf, sizeTitle } from "./sizes";
import { taxonCharts } from "./taxon";

/** The samples of some taxa, prepared as the selection had them but at their real times. */
export function samplesRequest(
  { job, result, contrasted, continuous, hosts }: Reading,
  taxa: string[],
) {
  const { dataset, prepare, seed, taxa: planned, moderator } = job.spec;
  const changes: Api["Prepare"] = {
    step: null,
    ...(result.scale === "share_asinh" && { transform: result.scale }),
    ...(planned && { min_prevalence: 0 }),
  };
  return seriesRequest(dataset, {
    taxa,
    prepare: { ...prepare, ...changes },
    seed,
    subjects: hosts?.filter((one) => prepare?.subjects?.includes(one) ?? true) ?? prepare?.subjects,
    by: moderator?.covariate,
    within_arms: !continuous,
    start_of: continuous ? [] : contrasted,
  });
}

function Figures({ reading, series }: { reading: Reading; series: Series }) {
  const measure = useChoice("as", measuresOf(series));
  const [picked, setPicked] = useState<Row>();
  const charts = useMemo(
    () => taxonCharts(reading, { series, index: 0, measure }),
    [reading, series, measure],
  );
  const controls = (
    <>
      <Segments
        label="Samples as"
        value={measure}
        options={measuresOf(series).map((one) => [one, measureName(series, one)] as const)}
        onChange={(next) => setParams({ as: next })}
      />
      <PickedSample spec={reading.job.spec} row={picked} />
    </>
  );
  return (
    <div class="columns">
      {charts.map((chart, index) => (
        <Figure
          key={index}
          chart={chart}
          controls={index === charts.length - 1 && controls}
          onSample={setPicked}
        />
      ))}
    </div>
  );
}

function verdict(reading: Reading, taxon: SelectedTaxon): string {
  const { direction, onset, recovery } = taxon;
  const at = (lag: number) => moment(timeAt(reading, lag) ?? 0, reading.result.time_unit);
  const rate = `at q = ${reading.result.fdr}`;
  const same = reading.job.spec.moderator ? "the hosts are alike" : "it stayed the same";
  if (!taxon.selected) return `Not selected ${rate}, which does not show that ${same}.`;
  const from = onset === null ? "" : ` from ${at(onset)}`;
  const opposite =
    taxon.opposite_time == null
      ? ""
      : ` (but ${direction === "up" ? "down" : "up"} at ${moment(taxon.opposite_time, reading.result.time_unit)})`;
  const of = reading.job.spec.moderator ? "the difference between the hosts is " : "";
  const course = `${of}${direction}${from}${opposite}`;
  return (
    `Selected ${rate}: ${course}, and ` +
    (recovery === null ? "not shown to have recovered." : `recovered by ${at(recovery)}.`) +
    " Times count from the start." +
    (reading.result.claim.causal && taxon.causal === false
      ? " For this taxon the design cannot show a cause."
      : "")
  );
}

function Facts({ reading, taxon }: { reading: Reading; taxon: SelectedTaxon }) {
  const { value, detail } = sizeOf(reading, taxon);
  const peak = taxon.peak_time ?? timeAt(reading, taxon.peak);
  const when = peak === null ? "" : ` at ${moment(peak, reading.result.time_unit)}`;
  const plain = value.endsWith("†")
    ? `${capitalised(reading.noun)} (${scaleName(reading.result.scale)})`
    : sizeTitle(reading);
  const plainShares = showsShares(reading);
  const facts = [
    [plain + when, `${value.replace("†", ":")} ${detail}`],
    taxon.q == null ? ["p", pValue(taxon.p)] : ["q", pValue(taxon.q)],
    plainShares &&
      taxon.share_before != null && [
        "Median share, before and then",
        `${share(taxon.share_before)} → ${share(taxon.share_at_peak)}`,
      ],
    plainShares &&
      taxon.control_share_at_peak != null && [
        "The same in the controls",
        `${share(taxon.control_share_before)} → ${share(taxon.control_share_at_peak)}`,
      ],
    plainShares &&
      taxon.prevalence_before != null && [
        "Found in",
        `${percent(taxon.prevalence_before)} → ${percent(taxon.prevalence_at_peak)}`,
      ],
  ].filter((fact) => fact !== false);
  return (
    <dl class="facts">
      {facts.map(([name, text]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{text}</dd>
        </div>
      ))}
    </dl>
  );
}

export function TaxonDialog({ reading, taxon }: { reading: Reading; taxon: SelectedTaxon }) {
  const series = useQuery<Series>(samplesRequest(reading, [taxon.taxon]));
  const { ranked, job } = reading;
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
        <div class="row spread">
          <p>{verdict(reading, taxon)}</p>
          {!job.spec.taxa && (
            <RerunButton spec={job.spec} changes={leavingOut(job.spec, "taxa", taxon.taxon)}>
              Run again without this taxon
            </RerunButton>
          )}
        </div>
      </div>
      <Facts reading={reading} taxon={taxon} />
      <Await query={series} what="the samples">
        {(data) => <Figures key={data.taxa[0]} reading={reading} series={data} />}
      </Await>
    </Dialog>
  );
}
