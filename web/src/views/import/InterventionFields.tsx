import { count } from "../../text/format";
import { NONE_UNTREATED } from "../../text/remedies";
import { LABELS } from "../../text/settings";
import {
  Checkbox,
  CheckList,
  type Option,
  optionsOf,
  plainOptions,
  SelectField,
  TextField,
} from "../../ui/fields";
import { Icon } from "../../ui/Icon";
import { columnOptions, LinesField } from "./controls";
import { askedKeys } from "./mends";
import {
  type Column,
  columnFor,
  describedColumns,
  holdsDoses,
  type InterventionDraft,
  interventionFor,
  type SettingsProps,
  unseenColumn,
  withRole,
} from "./settings";

const SUGGESTED = 5;

const KINDS = {
  values: "Each sample's state",
  arm: "An arm, with a start",
  sequence: "Crossover sequence",
};

function kindOf({ sequences, after }: InterventionDraft): keyof typeof KINDS {
  if (sequences) return "sequence";
  return after === undefined ? "values" : "arm";
}

interface LabelProps {
  draft: InterventionDraft;
  column: Column;
  set: (changes: InterventionDraft) => void;
}

/** The labels that the server will compare, if the preview shows them. */
const labelsOf = ({ draft, column }: LabelProps) => (draft.sequences ? [] : column.levels);

function Treated(props: LabelProps) {
  const { draft, column, set } = props;
  const labels = labelsOf(props);
  const label = LABELS["interventions[].level"];
  const value = draft.level?.toString();
  if (labels.length === 0) {
    return (
      <TextField
        label={label}
        value={value ?? ""}
        onChange={(level) => set({ level: level || undefined })}
      />
    );
  }
  const timed = draft.after !== undefined;
  const numbers = timed ? holdsDoses(column) : column.type === "number";
  const open = timed && draft.reference === undefined ? "Choose…" : "Every other label";
  const options: Option<string | undefined>[] = [
    [undefined, numbers && draft.reference === undefined ? "Any but 0, as a dose" : open],
    ...plainOptions([...new Set([...labels, ...(value === undefined ? [] : [value])])]),
  ];
  return (
    <SelectField
      label={label}
      value={value}
      options={options}
      onChange={(level) => set({ level, reference: undefined })}
    />
  );
}

function Untreated(props: LabelProps) {
  const { draft, column, set } = props;
  const labels = labelsOf(props);
  const label = LABELS["interventions[].reference"];
  const value = [draft.reference ?? []].flat().map(String);
  const onChange = (names: string[]) => set({ reference: names.length > 0 ? names : undefined });
  if (draft.reference !== undefined && value.length === 0) {
    return <Checkbox label={NONE_UNTREATED} checked onChange={() => onChange([])} />;
  }
  if (labels.length === 0) return <LinesField label={label} value={value} onChange={onChange} />;
  const plain =
    draft.level === undefined
      ? column.type === "number" || (labels.length < 3 && draft.after !== undefined)
      : labels.length < 3;
  if (plain && value.length === 0) return null;
  const byDefault =
    (draft.after ?? draft.level) === undefined
      ? " With none ticked, the earliest, or “no”, is untreated."
      : "";
  return (
    <CheckList
      label={label}
      hint={`Each other label becomes an intervention.${byDefault}`}
      options={[...new Set([...labels, ...value])].filter(
        (one) => ![draft.level].flat().includes(one),
      )}
      value={value}
      onChange={onChange}
    />
  );
}

function Sequences({ draft, column, set, asked }: LabelProps & { asked: string[] }) {
  const lists = new Map(Object.entries(draft.sequences ?? {}));
  const change = (label: string, list: string[]) =>
    set({
      sequences: Object.fromEntries(
        [...new Map(lists).set(label, list)].filter(([, one]) => one.length > 0),
      ),
    });
  return (
    <fieldset class="field">
      <legend>{LABELS["interventions[].sequences"]}</legend>
      <div class="fields">
        {[...new Set([...column.levels, ...asked, ...lists.keys()])].map((label) => (
          <LinesField
            key={label}
            label={label}
            value={lists.get(label)}
            onChange={(list) => change(label, list)}
          />
        ))}
      </div>
      <small>Labels such as AB or fibre-placebo need no list.</small>
    </fieldset>
  );
}

