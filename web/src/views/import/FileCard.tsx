import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { bytes, count, percent } from "../../text/format";
import { Problem } from "../../ui/feedback";
import { optionsOf, plainOptions, SelectField } from "../../ui/fields";
import { Icon } from "../../ui/Icon";
import { type Preview, type Role, ROLES, type Upload } from "./uploads";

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
  r_matrix: "R matrix",
  long_table: "Long table",
  profiles: "Archive of profiles",
  kraken: "Kraken reports",
  humann: "HUMAnN table",
  emu: "EMU table",
  taxpasta: "taxpasta table",
};
const SHOWN_ROWS = 4;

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
          ? "Optional: subjects, taxonomy, a schedule of doses, total loads."
          : "A table of abundances (CSV, TSV, Excel, BIOM, QIIME 2, DADA2, mothur, MetaPhlAn or " +
            "Bracken), and a sheet with each sample's subject and time."}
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

function stateInWords({ id, preview, error, progress }: Upload): string {
  if (preview) {
    const shape = `${count(preview.num_rows, "row")} × ${count(preview.num_columns, "column")}`;
    return `${FORMATS[preview.format]} · ${shape} · ${bytes(preview.bytes)}`;
  }
  if (error) return id ? "Could not be read" : "Not uploaded";
  return id ? "Reading…" : `Uploading, ${percent(progress)}`;
}

interface Props {
  upload: Upload;
  /** Left out once the study is imported. */
  edit?: { onRole: (role: Role) => void; onSheet: (sheet: string) => void; onRemove: () => void };
  /** Faults and notices about this file. */
  children: ComponentChildren;
}

export function FileCard({ upload, edit, children }: Props) {
  const { name, preview, role, error } = upload;
  const waiting = !preview && !error;
  return (
    <section class="card stack file" aria-label={name} aria-busy={waiting}>
      <div class="card-head">
        <div>
          <h3>{name}</h3>
          <p class="caption" role="status">
            {stateInWords(upload)}
          </p>
        </div>
        {edit && (
          <div class="with-button">
            {preview?.sheets && preview.sheets.length > 1 && (
              <SelectField
                label="Sheet"
                value={preview.sheet ?? ""}
                options={plainOptions(preview.sheets)}
                onChange={edit.onSheet}
              />
            )}
            {role && (
              <SelectField
                label="Holds"
                value={role}
                options={optionsOf(ROLES)}
                onChange={edit.onRole}
              />
            )}
            <button
              type="button"
              class="button quiet"
              aria-label={`Remove ${name}`}
              onClick={edit.onRemove}
            >
              <Icon name="close" />
            </button>
          </div>
        )}
      </div>
      {waiting && !upload.id && <progress value={upload.progress} aria-label="Upload" />}
      <Problem error={error} />
      {preview && edit && <Corner name={name} head={preview.head} />}
      {children}
    </section>
  );
}
