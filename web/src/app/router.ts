// The view and its state live in the fragment: #/studies/ID/select?job=ID&q=0.1
import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";

export interface Place {
  parts: string[];
  params: URLSearchParams;
}

/** Null and undefined leave a parameter out. */
export type Params = Record<string, string | number | string[] | null | undefined>;

const MOVED = "taxashift:moved";

function currentPlace(): Place {
  const fragment = location.hash.slice(1);
  const [path = "", ...query] = fragment.startsWith("/") ? fragment.split("?") : ["", fragment];
  return { parts: path.split("/").filter(Boolean), params: new URLSearchParams(query.join("?")) };
}

export function href(parts: string[], changes: Params = {}, kept?: URLSearchParams): string {
  const params = new URLSearchParams(kept);
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    for (const item of [value ?? []].flat()) params.append(name, String(item));
  }
  const query = params.toString();
  return `#/${parts.join("/")}${query && `?${query}`}`;
}

export function navigate(target: string, { replace = false } = {}) {
  if (replace) history.replaceState(history.state, "", target);
  else history.pushState(null, "", target);
  dispatchEvent(new Event(MOVED));
}

/** Changes the state of this view, without a new entry in the browser's history. */
export function setParams(changes: Params) {
  const { parts, params } = currentPlace();
  navigate(href(parts, changes, params), { replace: true });
}

const OVER = "over";

/** Opens a dialog that lives in the address, so that Back closes it. */
export function openOver(changes: Params) {
  const { parts, params } = currentPlace();
  navigate(href(parts, changes, params));
  history.replaceState(OVER, "");
}

/** Closes it. `names` are its parameters, for one that a link opened. */
export function closeOver(...names: string[]) {
  if (history.state === OVER) history.back();
  else setParams(Object.fromEntries(names.map((name) => [name, null])));
}

/** Removes a token from the address, so that it reaches no bookmark or copied link. */
export function takeLinkToken(): string | null {
  const token = currentPlace().params.get("token");
  if (token !== null) setParams({ token: null });
  return token;
}

export function useWatchedPlace(): Place {
  const [place, setPlace] = useState(currentPlace);
  useEffect(() => {
    const update = () => setPlace(currentPlace());
    update();
    for (const name of ["hashchange", MOVED]) addEventListener(name, update);
    return () => ["hashchange", MOVED].forEach((name) => removeEventListener(name, update));
  }, []);
  return place;
}

export const PlaceContext = createContext<Place>({ parts: [], params: new URLSearchParams() });
export const useParams = () => useContext(PlaceContext).params;

/** The parameter if it is one of the choices, or else the first choice. */
export function useChoice<T extends string>(name: string, choices: readonly [T, ...T[]]): T {
  const value = useParams().get(name);
  return choices.find((choice) => choice === value) ?? choices[0];
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · taxashift`;
  }, [title]);
}
