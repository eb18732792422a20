import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError } from "../../api/client";
import { sameSpec } from "../../api/specs";
import type { Dataset, Fault } from "../../api/types";
import { href, navigate } from "../../app/router";
import { useMe } from "../../app/session";
import { joined } from "../../text/format";
import { labelAt, LABELS, settingAt } from "../../text/settings";
import { ConfirmButton } from "../../ui/Dialog";
import { Checkbox, TextField } from "../../ui/fields";
import { Form } from "../../ui/Form";
import { JobProgress } from "../jobs/JobState";
import { Answers } from "./Answers";
import { ColumnFields } from "./ColumnFields";
import { type Draft, draftStore } from "./draft";
import { Faults } from "./Faults";
import { DropZone, FileCard } from "./FileCard";
import { InterventionFields } from "./InterventionFields";
import { type Mend, mendsFor } from "./mends";
import { LeaveOutFields, ReadingFields } from "./ReadingFields";
import { useSending } from "./sending";
import { datasetRequest, defaultName, type Settings, whyNotReady, withGuesses } from "./settings";
import { CrossoverFields } from "./TimeFields";
import { storedFiles, type Upload, useUploads } from "./uploads";

interface Props {
  /** What to start from, unless this tab has a draft. */
  blank: Draft;
  revised?: Dataset;
  onDiscard: () => void;
}

/** Whether the file itself must change, or how its card reads it, and no setting of the form. An
 * object beside the abundances in an R file has no card. */
const liesInFile = ({ field = "" }: Fault, uploads: Upload[]) =>
  settingAt(field) === "encoding" ||
  uploads.some(({ role }) => field === `sheets.${role}`) ||
  (!labelAt(field) && !field.startsWith("interventions"));

export function ImportForm({ blank, revised, onDiscard }: Props) {
  const store = draftStore(useMe().name, revised);
  const [start] = useState(() => store.get() ?? blank);
  const files = useUploads(start.files);
  const { attempt, job, send } = useSending(start.attempt);
  const [chosen, setChosen] = useState(start.settings);
  const [faults, setFaults] = useState<Fault[]>([]);
  const { uploads } = files;
  const settings = withGuesses(uploads, chosen);
  const blocked = whyNotReady(uploads, settings);
  const draft = { files: storedFiles(uploads), settings: chosen, attempt };
  const changed = !sameSpec(draft, blank);

  const closed = useRef(false);
  useEffect(() => () => void (closed.current = true), []);
  useEffect(() => {
    if (closed.current) return;
    if (changed) store.set(draft);
    else store.clear();
  });
  const close = () => {
    closed.current = true;
    store.clear();
  };

  // The form sends itself after the last mend, and after a reload that cut an import short.
  const card = useRef<HTMLDivElement>(null);
  const due = useRef(start.attempt !== undefined);
  useEffect(() => {
    if (!due.current || uploads.some(({ preview, error }) => !preview && !error)) return;
    due.current = false;
    card.current?.querySelector("form")?.requestSubmit();
  });

  const besideFile = (fault: Fault) =>
    liesInFile(fault, uploads) && uploads.some(({ name }) => name === fault.file);
  const run = async () => {
    setFaults([]);
    try {
      const id = await send({ ...datasetRequest(uploads, settings), revises: revised?.id });
      if (closed.current) return;
      close();
      navigate(href(["import", id]), { replace: true });
    } catch (error) {
      if (!(error instanceof ApiError) || error.faults.length === 0) throw error;
      setFaults(error.faults);
    }
  };
  const mend = (fault: Fault, { settings: mended, asks }: Mend) => {
    const left = faults.filter((other) => other !== fault);
    setChosen(mended);
    setFaults(left);
    due.current = left.length === 0 && !asks;
  };
  const forget = (name: string) => setFaults((all) => all.filter(({ file }) => file !== name));
  const add = (file: File) => {
    forget(file.name);
    files.add(file);
  };
  const discard = () => {
    close();
    files.remove(uploads);
    onDiscard();
    return Promise.resolve();
  };

  const change = (changes: Settings) => {
    setChosen({ ...chosen, ...changes });
    // Faults name interventions by their place, which a removal shifts.
    if ((changes.interventions?.length ?? Infinity) < (settings.interventions?.length ?? 0)) {
      setFaults(faults.filter(({ field }) => !field?.startsWith("interventions")));
    }
  };
  const fields = { uploads, settings, faults, onChange: change };
  const faulty = [...new Set(faults.filter(besideFile).flatMap(({ file }) => file ?? []))];
  return (
    <>
      <div class="row spread">
        <h1>{revised ? `Revise ${revised.name}` : "Import a study"}</h1>
        {changed && !job && (
          <ConfirmButton
            label="Start again"
            look="button"
            question="Discard this draft?"
            onConfirm={discard}
          >
            <p>The files that you added and the settings that you chose are dropped.</p>
          </ConfirmButton>
        )}
      </div>
      {revised && (
        <p class="muted">
          Change any setting, or drop a mended file. This makes a new version;{" "}
          <a href={href(["studies", revised.id])}>the present one</a> and its results stay.
        </p>
      )}
      <DropZone onFile={add} compact={uploads.length > 0} />
      {uploads.map((upload) => (
        <FileCard
          key={upload.key}
          upload={upload}
          files={files}
          faults={faults.filter(
            (fault) => fault.file === upload.name && liesInFile(fault, uploads),
          )}
          column={settings.columns?.abundance}
          onColumn={(abundance) => change({ columns: { ...settings.columns, abundance } })}
          onChange={() => forget(upload.name)}
        />
      ))}
      <div class="card" ref={card} hidden={uploads.length === 0}>
        <Form action={revised ? "Make the new version" : "Import"} onSubmit={run} blocked={blocked}>
          <TextField
            label="Name of the study"
            placeholder={defaultName(settings)}
            maxLength={200}
            value={settings.name ?? ""}
            onChange={(name) => change({ name })}
          />
          <h2>Check the columns</h2>
          <ColumnFields {...fields} />
          <h2>Say what was done</h2>
          <InterventionFields {...fields} />
          <Checkbox
            label={LABELS.randomised}
            checked={settings.randomised ?? false}
            onChange={(randomised) => change({ randomised })}
          />
          <CrossoverFields {...fields} />
          <LeaveOutFields {...fields} />
          <ReadingFields {...fields} />
          <Answers {...fields} />
          <div class="stack tight" role="alert" hidden={faults.length === 0}>
            <h3>
              Nothing was imported.
              {faulty.length > 0 && ` See what to mend beside ${joined(faulty)}.`}
            </h3>
            <Faults
              faults={faults.filter((fault) => !besideFile(fault))}
              mends={(fault) => mendsFor(fault, settings)}
              onMend={mend}
            />
          </div>
          {job && <JobProgress job={job} doing="Importing" />}
        </Form>
      </div>
    </>
  );
}
