import { useEffect, useId, useMemo, useState } from "preact/hooks";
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
import { Finding } from "../Finding";
import { resultPath } from "../jobs/JobState";
import { effectHeatmap, mirrorChart, trajectoryPanels } from "./charts";
import { HostFactors } from "./HostFactors";
import { read, type Reading } from "./reading";
import { selectionReport } from "./report";
import { Sensitivity } from "./Sensitivity";
import { TaxaTable } from "./TaxaTable";
import { TaxonDialog } from "./TaxonDialog";

const SLIDE_MILLISECONDS = 150;

const TABS = {
  taxa: "Taxa",
  trajectories: "Trajectories",
  mirrors: "Mirror statistics",
  hosts: "Host factors",
  sensitivity: "Sensitivity",
};

const openTaxon = (taxon: string) => setParams({ taxon });

function RateSlider({ rate }: { rate: number }) {
  const id = useId();
  const [dragged, setDragged] = useState<number>();
  useEffect(() => {
    if (dragged === undefined) return undefined;
    if (dragged === rate) return setDragged(undefined);
    const timer = setTimeout(() => setParams({ q: dragged }), SLIDE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [dragged, rate]);
  const shown = dragged ?? rate;
  return (
    <div class="slider" title="The share of the selected taxa that may be false, on average">
      <label for={id}>False discovery rate</label>
      <input
        id={id}
        type="range"
        min={0.01}
        max={0.5}
        step={0.01}
        value={shown}
        onInput={(event) => setDragged(event.currentTarget.valueAsNumber)}
      />
      <output for={id}>q = {shown}</output>
    </div>
  );
}

interface LimitedProps {
  reading: Reading;
  draw: (reading: Reading, limit: number) => Chart;
  param: string;
  limits: [string, ...string[]];
}

/** A figure of the strongest taxa, with a choice of how many. */
function LimitedFigure({ reading, draw, param, limits }: LimitedProps) {
  const limit = useChoice(param, limits);
  const chart = useMemo(() => draw(reading, Number(limit)), [draw, reading, limit]);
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
  return <Figure chart={chart} controls={controls} onTaxon={openTaxon} />;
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

function Loaded({ job, result, rate }: Pick<Reading, "job" | "result"> & { rate: number }) {
  const study = useStudy();
  const params = useParams();
  const tab = useChoice("tab", ["taxa", "trajectories", "mirrors", "hosts", "sensitivity"]);
  const reading = useMemo(() => read(study, job, result), [study, job, result]);
  const report = useMemo(() => selectionReport(study, reading), [study, reading]);
  const taxon = reading.ranked.find((one) => one.taxon === params.get("taxon"));
  const tabs = Object.entries(TABS).map(([name, text]) => ({
    text,
    href: href(["studies", study.dataset.id, "select"], { tab: name }, params),
    current: name === tab,
  }));
  return (
    <>
      <Finding report={report} query={{ fdr: String(result.fdr) }}>
        <RateSlider rate={rate} />
      </Finding>
      <Tabs label="Parts of the result" look="pills" tabs={tabs} />
      {tab === "taxa" && (
        <div class="columns when-wide">
          <TaxaTable reading={reading} />
          <LimitedFigure
            reading={reading}
            draw={effectHeatmap}
            param="rows"
            limits={["30", "100", "300"]}
          />
        </div>
      )}
      {tab === "trajectories" && (
        <LimitedFigure
          reading={reading}
          draw={trajectoryPanels}
          param="panels"
          limits={["12", "24", "60"]}
        />
      )}
      {tab === "mirrors" && <Mirrors reading={reading} />}
      {tab === "hosts" && <HostFactors reading={reading} />}
      {tab === "sensitivity" && <Sensitivity reading={reading} />}
      {taxon && <TaxonDialog reading={reading} taxon={taxon} />}
    </>
  );
}

export function SelectResult({ job }: { job: JobOf<"select"> }) {
  const asked = Number(useParams().get("q"));
  const rate = asked > 0 && asked < 1 ? asked : (job.spec.fdr ?? 0.2);
  const query = useQuery<Selection>({ path: `${resultPath(job)}?fdr=${rate}` });
  return (
    <Await query={query} what="the result">
      {(result) => <Loaded job={job} result={result} rate={rate} />}
    </Await>
  );
}
