import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { temporaryFolder } from "../../tests/e2e/harness.mjs";

const RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const cell = (value) =>
  typeof value === "number"
    ? `<c><v>${value}</v></c>`
    : `<c t="inlineStr"><is><t>${escaped(value)}</t></is></c>`;
const relation = (id, type, target) =>
  `<Relationship Id="${id}" Type="${RELATIONS}/${type}" Target="${target}"/>`;

/** Writes an Excel workbook with these sheets of rows, and gives its path. */
export function writeWorkbook(sheets) {
  const names = Object.keys(sheets);
  const listed = names.map((name) => `<sheet name="${name}" r:id="${name}"/>`);
  const related = names.map((name) => relation(name, "worksheet", `worksheets/${name}.xml`));
  const parts = {
    "_rels/.rels": `<Relationships>${relation("book", "officeDocument", "xl/workbook.xml")}</Relationships>`,
    "xl/workbook.xml": `<workbook xmlns:r="${RELATIONS}"><sheets>${listed.join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${related.join("")}</Relationships>`,
  };
  for (const [name, rows] of Object.entries(sheets)) {
    const data = rows.map((row) => `<row>${row.map(cell).join("")}</row>`).join("");
    parts[`xl/worksheets/${name}.xml`] = `<worksheet><sheetData>${data}</sheetData></worksheet>`;
  }
  const folder = temporaryFolder();
  for (const [path, xml] of Object.entries(parts)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), xml);
  }
  execFileSync("python3", ["-m", "zipfile", "-c", "study.xlsx", "_rels", "xl"], { cwd: folder });
  return join(folder, "study.xlsx");
}
