import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError, call, route } from "../../api/client";
import { finishJob } from "../../api/jobs";
import type { Dataset, Fault, Job } from "../../api/types";
import { href, useTitle } from "../../app/router";
import { joined } from "../../text/format";
import { Callout, FaultText, Notices } from "../../ui/feedback";
import { plainOptions, SelectField, TextField } from "../../ui/fields";
import { Form } from "../../ui/Form";
import { Icon } from "../../ui/Icon";
import { JobProgress } from "../jobs/JobState";
import { sizeInWords } from "../study/StudyPage";
import { ColumnFields, ReadingFields } from "./ColumnFields";
import { DropZone, FileCard } from "./FileCard";
import { InterventionFields } from "./InterventionFields";
import {
  datasetRequest,
  defaultName,
  lacksLevel,
  type Settings,
  withGuesses,
  withRole,
  withValueAt,
} from "./settings";
import { ROLES, type Upload, useUploads } from "./uploads";

const ENCODINGS = [
  "UTF-8",
  "UTF-16",
  "windows-1252",
  "macintosh",
  "windows-1251",
  "GB18030",
  "Shift_JIS",
];

function whyNotReady(uploads: Upload[], settings: Settings): string | false {
  if (uploads.some(({ error }) => error)) return "Remove the files that could not be read.";
  if (uploads.some(({ preview }) => !preview)) return "Waiting for the files…";
  const twin = uploads.find((one) => one.role && withRole(uploads, one.role) !== one)?.role;
  if (twin) return `Two files are marked “${ROLES[twin]}”. Say what each holds, or remove one.`;
  if (!withRole(uploads, "abundance")) return "Add a table of abundances.";
  if (!withRole(uploads, "samples")) return "Add a sheet with a row per sample.";
  if (settings.interventions?.some(lacksLevel)) return "Say which label means treated.";
  const treated = settings.interventions?.length || withRole(uploads, "schedule");
  return !treated && "Add an intervention.";
}

interface FaultsProps {
  faults: Fault[];
  onMend: (fault: Fault, field: string, choice: string) => void;
}

function Faults({ faults, onMend }: FaultsProps) {
  if (faults.length === 0) return null;
  const choices = (fault: Fault, field: string) =>
    fault.choices?.map((choice) => (
      <button
        key={choice}
        type="button"
        class="button"
        onClick={() => onMend(fault, field, choice)}
      >
        Use “{choice}”
      </button>
    ));
  return (
    <Callout tone="blocker">
      {faults.map((fault, index) => (
        <div key={index} class="stack tight">
          <p>
            <FaultText fault={fault} />
          </p>
          {fault.field && fault.choices && <div class="row">{choices(fault, fault.field)}</div>}
        </div>
      ))}
    </Callout>
  );
}

interface ImportedProps {
  dataset: Dataset;
  uploads: Upload[];
  onBack: () => void;
}

function Imported({ dataset, uploads, onBack }: ImportedProps) {
  const open = useRef<HTMLAnchorElement>(null);
  useEffect(() => open.current?.focus(), []);
  const notices = dataset.notices ?? [];
  const general = notices.filter(({ file }) => !uploads.some(({ name }) => name === file));
  return (
    <>
      <section class="card stack finding">
        <div class="card-head">
          <div role="status">
            <h2>Imported {dataset.name}</h2>
            <p class="muted">
              {sizeInWords(dataset)} · {joined(dataset.interventions)}
            </p>
          </div>
          <a class="button primary" href={href(["studies", dataset.id])} ref={open}>
            Open the study <Icon name="right" />
          </a>
        </div>
        <Notices open notices={general} />
        <p class="caption">
          Not as you meant?{" "}
          <button type="button" class="link" onClick={onBack}>
            Import the same files with other settings
          </button>
          . This study stays until you delete it.
        </p>
      </section>
      {uploads.map((upload) => (
        <FileCard key={upload.key} upload={upload}>
          <Notices open notices={notices.filter(({ file }) => file === upload.name)} />
        </FileCard>
      ))}
    </>
  );
}

