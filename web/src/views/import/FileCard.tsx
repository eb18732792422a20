import { useState } from "preact/hooks";
import { ApiError } from "../../api/client";
import type { Fault } from "../../api/types";
import { bytes, count, percent } from "../../text/format";
import { LABELS, settingAt } from "../../text/settings";
import { Notices, Problem } from "../../ui/feedback";
import { optionsOf, plainOptions, SelectField } from "../../ui/fields";
import { Icon } from "../../ui/Icon";
import { Faults } from "./Faults";
import {
  type Preview,
  type Reading,
  ROLES,
  type Upload,
  type Uploads,
  valueColumns,
} from "./uploads";

const ENCODINGS = [
  "UTF-8",
  "UTF-16",
  "windows-1252",
  "macintosh",
  "windows-1251",
  "GB18030",
  "Shift_JIS",
];

const FORMATS: Record<Preview["format"], string> = {
  text: "Text table",
  xlsx: "Excel workbook",
  biom_text: "BIOM text",
  biom_json: "BIOM 1",
  biom_hdf5: "BIOM 2",
  qza: "QIIME 2 artifact",
  mothur_shared: "mothur shared file",
  metaphlan: "MetaPhlAn",
  bracken: "Bracken",
  qiime2_metadata: "QIIME 2 metadata",
  phyloseq: "phyloseq object",
  summarized_experiment: "SummarizedExperiment",
  r_matrix: "R matrix",
  r_table: "R table",
  tree: "Tree",
  long_table: "Long table",
  profiles: "Archive of profiles",
  kraken: "Kraken reports",
  humann: "HUMAnN table",
  emu: "EMU table",
  taxpasta: "taxpasta table",
};
const SHOWN_ROWS = 4;
const SHOWN_VALUES = 3;

export function DropZone({ onFile, compact }: { onFile: (file: File) => void; compact: boolean }) {
  const [over, setOver] = useState(false);
  const take = (files: FileList | null | undefined) => [...(files ?? [])].forEach(onFile);
  return (
    <label
      class={`drop ${over ? "over" : ""} ${compact ? "compact" : ""}`}
      onDragOver={(event) => {
        event.preventDefault();
        setOver(true);
      }}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        event.preventDefault();
        setOver(false);
        take(event.dataTransfer?.files);
      }}
    >
      <input
        type="file"
        multiple
        onChange={({ currentTarget: input }) => {
          take(input.files);
          input.value = "";
        }}
      />
      <strong>
        <Icon name="upload" /> Drop {compact ? "more " : ""}files here, or choose them
      </strong>
      <span class="muted">
        {compact
          ? "Samples, subjects, taxonomy, a tree, a schedule, loads, host measurements, or a mended copy of a file."
          : "A phyloseq object or SummarizedExperiment, or a table of abundances (CSV, TSV, Excel, BIOM, QIIME 2, DADA2, mothur, " +
            "MetaPhlAn, Kraken, Bracken, HUMAnN, EMU, sylph, a long table or a zip of profiles) with a sheet of each sample's subject and time."}
      </span>
    </label>
  );
}

