// The head of a part of the results page, and a table that the report prints too.
import type { ComponentChildren } from "preact";
import type { Job, Notice } from "../api/types";
import { curlForJob } from "../export/curl";
import type { ReportTable } from "../export/report";
import { isRoutine } from "../text/notices";
import { CurlButton } from "../ui/Copy";
import { Notices } from "../ui/feedback";
import { Table } from "../ui/Table";
import { Caveats, Sentences } from "./Finding";

/** The notices that have not been given already. */
export const newIn = (notices: Notice[], said: Notice[]) =>
  notices.filter(({ message }) => !said.some((one) => one.message === message));

interface Props {
  title: string;
  job: Job;
  query: string;
  finding: string;
  notices: Notice[];
  children: ComponentChildren;
}

/** The finding first, then what limits it, then its numbers. */
export function Part({ title, job, query, finding, notices, children }: Props) {
  return (
    <section class="card stack" aria-label={title}>
      <div class="card-head">
        <h3>{title}</h3>
        <CurlButton command={curlForJob(job, query)} />
      </div>
      <p class="lead">
        <Sentences text={finding} />
      </p>
      <Caveats notices={notices} />
      {children}
      <Notices notices={notices.filter(isRoutine)} />
    </section>
  );
}

interface TableProps {
  table: ReportTable;
  /** Makes a button of each row's first cell. */
  onOpen?: (place: number) => void;
}

export function TextTable({ table: { title, note, rows }, onOpen }: TableProps) {
  const columns = Object.keys(rows[0] ?? {}).map((name, index) => ({
    title: name,
    numeric: index > 0,
    cell: (row: Record<string, string>) =>
      index === 0 && onOpen ? (
        <button type="button" class="link broken" onClick={() => onOpen(rows.indexOf(row))}>
          {row[name]}
        </button>
      ) : (
        <Lines text={row[name] ?? ""} />
      ),
  }));
  return (
    <>
      <Table label={title} rows={rows} columns={columns} pageSize={15} />
      <p class="caption">{note}</p>
    </>
  );
}

/** A cell whose second line, if it has one, stands lighter. */
export function Lines({ text }: { text: string }) {
  const [first, second] = text.split("\n");
  return (
    <>
      {first}
      {second && <small class="muted beneath"> {second}</small>}
    </>
  );
}
