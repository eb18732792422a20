import type { Api, Fault } from "./types";

export interface ApiRequest {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  body?: unknown;
  headers?: Record<string, string>;
  /** Used in place of the stored token; null sends none. */
  token?: string | null;
}

export class ApiError extends Error {
  readonly status: number;
  readonly faults: Fault[];

  constructor(problem: Pick<Api["Problem"], "status" | "detail" | "errors">) {
    super(problem.detail);
    this.status = problem.status;
    this.faults = problem.errors ?? [];
  }
}

export const TOKEN_KEY = "taxashift.token";
/** The server no longer takes the stored token. */
export const SESSION_ENDED = "taxashift:session-ended";
const RETRY_MILLISECONDS = 2000;

export const storedToken = {
  get: () => localStorage.getItem(TOKEN_KEY),
  set: (token: string) => localStorage.setItem(TOKEN_KEY, token),
  clear: () => localStorage.removeItem(TOKEN_KEY),
};

/** Relative to the page, so that a proxy may serve both under a prefix. */
export const apiUrl = (path: string) => new URL(`api/v1${path}`, document.baseURI).href;

/** A template tag that escapes each value as a part of a URL. */
export function route(text: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: text }, ...values.map((value) => encodeURIComponent(value)));
}

const unreachable = () =>
  new ApiError({ status: 0, detail: "The server did not answer. Check that it is running." });

/** It stays in storage, since removing it would sign other tabs out and lose their forms. */
let refusedToken: string | null = null;

function endSession(token: string | null): ApiError {
  refusedToken = token;
  if (token === storedToken.get()) dispatchEvent(new Event(SESSION_ENDED));
  return new ApiError({ status: 401, detail: "Your sign-in had ended, so this was not done." });
}

function refusal(status: number, type: string | null, text: string): ApiError {
  return new ApiError(
    type?.includes("problem+json")
      ? (JSON.parse(text) as Api["Problem"])
      : { status, detail: `The server answered with status ${status}.` },
  );
}

async function send(request: ApiRequest, signal?: AbortSignal): Promise<Response> {
  const token = request.token === undefined ? storedToken.get() : request.token;
  if (token === refusedToken && request.token === undefined) throw endSession(token);
  const headers = new Headers(request.headers);
  if (token !== null) headers.set("Authorization", `Bearer ${encodeURI(token)}`);
  if (request.body !== undefined) headers.set("Content-Type", "application/json");
  const { method, path, body } = request;
  const response = await fetch(apiUrl(path), {
    method,
    headers,
    body: JSON.stringify(body),
    signal,
  }).catch(() => Promise.reject(unreachable()));
  if (response.ok) return response;
  if (response.status === 401 && request.token === undefined) throw endSession(token);
  throw refusal(response.status, response.headers.get("Content-Type"), await response.text());
}

export async function call<T = void>(request: ApiRequest, signal?: AbortSignal): Promise<T> {
  const response = await send(request, signal);
  return (response.status === 204 ? undefined : await response.json()) as T;
}

/** The server is away or busy, or the user must sign in again. */
export const isPassing = (error: unknown) =>
  error instanceof ApiError && [0, 401, 502, 503, 504].includes(error.status);

/** Repeats a request that changes nothing until its trouble has passed. */
export async function callPatiently<T>(
  request: ApiRequest,
  signal?: AbortSignal,
  onTrouble?: (error: Error) => void,
): Promise<T> {
  for (;;) {
    try {
      return await call<T>(request, signal);
    } catch (error) {
      if (!isPassing(error) || signal?.aborted) throw error;
      onTrouble?.(asError(error));
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
  }
}

export const fetchBlob = async (request: ApiRequest) => (await send(request)).blob();

/** Uses XMLHttpRequest, since fetch does not report the progress of an upload. */
export function upload(file: File, onProgress: (share: number) => void, signal: AbortSignal) {
  return new Promise<Api["File"]>((resolve, reject) => {
    const token = storedToken.get();
    const transfer = new XMLHttpRequest();
    transfer.open("POST", apiUrl(route`/files?name=${file.name}`));
    transfer.setRequestHeader("Authorization", `Bearer ${token}`);
    transfer.setRequestHeader("Content-Type", "application/octet-stream");
    transfer.upload.onprogress = (event) => onProgress(event.loaded / Math.max(1, file.size));
    transfer.onerror = transfer.onabort = () => reject(unreachable());
    transfer.onload = () => {
      const { status, responseText } = transfer;
      if (status < 300) resolve(JSON.parse(responseText) as Api["File"]);
      else if (status === 401) reject(endSession(token));
      else reject(refusal(status, transfer.getResponseHeader("Content-Type"), responseText));
    };
    signal.addEventListener("abort", () => transfer.abort());
    transfer.send(file);
  });
}

export const asError = (thrown: unknown) =>
  thrown instanceof Error ? thrown : new Error(String(thrown));
