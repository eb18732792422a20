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
        They can read the study, its files and its results, and run analyses on it. Only you can
        share, revise or delete it.
        {dataset.versions.length > 1 && " All its versions are shared alike."}
      </p>
      <Checkbox
        label="Everyone on this server"
        checked={sharing?.everyone ?? false}
        onChange={(everyone) => setSharing({ ...sharing, everyone })}
      />
      <Await query={users} what="the users">
        {choices}
      </Await>
    </Form>
  );
}
