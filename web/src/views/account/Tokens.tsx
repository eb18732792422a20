import { useState } from "preact/hooks";
import { call, route } from "../../api/client";
import { useQuery } from "../../api/hooks";
import type { Api } from "../../api/types";
import type { Me } from "../../app/session";
import { dateTime } from "../../text/format";
import { CopyBlock } from "../../ui/Copy";
import { ConfirmButton } from "../../ui/Dialog";
import { Await, Callout } from "../../ui/feedback";
import { Checkbox, TextField } from "../../ui/fields";
import { Form } from "../../ui/Form";
import { type Column, Table } from "../../ui/Table";

type Token = Api["Token"];

/** One's own tokens or, for an administrator, those of `user`. */
export function Tokens({ me, user }: { me: Me; user?: string }) {
  const tokens = useQuery<Api["TokenList"]>({
    path: user === undefined ? "/tokens" : route`/tokens?user=${user}`,
  });
  const [name, setName] = useState("");
  const [readOnly, setReadOnly] = useState(false);
  const [made, setMade] = useState<Token>();
  const make = async () => {
    const body: Api["NewToken"] = { name, read_only: readOnly, user };
    setMade(await call<Token>({ method: "POST", path: "/tokens", body }));
    setName("");
    tokens.reload();
  };
  const revoke = async ({ id }: Token) => {
    await call({ method: "DELETE", path: route`/tokens/${id}` });
    if (made?.id === id) setMade(undefined);
    tokens.reload();
  };
  const inUse = ({ id }: Token) => id === me.token_id;
  const wayBack =
    me.has_password || tokens.data?.items.some((one) => !inUse(one) && !one.read_only);
  const columns: Column<Token>[] = [
    {
      title: "Name",
      cell: (token) => (
        <>
          {token.name} {inUse(token) && <span class="tag">This browser</span>}
        </>
      ),
    },
    { title: "May", cell: (token) => (token.read_only ? "Read" : "Read and write") },
    { title: "Made", cell: (token) => dateTime(token.created) },
    {
      title: "Action",
      cell: (token) => (
        <ConfirmButton
          key={token.id}
          label="Revoke"
          question={`Revoke ${token.name}?`}
          onConfirm={() => revoke(token)}
          blocked={
            inUse(token) && !wayBack && "Set a password first, or you could not sign in again."
          }
        >
          <p>Whatever uses it stops working at once, including a browser signed in with it.</p>
          {inUse(token) && (
            <Callout tone="warning">
              You are signed in with this token. To come back you need{" "}
              {me.has_password ? "your password" : "another one, as you have no password"}.
            </Callout>
          )}
        </ConfirmButton>
      ),
    },
  ];
  return (
    <>
      <Await query={tokens} what="the tokens">
        {({ items }) => <Table label="Tokens" columns={columns} rows={items} empty="No tokens." />}
      </Await>
      {made?.token && (
        <>
          <Callout tone="good">Copy the token “{made.name}” now. It is not shown again.</Callout>
          <CopyBlock label="New token" text={made.token} />
        </>
      )}
      <Form action="Make a token" onSubmit={make}>
        <div class="fields">
          <TextField
            label="What it is for"
            required
            maxLength={100}
            placeholder="R scripts"
            value={name}
            onChange={setName}
          />
          <Checkbox label="Read only" checked={readOnly} onChange={setReadOnly} />
        </div>
      </Form>
    </>
  );
}
