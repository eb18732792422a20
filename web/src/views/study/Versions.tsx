import type { Dataset } from "../../api/types";
import { href, navigate } from "../../app/router";
import { dateTime } from "../../text/format";
import { Callout } from "../../ui/feedback";

export function Versions({ dataset: { id, versions } }: { dataset: Dataset }) {
  if (versions.length < 2) return null;
  return (
    <select
      aria-label="Version"
      value={id}
      onChange={(event) => navigate(href(["studies", event.currentTarget.value]))}
    >
      {versions.map((version, index) => (
        <option key={version.id} value={version.id}>
          Version {versions.length - index}, {dateTime(version.created)}
        </option>
      ))}
    </select>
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
