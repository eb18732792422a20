import type { ComponentChildren } from "preact";
import { fetchBlob } from "../api/client";
import { useAction } from "../api/hooks";
import { curlForJob } from "../export/curl";
import { download, fileStem } from "../export/files";
import { downloadReport, type Report } from "../export/report";
import { CurlButton, LinkButton } from "../ui/Copy";
import { Callout, Notices, Problem } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import { resultPath } from "./jobs/JobState";

interface Props {
  report: Report;
  /** Parameters of the result's request. */
  query?: Record<string, string>;
  children?: ComponentChildren;
}

/** A result in a sentence, what limits it, and the ways to take it away. */
export function Finding({ report, query = {}, children }: Props) {
  const saving = useAction();
  const queryText = (extra = {}) =>
    new URLSearchParams({ ...query, ...extra }).toString().replace(/^./, "?$&");
  const saveTable = async () => {
    const path = resultPath(report.job) + queryText({ format: "tsv" });
    download(`${fileStem(report.title)}.tsv`, await fetchBlob({ path }));
  };
  return (
    <section class="card stack finding" aria-label="Finding">
      <h2 aria-live="polite">{report.finding}</h2>
      {report.caveats.map((text) => (
        <Callout key={text} tone="warning">
          {text}
        </Callout>
      ))}
      <div class="row spread">
        {children}
        <div class="row">
          <button
            type="button"
            class="button primary"
            onClick={() => saving.run(() => downloadReport(report))}
          >
            {saving.busy ? <span class="spinner" /> : <Icon name="download" />} Report
          </button>
          <button type="button" class="button" onClick={() => saving.run(saveTable)}>
            <Icon name="download" /> Full table
          </button>
          <CurlButton command={curlForJob(report.job, queryText())} />
          <LinkButton />
        </div>
      </div>
      <Problem error={saving.error} />
      <Notices notices={report.notices} />
    </section>
  );
}
