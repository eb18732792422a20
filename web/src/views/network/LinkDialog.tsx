import { useMemo } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import type { Series, SpecOf } from "../../api/types";
import { closeOver, setParams, useChoice } from "../../app/router";
import { linesChart, measureName, measuresOf } from "../../figures/abundance";
import { Figure } from "../../figures/Figure";
import { seriesRequest } from "../../study/context";
import { pValue } from "../../text/format";
import { Dialog } from "../../ui/Dialog";
import { Await } from "../../ui/feedback";
import { Segments } from "../../ui/fields";
import { type Link, linkInWords } from "./reading";

function Pair({ link, series }: { link: Link; series: Series }) {
  // Only the model's scale takes in the loads.
  const measure = useChoice("as", ["model", ...measuresOf(series)]);
  const charts = useMemo(() => {
    const shown = { series, measure };
    return [
      linesChart({ ...shown, index: series.taxa.indexOf(link.source), name: link.from }),
      linesChart({ ...shown, index: series.taxa.indexOf(link.target), name: link.to }),
    ];
  }, [link, series, measure]);
  return (
    <>
      <Segments
        label="Samples as"
        value={measure}
        options={measuresOf(series).map((one) => [one, measureName(series, one)] as const)}
        onChange={(next) => setParams({ as: next })}
      />
      <div class="columns">
        {charts.map((chart, index) => (
          <Figure key={index} chart={chart} />
        ))}
      </div>
    </>
  );
}

function verdict(link: Link, rate: number): string {
  if (link.p === null) return "This pair could not be tested.";
  const certainty = `p = ${pValue(link.p)}, q = ${pValue(link.q)}`;
  return link.selected
    ? `${linkInWords(link)} (${certainty}). Something unmeasured may move both.`
    : `Not selected at q = ${rate} (${certainty}), which does not show that there is no link.`;
}

interface Props {
  spec: SpecOf<"network">;
  link: Link;
  rate: number;
}

export function LinkDialog({ spec, link, rate }: Props) {
  const series = useQuery<Series>(
    seriesRequest(spec.dataset, {
      taxa: [link.source, link.target],
      prepare: { ...spec.prepare, step: null, thin: false, min_prevalence: 0 },
      subjects: spec.prepare?.subjects,
    }),
  );
  return (
    <Dialog
      wide
      title={`${link.from}, then ${link.to}`}
      onClose={() => closeOver("source", "target")}
    >
      <p>{verdict(link, rate)}</p>
      <Await query={series} what="the samples">
        {(data) => <Pair link={link} series={data} />}
      </Await>
    </Dialog>
  );
}
