export type Cell = string | number | boolean | null | undefined | (number | null)[] | string[];
export type Row = Record<string, Cell>;

const RELEASE_MILLISECONDS = 60_000;

export function download(name: string, content: Blob) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), RELEASE_MILLISECONDS);
}

/** As in the API's tables: text that a spreadsheet would run as a formula gets an apostrophe. */
function tsvCell(cell: Cell): string {
  if (Array.isArray(cell) && typeof cell[0] === "string") return tsvCell(cell.join(", "));
  if (typeof cell !== "string") return String(cell ?? "NA");
  const text = /^\s*[=+\-@]/.test(cell) ? `'${cell}` : cell;
  return /[\t\r\n",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Excel takes a table for UTF-8 only after a byte order mark, which ASCII can do without. */
export function downloadTable(name: string, text: string) {
  const mark = /\P{ASCII}/u.test(text) ? "\ufeff" : "";
  download(`${name}.tsv`, new Blob([mark, text], { type: "text/tab-separated-values" }));
}

/** `like` names the columns of a table that may have no rows. */
export function downloadTsv(name: string, rows: Row[], like: Row = {}) {
  const columns = [...new Set([like, ...rows].flatMap((row) => Object.keys(row)))];
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
  downloadTable(name, lines.map((line) => `${line.map(tsvCell).join("\t")}\n`).join(""));
}

export const fileStem = (text: string) =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "-")
    .replace(/^-|-$/g, "")
    .slice(0, 80);
