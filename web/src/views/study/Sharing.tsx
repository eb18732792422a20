import { useState } from "preact/hooks";
import { call, route } from "../../api/client";
import { useQuery } from "../../api/hooks";
import type { Api, Dataset } from "../../api/types";
import { count } from "../../text/format";
import { Await } from "../../ui/feedback";
import { Checkbox, CheckList } from "../../ui/fields";
import { Form } from "../../ui/Form";

export function sharingInWords({ everyone, users = [] }: Api["Sharing"] = {}): string {
  if (everyone) return "Shared with the lab";
  return users.length > 0 ? `Shared with ${count(users.length, "person", "people")}` : "Private";
}

export function studySharingInWords({ id, sharing, versions }: Dataset): string {
  const shared = versions.filter((version) => version.shared);
  return shared.length > 0 && shared.every((version) => version.id !== id)
    ? "Another version is shared"
    : sharingInWords(sharing);
}

export function SharingForm({ dataset, onSaved }: { dataset: Dataset; onSaved: () => void }) {
  const users = useQuery<Api["UserList"]>({ path: "/users" });
  const [sharing, setSharing] = useState(dataset.sharing);
  const save = () =>
    call({ method: "PUT", path: route`/datasets/${dataset.id}/sharing`, body: sharing }).then(
      onSaved,
    );
  const choices = ({ items }: Api["UserList"]) => {
    const names = items.map(({ name }) => name).filter((name) => name !== dataset.owner);
    if (names.length === 0) return <p class="muted">This server has no other users yet.</p>;
    return (
      <CheckList
        label="These people"
        options={names}
        value={sharing?.users ?? []}
        onChange={(chosen) => setSharing({ ...sharing, users: chosen })}
      />
    );
  };
  return (
    <Form action="Save" onSubmit={save}>
      <p class="muted">
        They can read this version of the study and its results, and run analyses on it. A revision
        takes its place. Only you can share, revise or delete it.
        {dataset.versions.some(({ id, shared }) => shared && id !== dataset.id) &&
          " Saving also replaces the sharing of its other versions."}
      </p>
      <Checkbox
        label="Everyone on this server"
        checked={sharing?.everyone ?? false}
        onChange={(everyone) => setSharing({ ...sharing, everyone })}
      />
      <Await query={users} what="the users">
        {choices}
      </Await>
      {dataset.files.length > 0 && (
        <Checkbox
          label="Also its files as they were uploaded, with all that the study leaves out"
          checked={sharing?.files ?? false}
          onChange={(files) => setSharing({ ...sharing, files })}
        />
      )}
      {(dataset.versions.at(-1)?.id !== dataset.id || dataset.sharing?.earlier_versions) && (
        <Checkbox
          label="Also its earlier versions, and their results"
          checked={sharing?.earlier_versions ?? false}
          onChange={(earlier_versions) => setSharing({ ...sharing, earlier_versions })}
        />
      )}
    </Form>
  );
}
