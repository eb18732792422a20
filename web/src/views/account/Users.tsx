import { useState } from "preact/hooks";
import { call, route } from "../../api/client";
import { useQuery, useReloadOnReturn } from "../../api/hooks";
import type { Api } from "../../api/types";
import { useTitle } from "../../app/router";
import { useMe } from "../../app/session";
import { count, dateTime, joined } from "../../text/format";
import { ConfirmButton, DialogButton } from "../../ui/Dialog";
import { Await, Callout, Empty } from "../../ui/feedback";
import { Checkbox, plainOptions, SelectField, TextField } from "../../ui/fields";
import { Form } from "../../ui/Form";
import { type Column, Table } from "../../ui/Table";
import { PasswordField } from "./PasswordField";
import { Queue } from "./Queue";
import { Tokens } from "./Tokens";

type User = Api["User"];

const BLANK = { name: "", password: "", admin: false };

function NewUser({ onAdded }: { onAdded: () => void }) {
  const [user, setUser] = useState(BLANK);
  const add = async () => {
    const body: Api["NewUser"] = { ...user, password: user.password || undefined };
    await call({ method: "POST", path: "/users", body });
    setUser(BLANK);
    onAdded();
  };
  return (
    <Form action="Add the user" onSubmit={add}>
      <div class="fields">
        <TextField
          label="User name"
          required
          maxLength={64}
          value={user.name}
          onChange={(name) => setUser({ ...user, name })}
        />
        <PasswordField
          label="Password (none for tokens only)"
          required={false}
          value={user.password}
          onChange={(password) => setUser({ ...user, password })}
        />
        <Checkbox
          label="Administrator"
          checked={user.admin}
          onChange={(admin) => setUser({ ...user, admin })}
        />
      </div>
    </Form>
  );
}

function ResetPassword({ name }: { name: string }) {
  const [done, setDone] = useState(false);
  const [password, setPassword] = useState("");
  const reset = () =>
    call({ method: "PUT", path: route`/users/${name}/password`, body: { password } }).then(() =>
      setDone(true),
    );
  if (done) {
    return (
      <div role="status">
        <Callout tone="good">The password of {name} is set.</Callout>
      </div>
    );
  }
  return (
    <Form action="Set the password" onSubmit={reset}>
      <p class="muted">This ends their sign-ins by password. Their tokens keep working.</p>
      <PasswordField label="New password" required value={password} onChange={setPassword} />
    </Form>
  );
}

function ownedInWords({ owns }: User): string {
  const kinds = [
    [owns?.datasets, "study", "studies"],
    [owns?.files, "upload", "uploads"],
    [owns?.jobs, "job", "jobs"],
  ] as const;
  return joined(kinds.flatMap(([n, one, many]) => (n ? count(n, one, many) : [])));
}

interface ActionsProps {
  user: User;
  users: User[];
  /** A removal is refused if the user has come to own more, which the list then shows. */
  onTried: () => void;
}

function Actions({ user, users, onTried }: ActionsProps) {
  const me = useMe();
  const { name } = user;
  const owned = ownedInWords(user);
  const [heir, setHeir] = useState<string | null>(null);
  const others = users.map((other) => other.name).filter((other) => other !== name);
  const remove = () => {
    const path = route`/users/${name}` + (heir === null ? "" : route`?heir=${heir}`);
    return call({ method: "DELETE", path }).finally(onTried);
  };
  return (
    <span class="row">
      {!me.read_only && (
        <DialogButton label="Set password" look="link" title={`A new password for ${name}`}>
          {() => <ResetPassword name={name} />}
        </DialogButton>
      )}
      <DialogButton label="Tokens" look="link" title={`Tokens of ${name}`}>
        {() => <Tokens me={me} user={name} />}
      </DialogButton>
      <ConfirmButton
        label="Remove"
        question={`Remove ${name}?`}
        onConfirm={remove}
        blocked={owned !== "" && heir === null && "Choose who takes over."}
      >
        <p>
          {name} owns {owned || "nothing"}. Their sign-ins and tokens end at once.
        </p>
        {owned && (
          <SelectField
            label="Who takes over"
            value={heir}
            options={[[null, "Choose…"], ...plainOptions(others)]}
            onChange={setHeir}
          />
        )}
      </ConfirmButton>
    </span>
  );
}

export function Users() {
  useTitle("Users");
  const me = useMe();
  const users = useQuery<Api["UserList"]>({ path: "/users" });
  useReloadOnReturn(users);
  if (!me.admin) return <Empty title="Only administrators manage users" />;
  const columns = (all: User[]): Column<User>[] => [
    { title: "Name", key: ({ name }) => name, cell: ({ name }) => name },
    { title: "Role", cell: ({ admin }) => (admin ? "Administrator" : "User") },
    { title: "Owns", cell: (user) => ownedInWords(user) || "Nothing" },
    { title: "Added", cell: ({ created }) => dateTime(created) },
    {
      title: "Actions",
      cell: (user) =>
        user.name === me.name ? (
          <a href="#/account">Your account</a>
        ) : (
          <Actions key={user.name} user={user} users={all} onTried={users.reload} />
        ),
    },
  ];
  return (
    <div class="page narrow stack">
      <h1>Users</h1>
      <div class="card">
        <Await query={users} what="the users">
          {({ items }) => <Table label="Users" columns={columns(items)} rows={items} />}
        </Await>
      </div>
      <section class="card stack">
        <h2>Unfinished jobs</h2>
        <Queue />
      </section>
      <section class="card stack">
        <h2>New user</h2>
        <NewUser onAdded={users.reload} />
      </section>
    </div>
  );
}
