import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { ApiError, asError, call, SESSION_ENDED, storedToken, TOKEN_KEY } from "../api/client";
import type { Api } from "../api/types";
import { takeLinkToken } from "./router";

export type Me = Api["Me"];

export type Session =
  | { state: "checking" }
  | { state: "out"; error?: Error }
  /** Once it has `ended`, the page stays as it was while its user signs in again. */
  | { state: "in"; me: Me; ended?: true }
  /** A link would bring another user, who would then get the uploads, or take writing away. */
  | { state: "offered"; me: Me; other: Me; token: string };

const identify = (token: string) => call<Me>({ path: "/me", token });

async function resume(): Promise<Session> {
  const token = storedToken.get();
  if (token === null) return { state: "out" };
  try {
    return { state: "in", me: await identify(token) };
  } catch (thrown) {
    if (!(thrown instanceof ApiError && thrown.status === 401)) {
      return { state: "out", error: asError(thrown) };
    }
    storedToken.clear();
    return { state: "out", error: new Error("Your sign-in has expired or was revoked.") };
  }
}

async function open(token: string | null): Promise<Session> {
  const before = await resume();
  if (token === null) return before;
  try {
    const other = await identify(token);
    const costs = (me: Me) => me.name !== other.name || (other.read_only && !me.read_only);
    if (before.state === "in" && costs(before.me)) {
      return { state: "offered", me: before.me, other, token };
    }
    storedToken.set(token);
    return { state: "in", me: other };
  } catch (thrown) {
    return before.state === "in" ? before : { state: "out", error: asError(thrown) };
  }
}

export function useSession() {
  const [session, setSession] = useState<Session>({ state: "checking" });
  useEffect(() => {
    const followLink = () => {
      const token = takeLinkToken();
      if (token !== null) void open(token).then(setSession);
    };
    const ended = () =>
      setSession((now) => (now.state === "in" && !now.ended ? { ...now, ended: true } : now));
    // Another tab signed in or out.
    const elsewhere = ({ key }: StorageEvent) => {
      if (key === TOKEN_KEY || key === null) void resume().then(setSession);
    };
    void open(takeLinkToken()).then(setSession);
    addEventListener("hashchange", followLink);
    addEventListener(SESSION_ENDED, ended);
    addEventListener("storage", elsewhere);
    return () => {
      removeEventListener("hashchange", followLink);
      removeEventListener(SESSION_ENDED, ended);
      removeEventListener("storage", elsewhere);
    };
  }, []);
  const signIn = async (token: string) => {
    const me = await identify(token);
    storedToken.set(token);
    setSession({ state: "in", me });
  };
  const signOut = async () => {
    try {
      await call({ method: "DELETE", path: "/session" });
    } finally {
      storedToken.clear();
      sessionStorage.clear();
      setSession({ state: "out" });
    }
  };
  return { session, setSession, signIn, signOut };
}

export const MeContext = createContext<Me | null>(null);

export function useMe(): Me {
  const me = useContext(MeContext);
  if (!me) throw new Error("This view needs a signed-in user.");
  return me;
}

/** Why nothing can be changed, if that is so. Nobody needs to be signed in. */
export const useReadOnly = () =>
  useContext(MeContext)?.read_only ? "This sign-in can only read." : undefined;
