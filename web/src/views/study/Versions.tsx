import { route } from "../../api/client";
import { useQuery } from "../../api/hooks";
import { flattened, sameSpec } from "../../api/specs";
import type { Api, Dataset } from "../../api/types";
import { href, useParams } from "../../app/router";
import { dateTime } from "../../text/format";
import { settingInWords } from "../../text/settings";
import { DialogButton } from "../../ui/Dialog";
import { Callout } from "../../ui/feedback";
import { draftOf } from "../import/draft";
import { ROLES } from "../import/uploads";

/** The versions whose results are looked for. */
const RECENT = 8;

const useVersion = (id: string | null | undefined) =>
  useQuery<Dataset>(id ? { path: route`/datasets/${id}` } : null).data;

/** A setting that is left out, null or empty says nothing. */
const isBlank = (value: unknown) =>
  value == null || (typeof value === "object" && Object.keys(value).length === 0);

function changesInWords(earlier: Dataset, later: Dataset): string {
  if (later.files.length === 0) return "Its files and settings are not shared with you.";
  const before = draftOf(earlier);
  const after = draftOf(later);
  const files = Object.entries(ROLES).flatMap(([role, title]) => {
    const [old, now] = [before, after].map(({ files }) => files.find((one) => one.role === role));
    if (sameSpec(old, now)) return [];
    return now ? `${title}: ${old ? "a new copy, " : ""}${now.name}` : `${title}: removed`;
  });
  const [old, now] = [flattened(before.settings), flattened(after.settings)];
  const settings = [...new Set([...old.keys(), ...now.keys()])]
    .filter((path) => !sameSpec(old.get(path), now.get(path)))
    .filter(
      (path) => !path.startsWith("sheets") && ![old, now].every((one) => isBlank(one.get(path))),
    )
    .map((path) => settingInWords(path, now.get(path)));
  return [...files, ...settings].join(" · ") || "Nothing changed.";
}

function Changes({ id }: { id: string }) {
  const later = useVersion(id);
  const earlier = useVersion(later?.revises);
  const first = later?.revises === null;
  return (
    <p class="caption" aria-busy={!first && !earlier}>
      {first ? "The earliest version here." : later && earlier && changesInWords(earlier, later)}
    </p>
  );
}

export function Versions({ dataset: { id, versions } }: { dataset: Dataset }) {
  if (versions.length < 2) return null;
  const numberOf = (index: number) => versions.length - index;
  const own = numberOf(versions.findIndex((version) => version.id === id));
  return (
    <DialogButton label={`Version ${own} of ${versions.length}`} title="Versions">
      {(close) =>
        versions.map((version, index) => (
          <div key={version.id}>
            <a href={href(["studies", version.id])} onClick={close}>
              Version {numberOf(index)}
            </a>{" "}
            <span class="muted">{dateTime(version.created)}</span>
            <Changes id={version.id} />
          </div>
        ))
      }
    </DialogButton>
  );
}

function ResultsOfVersion({ id, number }: { id: string; number: number }) {
  const jobs = useQuery<Api["JobList"]>({ path: route`/jobs?dataset=${id}` }).data?.items;
  if (!jobs?.some(({ type, status }) => type !== "import" && status === "succeeded")) return null;
  return (
    <Callout tone="note">
      Results stay with the version that they were run on.{" "}
      <a href={href(["studies", id, "jobs"])}>See those of version {number}</a>
    </Callout>
  );
}

/** Stands above a view that has no result of its own to show. */
export function EarlierResults({ dataset: { id, versions } }: { dataset: Dataset }) {
  if (useParams().has("job")) return null;
  const earlier = versions.slice(versions.findIndex((version) => version.id === id) + 1);
  return (
    <>
      {earlier.slice(0, RECENT).map((version, index) => (
        <ResultsOfVersion key={version.id} id={version.id} number={earlier.length - index} />
      ))}
    </>
  );
}

export function Superseded({ dataset }: { dataset: Dataset }) {
  if (dataset.revised_by === null) return null;
  return (
    <Callout tone="warning">
      <p>
        This study has been revised since, and these results are of an earlier version.{" "}
        <a href={href(["studies", dataset.revised_by])}>Open the latest</a>
      </p>
    </Callout>
  );
}
