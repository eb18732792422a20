import { joined } from "../../text/format";
import { Callout } from "../../ui/feedback";
import { type Option, plainOptions, SelectField, TextField } from "../../ui/fields";
import { Icon } from "../../ui/Icon";
import type { SettingsProps } from "./ColumnFields";
import {
  type Column,
  describedColumns,
  type InterventionDraft,
  interventionFor,
  withRole,
} from "./settings";

interface RowProps {
  draft: InterventionDraft;
  columns: Column[];
  onChange: (draft: InterventionDraft | null) => void;
}

const SUGGESTED = 5;

type Label = string | number | undefined;

function InterventionRow({ draft, columns, onChange }: RowProps) {
  const column = columns.find(({ name }) => name === draft.column);
  const set = (changes: InterventionDraft) => onChange({ ...draft, ...changes });
  const timed = draft.after !== undefined;
  const levels: Option<Label>[] = plainOptions(column?.levels ?? []);
  return (
    <div class="fields intervention">
      <SelectField<Column | undefined>
        label="Column"
        value={column}
        options={[
          ...columns.map((one) => [one, one.name] as const),
          [undefined, "None: everyone is treated"],
        ]}
        onChange={(next) => onChange(next ? interventionFor(next) : { after: "" })}
      />
      {column && (timed || column.type === "text") && (
        <SelectField<Label>
          label="Treated means"
          value={draft.level}
          options={[[undefined, timed ? "Choose…" : "Each label but the reference"], ...levels]}
          onChange={(level) => set({ level, reference: undefined })}
        />
      )}
      {column?.type === "text" && !timed && draft.level === undefined && (
        <SelectField<Label>
          label="Reference"
          value={[draft.reference].flat()[0]}
          options={[[undefined, "The earliest, or “no”"], ...levels]}
          onChange={(reference) => set({ reference })}
        />
      )}
      {timed && (
        <>
          <TextField
            label="Began at time"
            required
            placeholder="0, or a date"
            value={String(draft.after)}
            onChange={(after) => set({ after })}
          />
          <TextField
            label="Ended at time"
            placeholder="It lasted"
            value={String(draft.until ?? "")}
            onChange={(until) => set({ until })}
          />
        </>
      )}
      {(column?.type !== "text" || draft.level !== undefined) && (
        <TextField
          label="Name"
          required={!column}
          placeholder={String(draft.level ?? draft.column ?? "")}
          value={draft.name ?? ""}
          onChange={(name) => set({ name })}
        />
      )}
      <button
        type="button"
        class="button quiet"
        aria-label={`Remove the intervention ${draft.name ?? draft.column ?? ""}`}
        onClick={() => onChange(null)}
      >
        <Icon name="close" />
      </button>
    </div>
  );
}

export function InterventionFields({ uploads, settings, onChange }: SettingsProps) {
  const { interventions = [], columns: { sample, subject, time } = {} } = settings;
  const taken = [sample, subject, time].flat();
  const columns = describedColumns(uploads).filter(
    ({ name, distinct }) => !taken.includes(name) && distinct > 1,
  );
  const schedule = withRole(uploads, "schedule");
  const unused = columns.filter(({ name }) => !interventions.some((one) => one.column === name));
  const likely = unused.filter((one) => !one.constant_within_subject || one.role === "arm");
  const arms = columns.flatMap((column) => {
    const treated = interventions.flatMap((one) =>
      one.column === column.name ? (one.level ?? []) : [],
    );
    const untreated = column.levels.filter((level) => !treated.includes(level));
    return treated.length > 0 && untreated.length > 1 ? [{ column, untreated }] : [];
  });
  const add = (column: Column | undefined) =>
    onChange({
      interventions: [...interventions, column ? interventionFor(column) : { after: "" }],
    });
  const replace = (index: number, draft: InterventionDraft | null) =>
    onChange({
      interventions: draft ? interventions.with(index, draft) : interventions.toSpliced(index, 1),
    });
  return (
    <>
      <p class="muted">
        A column of yes and no, of doses or of phases; or an arm, with the time that its treatment
        began. A sample taken at that time counts as a baseline. For a single dose, give the same
        time twice; for starts that differ, the name of their column.
        {schedule && ` The courses in ${schedule.name} are added too.`}
      </p>
      {interventions.map((draft, index) => (
        <InterventionRow
          key={index}
          draft={draft}
          columns={columns}
          onChange={(next) => replace(index, next)}
        />
      ))}
      {arms.map(({ column, untreated }) => (
        <Callout key={column.name} tone="warning">
          <p>If one of {joined(untreated)} is a treatment too, add it.</p>
          <button type="button" class="link" onClick={() => add(column)}>
            Add another arm of {column.name}
          </button>
        </Callout>
      ))}
      <div class="row">
        {" "}
        {likely.slice(0, SUGGESTED).map((column) => (
          <button key={column.name} type="button" class="button" onClick={() => add(column)}>
            <Icon name="plus" /> Add {column.name}
          </button>
        ))}
        <button type="button" class="button" onClick={() => add(unused[0])}>
          {" "}
          <Icon name="plus" /> Add {likely.length > 0 ? "another" : "an intervention"}
        </button>
      </div>
    </>
  );
}
