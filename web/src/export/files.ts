export type Cell = string | number | boolean | null | undefined;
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
  if (typeof cell !== "string") return String(cell ?? "NA");
  const text = /^\s*[=+\-@]/.test(cell) ? `'${cell}` : cell;
  return /[\t\r\n",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function downloadTsv(name: string, rows: Row[]) {
  const columns = [...new Set(rows.flatMap((row) => Object.keys(row)))];
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
  const text = lines.map((line) => `${line.map(tsvCell).join("\t")}\n`).join("");
  download(`${name}.tsv`, new Blob([text], { type: "text/tab-separated-values" }));
}

export const fileStem = (text: string) =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "-")
    .replace(/^-|-$/g, "")
    .slice(0, 80);
