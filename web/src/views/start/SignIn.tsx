import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { call } from "../../api/client";
import type { Api } from "../../api/types";
import { useTitle } from "../../app/router";
import { optionsOf, Segments, TextField } from "../../ui/fields";
import { Form } from "../../ui/Form";

export function Gate({ children }: { children: ComponentChildren }) {
  useTitle("Sign in");
  return (
    <main class="gate">
      <div class="stack">
        <h1 class="brand">
          <img src="icon.svg" alt="" /> taxashift
        </h1>
        <p class="muted">Which taxa an intervention moved, when, and in which hosts.</p>
        <div class="card stack">{children}</div>
      </div>
    </main>
  );
}

interface Props {
  /** The name to start from. */
  user?: string;
  onToken: (token: string) => Promise<void>;
}

export function SignIn({ user = "", onToken }: Props) {
  const [method, setMethod] = useState<"password" | "token">("password");
  const [name, setName] = useState(user);
  const [password, setPassword] = useState("");
  const [token, setToken] = useState("");
  const withPassword = async () => {
    const body = { name: name.trim(), password };
    const reply = await call<Api["Token"]>({ method: "POST", path: "/session", body, token: null });
    await onToken(reply.token ?? "");
  };
  return (
    <>
      <Segments
        label="Sign in with"
        value={method}
        options={optionsOf({ password: "A password", token: "A token" })}
        onChange={setMethod}
      />
      {method === "password" ? (
        <Form key="password" action="Sign in" onSubmit={withPassword}>
          <TextField
            label="User name"
            required
            autocomplete="username"
            value={name}
            onChange={setName}
          />
          <TextField
            label="Password"
            type="password"
            required
            autocomplete="current-password"
            value={password}
            onChange={setPassword}
          />
        </Form>
      ) : (
        <Form key="token" action="Sign in" onSubmit={() => onToken(token.trim())}>
          <TextField
            label="Token"
            type="password"
            required
            hint="On a new server, it is in the file admin.token in the data folder."
            value={token}
            onChange={setToken}
          />
        </Form>
      )}
    </>
  );
}
