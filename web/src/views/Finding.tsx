import type { ComponentChildren } from "preact";
import { fetchBlob } from "../api/client";
import { useAction } from "../api/hooks";
import type { Notice } from "../api/types";
import { curlForJob } from "../export/curl";
import { downloadTable, fileStem } from "../export/files";
import { downloadReport, type Report } from "../export/report";
import { sentencesOf } from "../export/sentences";
import { isRoutine, toneOf } from "../text/notices";
import { CurlButton, LinkButton } from "../ui/Copy";
import { Callout, FaultText, Notices, Problem } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import { resultPath } from "./jobs/JobState";

type Parameters = Record<string, string>;

export const queryText = (query: Parameters) =>
  new URLSearchParams(query).toString().replace(/^./, "?$&");

/** A summary whose first sentence is the finding. The others stand lighter. */
export function Sentences({ text }: { text: string }) {
  const [first, ...rest] = sentencesOf(text);
  return (
    <>
      {first}
      {rest.length > 0 && <span class="further">{rest.join("")}</span>}
    </>
  );
}

export const MethodsCard = ({ text }: { text: string | undefined }) =>
  text ? (
    <section class="card stack" aria-label="Methods">
      <h3>Methods</h3>
      <p class="prose">{text}</p>
    </section>
  ) : null;

interface CaveatProps {
  notices: Notice[];
  /** A control that acts on a notice. */
  remedy?: (notice: Notice) => ComponentChildren;
}

/** The notices that limit a claim, in the open. */
export const Caveats = ({ notices, remedy }: CaveatProps) => (
  <div class="stack tight">
    {notices
      .filter((notice) => !isRoutine(notice))
      .map((notice) => (
        <Callout key={notice.message} tone={toneOf(notice)}>
          <p>
            <FaultText fault={notice} /> {remedy?.(notice)}
          </p>
        </Callout>
      ))}
  </div>
);

interface Props extends Pick<CaveatProps, "remedy"> {
  report: Report;
  /** Parameters of the result's request. */
  query?: Parameters;
  /** The server's tables, by the text of their buttons. */
  tables?: Record<string, Parameters>;
  /** Whether a part of the report is still on its way. */
  pending?: boolean;
  /** Stands under the finding. */
  detail?: string;
  /** What the jobs that go with it found, after the caveats. */
  also?: ComponentChildren;
  children?: ComponentChildren;
}

/** A result in a sentence, what limits it, and the ways to take it away. */
export function Finding(props: Props) {
  const { report, query = {}, tables = { "Full table": {} }, detail, remedy, children } = props;
  const saving = useAction();
  const saveTable = async (name: string, extra: Parameters) => {
    const path = resultPath(report.job) + queryText({ ...query, ...extra, format: "tsv" });
    downloadTable(fileStem(`${report.title} ${name}`), await (await fetchBlob({ path })).text());
  };
  return (
    <section class="card stack finding" aria-label="Finding" aria-busy={saving.busy}>
      <div>
        <h2 aria-live="polite">
          <Sentences text={report.finding} />
        </h2>
        {detail && <p class="muted">{detail}</p>}
      </div>
      <Caveats notices={report.notices} remedy={remedy} />
      {props.also}
      <div class="row spread">
        {children}
        <div class="row">
          <button
            type="button"
            class="button primary"
            disabled={props.pending}
            onClick={() => saving.run(() => downloadReport(report))}
          >
            {saving.busy ? <span class="spinner" /> : <Icon name="download" />} Report
          </button>
          {Object.entries(tables).map(([name, extra]) => (
            <button
              key={name}
              type="button"
              class="button"
              onClick={() => saving.run(() => saveTable(name, extra))}
            >
              <Icon name="download" /> {name}
            </button>
          ))}
          <CurlButton command={curlForJob(report.job, queryText(query))} />
          <LinkButton />
        </div>
      </div>
      <Problem error={saving.error} />
      <Notices notices={report.notices.filter(isRoutine)} />
    </section>
  );
}