function Corner({ name, head }: { name: string; head: string[][] }) {
  const [header = [], ...rows] = head;
  return (
    <div class="scroll corner" tabIndex={0} role="group" aria-label={`The start of ${name}`}>
      <table>
        <thead>
          <tr>
            {header.map((cell, index) => (cell ? <th key={index}>{cell}</th> : <td key={index} />))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, SHOWN_ROWS).map((row, line) => (
            <tr key={line}>
              {row.map((cell, index) => (
                <td key={index}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** The columns of the samples that a file holds beside its abundances, with some of their values. */
const sampleHead = ({ columns }: Preview) => [
  ["The samples' columns", ...columns.map(({ name }) => name)],
  ["Distinct values", ...columns.map(({ distinct }) => String(distinct))],
  ["Such as", ...columns.map(({ levels }) => levels.slice(0, SHOWN_VALUES).join(", "))],
];

function stateInWords({ id, preview, error, progress }: Upload): string {
  if (preview) {
    const shape =
      preview.format === "tree"
        ? count(preview.num_rows, "tip")
        : `${count(preview.num_rows, "row")} × ${count(preview.num_columns, "column")}`;
    return `${FORMATS[preview.format]} · ${shape} · ${bytes(preview.bytes)}`;
  }
  if (error) return id ? "Could not be read" : "Not uploaded";
  return id ? "Reading…" : `Uploading, ${percent(progress)}`;
}

interface Props {
  upload: Upload;
  files: Uploads;
  /** Those that the last import found in this file. */
  faults: Fault[];
  /** The column that holds the abundances, where the file does not tell. */
  column: string | null | undefined;
  onColumn: (name: string) => void;
  /** The file is read another way, or removed. */
  onChange: () => void;
}

export function FileCard({ upload, files, faults, column, onColumn, onChange }: Props) {
  const { name, preview, role, error, encoding = "UTF-8" } = upload;
  const waiting = !preview && !error;
  const known = [...faults, ...(error instanceof ApiError ? error.faults : [])];
  const faultIn = (setting: string) => known.find(({ field = "" }) => settingAt(field) === setting);
  const sheets = faultIn("sheet")?.choices ?? preview?.sheets ?? [];
  const columns = valueColumns(error);
  const settled = columns?.includes(column ?? "");
  const sheetOf = (one: Upload) => one.preview?.sheet ?? one.sheet;
  const read = files.uploads.filter(({ id }) => id === upload.id).map(sheetOf);
  const first = files.uploads.find(({ id }) => id === upload.id) === upload;
  const spare = (first && preview?.sheets?.filter((sheet) => !read.includes(sheet))) || [];
  const reread = (reading: Reading) => {
    onChange();
    files.reread(upload, reading);
  };
  const remove = () => {
    onChange();
    files.remove([upload]);
  };
  return (
    <section class="card stack file" aria-label={name} aria-busy={waiting}>
      <div class="card-head">
        <div>
          <h3>{name}</h3>
          <p class="caption" role="status">
            {columns ? FORMATS.profiles : stateInWords(upload)}
          </p>
        </div>
        <div class="with-button">
          {(sheets.length > 1 || faultIn("sheet")) && (
            <SelectField
              label={LABELS.sheet}
              value={sheetOf(upload) ?? ""}
              options={[
                ...(sheetOf(upload) ? [] : [["", "Choose…"] as const]),
                ...plainOptions(sheets),
              ]}
              onChange={(sheet) => sheet && reread({ sheet, role: undefined })}
            />
          )}
          {(faultIn("encoding") || encoding !== "UTF-8") && (
            <SelectField
              label={LABELS.encoding}
              value={encoding}
              options={plainOptions([...new Set([...ENCODINGS, encoding])])}
              onChange={(next) => reread({ encoding: next })}
            />
          )}
          {columns && (
            <SelectField
              label={LABELS["columns.abundance"]}
              value={settled ? column : null}
              options={[...(settled ? [] : [[null, "Choose…"] as const]), ...plainOptions(columns)]}
              onChange={(name) => name && onColumn(name)}
            />
          )}
          {role && (
            <SelectField
              label="Holds"
              value={role}
              options={optionsOf(ROLES)}
              onChange={(next) => files.setRole(upload, next)}
            />
          )}
          <button type="button" class="button quiet" aria-label={`Remove ${name}`} onClick={remove}>
            <Icon name="close" />
          </button>
        </div>
      </div>
      {waiting && !upload.id && <progress value={upload.progress} aria-label="Upload" />}
      {!settled && <Problem error={error} />}
      {preview && <Corner name={name} head={preview.head} />}
      {preview?.role === "abundance" && preview.columns.length > 0 && (
        <Corner name={`the samples in ${name}`} head={sampleHead(preview)} />
      )}
      {spare.length > 0 && (
        <div class="row">
          {spare.map((sheet) => (
            <button
              key={sheet}
              type="button"
              class="link"
              onClick={() => files.addSheet(upload, sheet)}
            >
              Read the sheet {sheet} too
            </button>
          ))}
        </div>
      )}
      <Faults faults={faults} />
      <Notices notices={preview?.notices ?? []} />
    </section>
  );
}
