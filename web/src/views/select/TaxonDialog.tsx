import { useMemo, useState } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import type { Api, SelectedTaxon, Series } from "../../api/types";
import { closeOver, setParams, useChoice } from "../../app/router";
import type { Row } from "../../export/files";
import { measureName, measuresOf } from "../../figures/abundance";
import { Figure } from "../../figures/Figure";
import { seriesRequest } from "../../study/context";
import { capitalised, number, percent, pValue, share } from "../../text/format";
import { scaleName } from "../../text/words";
import { Dialog } from "../../ui/Dialog";
import { Await } from "../../ui/feedback";
import { Segments } from "../../ui/fields";
import { Icon } from "../../ui/Icon";
import { Lineage, whyUnlisted } from "./Clades";
import { leavingOut, PickedSample, RerunButton } from "./LeaveOut";
import { peakOf, type Reading, showsShares, timeAt, waysOf } from "./reading";
import { sizeOf, sizeTitle } from "./sizes";
import { taxonCharts } from "./taxon";

/** The samples of some taxa, prepared as the selection had them but at their real times. */
export function samplesRequest(
  { job, result, contrasted, continuous, hosts, clock }: Reading,
  taxa: string[],
) {
  const { dataset, prepare, seed, moderator } = job.spec;
  const changes: Api["Prepare"] = {
    step: null,
    ...(result.scale === "share_asinh" && { transform: result.scale }),
  };
  return seriesRequest(dataset, {
    taxa,
    prepare: { ...prepare, ...changes },
    seed,
    subjects: hosts?.filter((one) => prepare?.subjects?.includes(one) ?? true) ?? prepare?.subjects,
    by: moderator?.covariate,
    within_arms: !continuous,
    start_of: continuous || clock.shared ? [] : contrasted,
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

function courseOf(reading: Reading, taxon: SelectedTaxon): string {
  const { direction, onset, recovery, opposite_time } = taxon;
  const { clock, times } = reading;
  const ways = waysOf(reading) ?? { up: "up", down: "down" };
  const [way, other] = direction === "up" ? [ways.up, ways.down] : [ways.down, ways.up];
  const name = (lag: number) => clock.name(timeAt(reading, lag) ?? 0);
  if (times.length === 1) return `${way} ${clock.when(times[0] ?? 0)}`;
  return (
    way +
    (onset === null ? " over all times together, though at none alone" : ` from ${name(onset)}`) +
    (opposite_time == null ? "" : ` (but ${other} ${clock.when(clock.at(opposite_time))})`) +
    (recovery === null
      ? ", and not shown to have recovered"
      : `, and recovered by ${name(recovery)}`)
  );
}

function verdict(reading: Reading, taxon: SelectedTaxon): string {
  const rate = `at q = ${reading.result.fdr}`;
  const { moderator } = reading.job.spec;
  const same = moderator
    ? "the hosts are alike"
    : reading.named
      ? "the arms are alike"
      : "it stayed the same";
  if (!taxon.selected) {
    return whyUnlisted(reading, taxon) ?? `Not selected ${rate}, which does not show that ${same}.`;
  }
  return (
    `Selected ${rate}: ${moderator ? "its response is " : ""}${courseOf(reading, taxon)}.` +
    (reading.result.claim.causal && taxon.causal === false
      ? " For this taxon the design cannot show a cause."
      : "")
  );
}

function Facts({ reading, taxon }: { reading: Reading; taxon: SelectedTaxon }) {
  const { value, detail } = sizeOf(reading, taxon);
  const peak = peakOf(reading, taxon);
  const when = peak === null ? "" : ` ${reading.clock.when(peak)}`;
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
        `The same ${reading.named ? "under" : "in"} ${reading.controlName}`,
        `${share(taxon.control_share_before)} → ${share(taxon.control_share_at_peak)}`,
      ],
    plainShares &&
      taxon.prevalence_before != null && [
        "Found in",
        `${percent(taxon.prevalence_before)} → ${percent(taxon.prevalence_at_peak)}`,
      ],
    plainShares &&
      taxon.carriers != null && ["Treated subjects who carry it", number(taxon.carriers)],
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
      onClose={() => closeOver("taxon")}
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
          {!job.spec.taxa && !taxon.rank && (
            <RerunButton spec={job.spec} changes={leavingOut(job.spec, "taxa", taxon.taxon)}>
              Run again without this taxon
            </RerunButton>
          )}
        </div>
      </div>
      <Facts reading={reading} taxon={taxon} />
      <Lineage reading={reading} taxon={taxon} />
      <Await query={series} what="the samples">
        {(data) => <Figures key={data.taxa[0]} reading={reading} series={data} />}
      </Await>
    </Dialog>
  );
}
