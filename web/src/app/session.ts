import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { ApiError, asError, call, SIGNED_OUT, storedToken } from "../api/client";
import type { Api } from "../api/types";
import { takeLinkToken } from "./router";

export type Me = Api["Me"];

export type Session =
  | { state: "checking" }
  | { state: "out"; error?: Error }
  | { state: "in"; me: Me }
  /** A link would replace one user with another, whose account would then get the uploads. */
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
    return { state: "out" };
  }
}

async function open(token: string | null): Promise<Session> {
  const before = await resume();
  if (token === null) return before;
  try {
    const other = await identify(token);
    if (before.state === "in" && before.me.name !== other.name) {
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
    const signedOut = () => setSession((now) => (now.state === "in" ? { state: "out" } : now));
    // Another tab signed in or out.
    const elsewhere = () => void resume().then(setSession);
    void open(takeLinkToken()).then(setSession);
    addEventListener("hashchange", followLink);
    addEventListener(SIGNED_OUT, signedOut);
    addEventListener("storage", elsewhere);
    return () => {
      removeEventListener("hashchange", followLink);
      removeEventListener(SIGNED_OUT, signedOut);
      removeEventListener("storage", elsewhere);
    };
  }, []);
  const signIn = async (token: string) => {
    const me = await identify(token);
    storedToken.set(token);
    setSession({ state: "in", me });
  };
  return { session, setSession, signIn };
}

export async function signOut() {
  try {
    await call({ method: "DELETE", path: "/session" });
  } finally {
    storedToken.clear();
  }
}

export const MeContext = createContext<Me | null>(null);

export function useMe(): Me {
  const me = useContext(MeContext);
  if (!me) throw new Error("This view needs a signed-in user.");
  return me;
}
