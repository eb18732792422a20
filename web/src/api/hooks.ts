import { useCallback, useEffect, useState } from "preact/hooks";
import { type ApiRequest, asError, callPatiently, route } from "./client";

export interface Query<T> {
  /** While another request loads, still the reply to the one before. */
  data?: T;
  error?: Error;
  loading: boolean;
  reload: () => void;
}

/** Sends a request that changes nothing, again whenever its content changes. A list of requests
 * gives the list of their replies. */
export function useQuery<T>(request: ApiRequest | ApiRequest[] | null, delay = 0): Query<T> {
  const key = JSON.stringify(request);
  const [round, setRound] = useState(0);
  const [reply, setReply] = useState<{ key?: string; data?: T; error?: Error }>({});
  useEffect(() => {
    const wanted = JSON.parse(key) as ApiRequest | ApiRequest[] | null;
    if (!wanted) return undefined;
    const stop = new AbortController();
    const wait = (error: Error) =>
      setReply((before) => ({ key, error, data: before.key === key ? before.data : undefined }));
    const timer = setTimeout(() => {
      const send = (one: ApiRequest) => callPatiently<T>(one, stop.signal, wait);
      (Array.isArray(wanted) ? (Promise.all(wanted.map(send)) as Promise<T>) : send(wanted)).then(
        (data) => stop.signal.aborted || setReply({ key, data }),
        (thrown) => stop.signal.aborted || setReply({ key, error: asError(thrown) }),
      );
    }, delay);
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [key, round, delay]);
  const reload = useCallback(() => setRound((before) => before + 1), []);
  if (!request) return { loading: false, reload };
  const loading = reply.key !== key;
  return { data: reply.data, error: loading ? undefined : reply.error, loading, reload };
}

/** Follows `next` through every page of a list. */
export function useAllPages<T>(path: string): Query<T[]> {
  const [round, setRound] = useState(0);
  const [reply, setReply] = useState<{ data?: T[]; error?: Error }>({});
  useEffect(() => {
    const stop = new AbortController();
    const load = async (after: string | null): Promise<T[]> => {
      const page = await callPatiently<{ items: T[]; next: string | null }>(
        { path: `${path}?limit=200${after === null ? "" : route`&after=${after}`}` },
        stop.signal,
        (error) => setReply((before) => ({ ...before, error })),
      );
      return page.next === null ? page.items : [...page.items, ...(await load(page.next))];
    };
    load(null).then(
      (data) => setReply({ data }),
      (thrown) => stop.signal.aborted || setReply({ error: asError(thrown) }),
    );
    return () => stop.abort();
  }, [path, round]);
  const reload = useCallback(() => setRound((before) => before + 1), []);
  return { ...reply, loading: !reply.data && !reply.error, reload };
}

/** Asks again whenever the user comes back to the window, for what others may have changed. */
export function useReloadOnReturn({ reload }: Pick<Query<unknown>, "reload">) {
  useEffect(() => {
    addEventListener("focus", reload);
    return () => removeEventListener("focus", reload);
  }, [reload]);
}

export interface Action {
  busy: boolean;
  error?: Error;
  run: (work: () => Promise<unknown>) => void;
}

/** The state of something that the user set going. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false });
  const run = useCallback((work: () => Promise<unknown>) => {
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (thrown) => setState({ busy: false, error: asError(thrown) }),
    );
  }, []);
  return { ...state, run };
}
