import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError } from "../../api/client";
import { sameSpec, withValueAt } from "../../api/specs";
import type { Dataset, Fault } from "../../api/types";
import { href, navigate } from "../../app/router";
import { useMe } from "../../app/session";
import { joined } from "../../text/format";
import { labelAt, LABELS, lookUp, settingAt } from "../../text/settings";
import { ConfirmButton, Dialog } from "../../ui/Dialog";
import { Callout } from "../../ui/feedback";
import { Checkbox, TextField } from "../../ui/fields";
import { Form } from "../../ui/Form";
import { RemedyContext, type Remedying } from "../../ui/Remedies";
import { JobProgress } from "../jobs/JobState";
import { Answers } from "./Answers";
import { ColumnFields } from "./ColumnFields";
import { type Draft, draftStore } from "./draft";
import { Faults } from "./Faults";
import { DropZone, FileCard } from "./FileCard";
import { InterventionFields } from "./InterventionFields";
import { BLANKS, isKey } from "./mends";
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
  const [restored] = useState(store.get);
  const start = restored ?? blank;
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
  // Before the next frame, or leaving at once would lose the last key.
  useLayoutEffect(() => {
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
  const remedying: Remedying = (remedy, fault) => {
    const { field, value } = remedy;
    if (isKey(remedy)) return null;
    return () => {
      // The form holds this version's settings, which would undo those of the latest.
      if (field === "revises") return Promise.resolve(navigate(href(["revise", String(value)])));
      const blank = lookUp(BLANKS, settingAt(field));
      const left = faults.filter((other) => other !== fault);
      setChosen(withValueAt(settings, field, blank ?? value));
      setFaults(left);
      due.current = left.length === 0 && blank === undefined;
      return Promise.resolve();
    };
  };
  const forget = (name: string) => setFaults((all) => all.filter(({ file }) => file !== name));
  const [namesakes, setNamesakes] = useState<File[]>([]);
  const replace = (file: File) => {
    forget(file.name);
    files.add(file, { replacing: true });
  };
  /** A file that has a fault gives way to its mended copy unasked. */
  const add = (file: File) => {
    const own = uploads.filter(({ name }) => name === file.name);
    const faulty = own.some(({ error }) => error) || faults.some((one) => one.file === file.name);
    if (own.length === 0 || faulty) replace(file);
    else setNamesakes((waiting) => [...waiting, file]);
  };
  const [namesake] = namesakes;
  const settle = (take?: (file: File) => void) => {
    if (namesake) take?.(namesake);
    setNamesakes(namesakes.slice(1));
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
      {restored && changed && (
        <Callout tone="note">
          Your unfinished draft was restored. “Start again” discards it.
        </Callout>
      )}
      <DropZone onFile={add} compact={uploads.length > 0} />
      {namesake && (
        <Dialog
          key={namesake.name}
          title={`${namesake.name} is here already`}
          onClose={() => settle()}
        >
          <p>Is the new file a copy that takes its place, or another file of the same name?</p>
          <div class="row">
            <button type="button" class="button primary" onClick={() => settle(replace)}>
              Replace it
            </button>
            <button type="button" class="button" onClick={() => settle(files.add)}>
              Keep both
            </button>
          </div>
        </Dialog>
      )}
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
            <RemedyContext.Provider value={remedying}>
              <Faults faults={faults.filter((fault) => !besideFile(fault))} />
            </RemedyContext.Provider>
          </div>
          {job && <JobProgress job={job} doing="Importing" />}
        </Form>
      </div>
    </>
  );
}
