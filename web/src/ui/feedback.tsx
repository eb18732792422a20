import type { ComponentChildren } from "preact";
import { ApiError } from "../api/client";
import type { Query } from "../api/hooks";
import type { Fault, Notice } from "../api/types";
import { count } from "../text/format";
import { statementOf } from "../text/notices";
import { Icon, type IconName } from "./Icon";
import { Remedies } from "./Remedies";

export type Tone = "note" | "warning" | "blocker" | "good";

const ICONS: Record<Tone, IconName> = {
  note: "info",
  warning: "warning",
  blocker: "stop",
  good: "check",
};

export function Callout({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <div class={`callout ${tone}`}>
      <Icon name={ICONS[tone]} />
      <div>{children}</div>
    </div>
  );
}

/** Starts with those parts of the place that the message does not give itself. */
export function FaultText({ fault }: { fault: Fault }) {
  const { file, row, column, message } = fault;
  const lacks = (part: string | undefined): part is string =>
    part !== undefined && !message.includes(part);
  const place = [
    lacks(file) && file,
    row !== undefined && lacks(`row ${row}`) && `row ${row}`,
    lacks(column) && `column ${column}`,
  ].filter(Boolean);
  return (
    <>
      {place.length > 0 && <strong>{place.join(", ")}: </strong>}
      {statementOf(fault)} <Remedies diagnostic={fault} />
    </>
  );
}

export function Problem({ error, retry }: { error: Error | undefined; retry?: () => void }) {
  if (!error) return null;
  const faults = error instanceof ApiError ? error.faults : [];
  return (
    <div role="alert">
      <Callout tone="blocker">
        {faults.length === 0 && <p>{error.message}</p>}
        {faults.map((fault, index) => (
          <p key={index}>
            <FaultText fault={fault} />
          </p>
        ))}
        {retry && (
          <button type="button" class="link" onClick={retry}>
            Try again
          </button>
        )}
      </Callout>
    </div>
  );
}

export function Notices({ notices: all, open }: { notices: Notice[]; open?: boolean }) {
  const notices = [...new Map(all.map((notice) => [notice.message, notice])).values()];
  if (notices.length === 0) return null;
  return (
    <details class="notices" open={open}>
      <summary>{count(notices.length, "notice")}</summary>
      <ul>
        {notices.map((notice, index) => (
          <li key={index}>
            <FaultText fault={notice} />
          </li>
        ))}
      </ul>
    </details>
  );
}

export function Loading({ what }: { what: string }) {
  return (
    <div class="loading" role="status" aria-busy="true">
      <span class="spinner" />
      Loading {what}…
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

interface AwaitProps<T> {
  query: Query<T>;
  what: string;
  children: (data: T) => ComponentChildren;
}

/** Shows a query's reply, dimmed while a newer one loads, or else why there is none. */
export function Await<T>({ query, what, children }: AwaitProps<T>) {
  const problem = <Problem error={query.error} retry={query.reload} />;
  if (query.data === undefined) return query.error ? problem : <Loading what={what} />;
  return (
    <div class="stack" aria-busy={query.loading}>
      {problem}
      {children(query.data)}
    </div>
  );
}