interface RowProps {
  draft: InterventionDraft;
  columns: Column[];
  /** The sequences that the server could not spell out. */
  asked: string[];
  onChange: (draft: InterventionDraft | null) => void;
}

function InterventionRow({ draft, columns, asked, onChange }: RowProps) {
  const named = (name: string | undefined) =>
    name === undefined
      ? undefined
      : (columns.find((one) => one.name === name) ?? unseenColumn(name));
  const column = named(draft.column);
  const set = (changes: InterventionDraft) => onChange({ ...draft, ...changes });
  const choose = (next: Column | undefined) =>
    onChange(next ? interventionFor(next) : { after: "" });
  const setKind = (kind: keyof typeof KINDS) =>
    onChange({
      column: draft.column,
      name: draft.name,
      ...{ values: {}, arm: { after: "" }, sequence: { sequences: {} } }[kind],
    });
  const labels = column && { draft, column, set };
  return (
    <div
      class="stack tight intervention"
      role="group"
      aria-label={`Intervention ${draft.column ?? "for everyone"}`}
    >
      <div class="fields">
        <SelectField<string | undefined>
          label={LABELS["interventions[].column"]}
          value={draft.column}
          options={[...columnOptions(columns, draft.column), [undefined, "None: all subjects"]]}
          onChange={(name) => choose(named(name))}
        />
        {column && (
          <SelectField
            label="It holds"
            value={kindOf(draft)}
            options={optionsOf(KINDS)}
            onChange={setKind}
          />
        )}
        {labels && <Treated {...labels} />}
        {draft.after !== undefined && (
          <>
            <TextField
              label={LABELS["interventions[].after"]}
              required
              placeholder="0, or a date"
              value={String(draft.after)}
              onChange={(after) => set({ after })}
            />
            <TextField
              label={LABELS["interventions[].until"]}
              placeholder="It lasted"
              value={String(draft.until ?? "")}
              onChange={(until) => set({ until })}
            />
          </>
        )}
        {(column?.type !== "text" || (draft.level ?? draft.name) !== undefined) && (
          <TextField
            label={LABELS["interventions[].name"]}
            required={!column}
            placeholder={String(draft.level ?? draft.column ?? "")}
            value={draft.name ?? ""}
            onChange={(name) => set({ name })}
          />
        )}
      </div>
      {labels && draft.sequences && <Sequences {...labels} asked={asked} />}
      {labels && <Untreated {...labels} />}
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

export function InterventionFields({ uploads, settings, faults, onChange }: SettingsProps) {
  const { interventions = [], courses = [] } = settings;
  const taken = (["sample", "subject", "time"] as const).map(
    (role) => columnFor(uploads, settings, role)?.name,
  );
  const columns = describedColumns(uploads, settings).filter(({ name }) => !taken.includes(name));
  const schedule = withRole(uploads, "schedule");
  const likely = columns.filter(
    ({ name, role }) =>
      (role === "arm" || role === "intervention") &&
      !interventions.some((one) => one.column === name),
  );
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
      </p>
      {schedule && <p>The courses in {schedule.name} are interventions already.</p>}
      {!schedule && courses.length > 0 && (
        <p>
          The study has a schedule of {count(courses.length, "course")}, which a file would replace.{" "}
          <button type="button" class="link" onClick={() => onChange({ courses: [] })}>
            Remove it
          </button>
        </p>
      )}
      {interventions.map((draft, index) => (
        <InterventionRow
          key={index}
          draft={draft}
          columns={columns}
          asked={askedKeys(faults, `interventions[${index}].sequences`)}
          onChange={(next) => replace(index, next)}
        />
      ))}
      <div class="row">
        {!schedule &&
          likely.slice(0, SUGGESTED).map((column) => (
            <button key={column.name} type="button" class="button" onClick={() => add(column)}>
              <Icon name="plus" /> Add {column.name}
            </button>
          ))}
        <button type="button" class="button" onClick={() => add(undefined)}>
          <Icon name="plus" /> Add an intervention
        </button>
      </div>
    </>
  );
}