export function ImportView() {
  useTitle("Import a study");
  const [chosen, setChosen] = useState<Settings>({});
  const encoding = typeof chosen.encoding === "string" ? chosen.encoding : "UTF-8";
  const { uploads, add, remove, setRole, reread } = useUploads(encoding);
  const [faults, setFaults] = useState<Fault[]>([]);
  const [job, setJob] = useState<Job>();
  const [dataset, setDataset] = useState<Dataset>();
  const settings = withGuesses(uploads, chosen);
  const change = (changes: Settings) => setChosen({ ...chosen, ...changes });
  const fields = { uploads, settings, onChange: change };

  const run = async () => {
    setFaults([]);
    try {
      const body = datasetRequest(uploads, settings);
      const headers = { Prefer: "respond-async" };
      const started = await call<Job>({ method: "POST", path: "/datasets", body, headers });
      const finished = await finishJob(started.id, setJob);
      setDataset(await call<Dataset>({ path: route`/datasets/${finished.dataset ?? ""}` }));
    } catch (error) {
      if (!(error instanceof ApiError) || error.faults.length === 0) throw error;
      setFaults(error.faults);
      const files = uploads.filter(({ name }) => error.faults.some(({ file }) => file === name));
      const place = files.length > 0 ? `beside ${joined(files.map(({ name }) => name))}` : "above";
      throw new Error(`Nothing was imported. See what to mend ${place}.`);
    } finally {
      setJob(undefined);
    }
  };
  const mend = (fault: Fault, field: string, choice: string) => {
    setChosen(withValueAt(settings, field, choice));
    setFaults(faults.filter((other) => other !== fault));
  };
  const recode = (next: string) => {
    change({ encoding: next });
    for (const one of uploads) reread(one, { encoding: next, sheet: one.preview?.sheet });
  };
  // Choices of columns belong to the table that they were made for.
  const forget = ({ role }: Upload) => {
    if (role === "samples") setChosen({ name: chosen.name, encoding: chosen.encoding });
  };

  const fileCard = (upload: Upload) => (
    <FileCard
      key={upload.key}
      upload={upload}
      edit={{
        onRole: (role) => {
          forget(upload);
          setRole(upload, role);
        },
        onSheet: (sheet) => {
          forget(upload);
          reread(upload, { encoding, sheet });
        },
        onRemove: () => {
          forget(upload);
          setFaults(faults.filter(({ file }) => file !== upload.name));
          remove(upload);
        },
      }}
    >
      <Faults faults={faults.filter(({ file }) => file === upload.name)} onMend={mend} />
      <Notices notices={upload.preview?.notices ?? []} />
    </FileCard>
  );
  const encodingField = (
    <SelectField
      label="Text encoding"
      value={encoding}
      options={plainOptions(ENCODINGS)}
      onChange={recode}
    />
  );
  const unreadable = uploads.some(({ id, error }) => id && error);
  const form = (
    <div class="card">
      <Form action="Import" onSubmit={run} blocked={whyNotReady(uploads, settings)}>
        <TextField
          label="Name of the study"
          placeholder={defaultName(settings)}
          maxLength={200}
          value={settings.name ?? ""}
          onChange={(name) => change({ name })}
        />
        {withRole(uploads, "samples")?.preview && (
          <>
            <h2>Check the columns</h2>
            <ColumnFields {...fields} />
            <h2>Say what was done</h2>
            <InterventionFields {...fields} />
          </>
        )}
        <details class="expert">
          <summary>How the files are read</summary>
          <div class="stack">
            <ReadingFields {...fields} />
            {!unreadable && encodingField}
          </div>
        </details>
        <Faults
          faults={faults.filter(({ file }) => !uploads.some(({ name }) => name === file))}
          onMend={mend}
        />
        {job && <JobProgress job={job} doing="Importing" />}
      </Form>
    </div>
  );
  return (
    <div class="page narrow stack">
      <h1>Import a study</h1>
      {dataset ? (
        <Imported dataset={dataset} uploads={uploads} onBack={() => setDataset(undefined)} />
      ) : (
        <>
          <DropZone onFile={add} compact={uploads.length > 1} />
          {uploads.map(fileCard)}
          {unreadable && encodingField}
          {uploads.length > 0 && form}
        </>
      )}
    </div>
  );
}
