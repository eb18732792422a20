import { apiUrl, type ApiRequest, route } from "../api/client";
import type { Job } from "../api/types";

const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

/** The token is a shell variable, so that the command is safe to pass on. */
const CURL = 'curl -sS -H "Authorization: Bearer $TAXASHIFT_TOKEN"';

export function curlFor({ path, body }: ApiRequest): string {
  const data = body === undefined ? "" : ` \\\n  --json ${quoted(JSON.stringify(body))}`;
  return `${CURL} \\\n  ${quoted(apiUrl(path))}${data}`;
}

export function curlForJob(job: Job, query = ""): string {
  return [
    "# This result",
    curlFor({ path: route`/jobs/${job.id}/result` + query }),
    "",
    "# The same job, run again",
    curlFor({ path: "/jobs", body: job.spec }),
  ].join("\n");
}
