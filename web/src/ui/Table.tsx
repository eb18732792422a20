import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { downloadTsv, fileStem, type Row } from "../export/files";
import { number } from "../text/format";
import { Icon } from "./Icon";

export interface Column<T> {
  title: string;
  cell: (row: T) => ComponentChildren;
  /** Makes the column sortable. Nulls come last in either direction. */
  key?: (row: T) => number | string | null;
  numeric?: boolean;
  hint?: string;
}

interface Props<T> {
  label: string;
  columns: Column<T>[];
  rows: T[];
  pageSize?: number;
  empty?: string;
}

const collator = new Intl.Collator("en", { numeric: true });

function sortedBy<T>(rows: T[], key: NonNullable<Column<T>["key"]>, sign: number): T[] {
  return [...rows].sort((first, second) => {
    const [a, b] = [key(first), key(second)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const numbers = typeof a === "number" && typeof b === "number";
    return sign * (numbers ? a - b : collator.compare(String(a), String(b)));
  });
}

/** Shows a page of rows at a time, so that thousands cost no more than a few. */
export function Table<T>({ label, columns, rows, pageSize = 25, empty }: Props<T>) {
  const [sort, setSort] = useState<{ index: number; sign: number }>();
  const [paging, setPaging] = useState({ page: 0, total: rows.length });
  const key = sort && columns[sort.index]?.key;
  const sorted = useMemo(
    () => (sort && key ? sortedBy(rows, key, sort.sign) : rows),
    [rows, sort, key],
  );
  const page = paging.total === rows.length ? paging.page : 0;
  const turnTo = (next: number) => setPaging({ page: next, total: rows.length });
  const first = page * pageSize;
  const end = Math.min(rows.length, first + pageSize);

  const heading = (column: Column<T>, index: number) => {
    const sign = sort?.index === index ? sort.sign : 0;
    const resort = () => {
      setSort(sign < 0 ? undefined : { index, sign: sign > 0 ? -1 : 1 });
      turnTo(0);
    };
    return (
      <th
        key={index}
        scope="col"
        class={column.numeric ? "numeric" : ""}
        title={column.hint}
        aria-sort={sign === 0 ? undefined : sign > 0 ? "ascending" : "descending"}
      >
        {column.key ? (
          <button type="button" onClick={resort}>
            {column.title}
            {sign !== 0 && <Icon name={sign > 0 ? "up" : "down"} />}
          </button>
        ) : (
          column.title
        )}
      </th>
    );
  };
  return (
    <div>
      <div class="scroll">
        <table aria-label={label}>
          <thead>
            <tr>{columns.map(heading)}</tr>
          </thead>
          <tbody>
            {sorted.slice(first, end).map((row, index) => (
              <tr key={index}>
                {columns.map((column, place) => (
                  <td key={place} class={column.numeric ? "numeric" : ""}>
                    {column.cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.length === 0 && <p class="no-rows">{empty}</p>}
      {rows.length > pageSize && (
        <div class="pager">
          <span role="status">
            {number(first + 1)}–{number(end)} of {number(rows.length)}
          </span>
          <button
            type="button"
            class="button quiet"
            aria-label="Previous page"
            disabled={page === 0}
            onClick={() => turnTo(page - 1)}
          >
            <Icon name="left" />
          </button>
          <button
            type="button"
            class="button quiet"
            aria-label="Next page"
            disabled={end === rows.length}
            onClick={() => turnTo(page + 1)}
          >
            <Icon name="right" />
          </button>
        </div>
      )}
    </div>
  );
}

interface CardProps {
  title: string;
  /** What the TSV holds. */
  rows: Row[];
  /** A row with every column, in case there are none. */
  like?: Row;
  children: ComponentChildren;
}

export function TableCard({ title, rows, like, children }: CardProps) {
  return (
    <section class="card stack" aria-label={title}>
      <div class="card-head">
        <h3>{title}</h3>
        <div class="save" role="group" aria-label="Save">
          <Icon name="download" />
          <button type="button" onClick={() => downloadTsv(fileStem(title), rows, like)}>
            TSV
          </button>
        </div>
      </div>
      {children}
    </section>
  );
}
