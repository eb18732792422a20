import type { Dataset } from "../../api/types";
import { href } from "../../app/router";
import { count, joined, number } from "../../text/format";
import { CHOICES } from "../../text/settings";
import { moment } from "../../text/words";
import { Callout, FaultText, Notices } from "../../ui/feedback";
import { AnalyseButton } from "../select/AnalyseButton";
import { sizeInWords } from "../study/StudyPage";

/** Notices that mostly call for a revision. */
const DOUBTS = ["groups_large", "group_suspected", "never_given"];

/** What the files were taken to mean, for the user to check. */
function understood(dataset: Dataset) {
  const { interventions, time, scale, group, covariates, has_loads, site, tree, measurements } =
    dataset;
  const groups = covariates.find(({ name }) => name === group)?.levels?.length;
  return {
    Interventions: joined(interventions) || "None",
    Sampled: `From ${moment(time.min, time.unit)} to ${number(time.max)}`,
    Abundances: CHOICES.scale[scale] + (has_loads ? ", scaled to total loads" : ""),
    "Cages or households": groups === undefined ? "None" : `${count(groups, "group")}, by ${group}`,
    ...(site && { Site: site.kept ?? `A series for each ${site.column}` }),
    ...(tree && { Tree: `Holds ${tree.num_tips} of ${count(dataset.num_taxa, "taxon", "taxa")}` }),
    ...(measurements && {
      "Host measurements": joined(measurements.columns.map(({ name }) => name)),
    }),
  };
}

export function Imported({ dataset }: { dataset: Dataset }) {
  const balance = dataset.notices.find(({ code }) => code === "accounted");
  const doubts = dataset.notices.filter(({ code }) => DOUBTS.includes(code));
  const others = dataset.notices.filter((notice) => notice !== balance && !doubts.includes(notice));
  return (
    <>
      <div role="status">
        <h1>
          {dataset.revises === null ? "Imported" : "Revised"} {dataset.name}
        </h1>
        <p class="muted">{sizeInWords(dataset)}</p>
      </div>
      <section class="card stack">
        {balance && <Callout tone="good">{balance.message}</Callout>}
        <dl class="facts plain">
          {Object.entries(understood(dataset)).map(([title, text]) => (
            <div key={title}>
              <dt>{title}</dt>
              <dd>{text}</dd>
            </div>
          ))}
        </dl>
        {doubts.map((notice) => (
          <Callout key={notice.message} tone="warning">
            <p>
              <FaultText fault={notice} />
            </p>
          </Callout>
        ))}
        <div class="row">
          <AnalyseButton dataset={dataset} />
          <a class="button" href={href(["studies", dataset.id])}>
            Open the study
          </a>
          <a class="button quiet" href={href(["revise", dataset.id])}>
            Not as you meant? Revise it
          </a>
        </div>
      </section>
      {others.length > 0 && (
        <section class="card">
          <Notices open notices={others} />
        </section>
      )}
    </>
  );
}
