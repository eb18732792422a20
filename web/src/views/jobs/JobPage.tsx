import { useEffect } from "preact/hooks";
import { fetchBlob } from "../../api/client";
import { useAction } from "../../api/hooks";
import { useJob } from "../../api/jobs";
import type { Job } from "../../api/types";
import { href, navigate, useParams, useTitle } from "../../app/router";
import { curlForJob } from "../../export/curl";
import { download } from "../../export/files";
import { CopyBlock, CurlButton } from "../../ui/Copy";
import { Await, Loading, Problem } from "../../ui/feedback";
import { Icon } from "../../ui/Icon";
import { addressOf, jobName } from "../table";
import { JobState, resultPath, StatusTag } from "./JobState";

function Downloads({ job }: { job: Job }) {
  const saving = useAction();
  const save = async (format: string) => {
    const content = await fetchBlob({ path: `${resultPath(job)}?format=${format}` });
    download(`${job.type}-${job.id}.${format}`, content);
  };
  return (
    <>
      <div class="row">
        {["json", "tsv"].map((format) => (
          <button
            key={format}
            type="button"
            class="button"
            onClick={() => saving.run(() => save(format))}
          >
            <Icon name="download" /> Result as {format.toUpperCase()}
          </button>
        ))}
        <CurlButton command={curlForJob(job)} />
      </div>
      <Problem error={saving.error} />
    </>
  );
}

function PlainJob({ job }: { job: Job }) {
  return (
    <>
      <div class="row">
        <h1>{jobName(job)}</h1>
        <StatusTag job={job} />
        {job.dataset && <a href={href(["studies", job.dataset])}>Open the study</a>}
      </div>
      <JobState job={job} doing="Running">
        <Downloads job={job} />
      </JobState>
      <div class="card stack">
        <h2>Settings</h2>
        <CopyBlock label="Settings" text={JSON.stringify(job.spec, null, 2)} />
      </div>
    </>
  );
}

export function JobPage({ id }: { id: string }) {
  useTitle("Job");
  const query = useJob(id);
  const params = useParams();
  const view = query.data && addressOf(query.data);
  const target = view && href(view, { job: id }, params);
  useEffect(() => {
    if (target) navigate(target, { replace: true });
  }, [target]);
  return (
    <div class="page">
      <Await query={query} what="the job">
        {(job) => (target ? <Loading what="the job" /> : <PlainJob job={job} />)}
      </Await>
    </div>
  );
}
