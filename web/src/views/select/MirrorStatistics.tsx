import { useMemo } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import type { Selection } from "../../api/types";
import { openOver } from "../../app/router";
import { Figure } from "../../figures/Figure";
import { useStudy } from "../../study/context";
import { number } from "../../text/format";
import { Await, Callout } from "../../ui/feedback";
import { resultPath } from "../jobs/JobState";
import { mirrorChart } from "./mirrors";
import { read, type Reading } from "./reading";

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
      <Figure chart={chart} onTaxon={(taxon) => openOver({ taxon })} />
    </>
  );
}

export function Mirrors({ reading: { job, result } }: { reading: Reading }) {
  const query = useQuery<Selection>({ path: `${resultPath(job)}?fdr=${result.fdr}&mirrors=true` });
  return (
    <Await query={query} what="each split's statistics">
      {(full) => <MirrorFigure job={job} result={full} />}
    </Await>
  );
}
