import { useState } from "preact/hooks";
import { call } from "../../api/client";
import { useQuery } from "../../api/hooks";
import type { Api } from "../../api/types";
import { useTitle } from "../../app/router";
import { type Me, useMe } from "../../app/session";
import { bytes } from "../../text/format";
import { Callout } from "../../ui/feedback";
import { TextField } from "../../ui/fields";
import { Form } from "../../ui/Form";
import { PasswordField } from "./PasswordField";
import { Tokens } from "./Tokens";
import { Uploads } from "./Uploads";

const BLANK = { current: "", password: "", again: "" };

function Password({ me, onChanged }: { me: Me; onChanged: () => void }) {
  const [typed, setTyped] = useState(BLANK);
  const [changed, setChanged] = useState(false);
  const change = async () => {
    setChanged(false);
    if (typed.password !== typed.again) throw new Error("The two new passwords differ.");
    const current = me.has_password ? typed.current : undefined;
    const body: Api["PasswordChange"] = { current, password: typed.password };
    await call({ method: "PUT", path: "/me/password", body });
    setTyped(BLANK);
    setChanged(true);
    onChanged();
  };
  return (
    <Form action={me.has_password ? "Change the password" : "Set a password"} onSubmit={change}>
      <div class="fields">
        {me.has_password && (
          <TextField
            label="Current password"
            type="password"
            required
            autocomplete="current-password"
            value={typed.current}
            onChange={(current) => setTyped({ ...typed, current })}
          />
        )}
        <PasswordField
          label="New password"
          required
          value={typed.password}
          onChange={(password) => setTyped({ ...typed, password })}
        />
        <PasswordField
          label="Once more"
          required
          value={typed.again}
          onChange={(again) => setTyped({ ...typed, again })}
        />
      </div>
      <div role="status" hidden={!changed}>
        <Callout tone="good">
          The password is set. Other sign-ins by password have ended. Tokens keep working, in
          browsers too, until you revoke them below.
        </Callout>
      </div>
    </Form>
  );
}

export function Account() {
  useTitle("Account");
  const signedIn = useMe();
  const fresh = useQuery<Me>({ path: "/me" });
  const me = fresh.data ?? signedIn;
  return (
    <div class="page narrow stack">
      <div>
        <h1>{me.name}</h1>
        <p class="muted">
          {me.admin ? "Administrator" : "User"} · {bytes(me.stored_bytes)} of{" "}
          {bytes(me.limits.storage_bytes)} used · taxashift {me.version}
        </p>
      </div>
      <section class="card stack">
        <h2>Password</h2>
        <Password me={me} onChanged={fresh.reload} />
      </section>
      <section class="card stack">
        <div>
          <h2>API tokens</h2>
          <p class="muted">For scripts and dashboards. A token acts as you until you revoke it.</p>
        </div>
        <Tokens me={me} />
      </section>
      <section class="card stack">
        <div>
          <h2>Uploads</h2>
          <p class="muted">A file that a study uses goes when the study is deleted.</p>
        </div>
        <Uploads onDeleted={fresh.reload} />
      </section>
    </div>
  );
}
