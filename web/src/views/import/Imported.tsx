import { useMemo } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import type { Dataset, Remedy, Series } from "../../api/types";
import { href, navigate } from "../../app/router";
import { Figure } from "../../figures/Figure";
import { StudyContext, timelineRequest } from "../../study/context";
import { joined, number, taxaCount } from "../../text/format";
import { CHOICES } from "../../text/settings";
import { Await, Callout, FaultText, Notices } from "../../ui/feedback";
import { Remedies, RemedyContext, type Remedying } from "../../ui/Remedies";
import { AnalyseButton } from "../select/AnalyseButton";
import { armsChart } from "../study/armsChart";
import { DesignWords } from "../study/DesignWords";
import { revise, useMayRevise } from "../study/revising";
import { sizeInWords } from "../study/StudyPage";
import { Superseded } from "../study/Versions";

function contents({ scale, has_loads, tree, measurements, num_taxa }: Dataset) {
  return {
    Abundances: `${CHOICES.scale[scale]}${has_loads ? ", scaled to total loads" : ""}.`,
    ...(tree && { Tree: `Holds ${number(tree.num_tips)} of ${taxaCount(num_taxa)}.` }),
    ...(measurements && {
      "Host measurements": `${joined(measurements.columns.map(({ name }) => name))}.`,
    }),
  };
}

/** The column that looks like a group, and none. */
function otherGroups({ group, suspected_group: suspect, site }: Dataset): Remedy[] {
  // One subject's sites are never independent.
  if (group !== null && site?.kept === null) return [];
  const choices = group !== null ? [null] : suspect !== null ? [suspect, null] : [];
  return choices.map((value) => ({ field: "columns.group", value }));
}

const Corrections = ({ remedies }: { remedies: Remedy[] }) => (
  <Remedies diagnostic={{ code: "", message: "", remedies }} />
);

function Design({ dataset, timeline }: { dataset: Dataset; timeline: Series }) {
  const study = useMemo(() => ({ dataset, timeline }), [dataset, timeline]);
  const chart = useMemo(() => armsChart(timeline), [timeline]);
  const mayRevise = useMayRevise(dataset);
  const change = (part: string) =>
    mayRevise && <a href={href(["revise", dataset.id])}>Change the {part}</a>;
  const controls = {
    Arms: change("arms"),
    "Assigned together": (
      <>
        {change("groups")}
        <Corrections remedies={otherGroups(dataset)} />
      </>
    ),
    "By lot": <Corrections remedies={[{ field: "randomised", value: !dataset.randomised }]} />,
    Visits: change("times"),
    Sites: dataset.site && change("sites"),
  };
  return (
    <StudyContext.Provider value={study}>
      <section class="card stack" aria-label="Design">
        <h2>Is this the design?</h2>
        <DesignWords controls={controls} more={contents(dataset)} />
      </section>
      <Figure chart={chart} />
    </StudyContext.Provider>
  );
}

/** What the files were taken to mean, for the user to confirm or correct. */
export function Imported({ dataset }: { dataset: Dataset }) {
  const timeline = useQuery<Series>(timelineRequest(dataset.id));
  const mayRevise = useMayRevise(dataset) && dataset.revised_by === null;
  const remedying: Remedying = (remedy) => async () =>
    navigate(href(["import", (await revise(dataset, remedy)).id]), { replace: true });
  // The design's own words ask about a suspected group.
  const notices = dataset.notices.filter(({ code }) => code !== "group_suspected");
  const open = notices.filter(
    ({ code, severity }) => severity === "warning" || code === "accounted",
  );
  return (
    <RemedyContext.Provider value={mayRevise ? remedying : null}>
      <div role="status">
        <h1>
          {dataset.revises === null ? "Imported" : "Revised"} {dataset.name}
        </h1>
        <p class="muted">{sizeInWords(dataset)}</p>
      </div>
      <Superseded dataset={dataset} />
      <Await query={timeline} what="the design">
        {(series) => <Design dataset={dataset} timeline={series} />}
      </Await>
      <section class="card stack">
        {open.map((notice) => (
          <Callout key={notice.message} tone={notice.severity === "warning" ? "warning" : "good"}>
            <p>
              <FaultText fault={notice} />
            </p>
          </Callout>
        ))}
        <div class="row">
          <strong>If all this is right:</strong>
          <AnalyseButton dataset={dataset} />
          <a class="button" href={href(["studies", dataset.id])}>
            Open the study
          </a>
          {mayRevise && (
            <a class="button quiet" href={href(["revise", dataset.id])}>
              Not as you meant? Revise it
            </a>
          )}
        </div>
        <Notices open notices={notices.filter((notice) => !open.includes(notice))} />
      </section>
    </RemedyContext.Provider>
  );
}
