import { LABELS } from "../../text/settings";
import { Callout } from "../../ui/feedback";
import { type Option, SelectField, TextField } from "../../ui/fields";
import { automatic, columnOptions } from "./controls";
import {
  type Column,
  describedColumns,
  sampleColumns,
  type Settings,
  type SettingsProps,
  withRole,
} from "./settings";
import { TimeFields } from "./TimeFields";

type Name = string | null | undefined;

interface KeyProps {
  label: string;
  /** The options that name no column. */
  none: Option<Name>[];
  /** Stands in while none is chosen. */
  guess?: Column;
  columns: Column[];
  value: Name | string[];
  onChange: (names: string[] | null) => void;
}

/** One column, or several where ids repeat, as cage 1 does in each experiment. */
function KeyColumns({ label, none, guess, columns, value, onChange }: KeyProps) {
  const chosen = [value ?? []].flat();
  const known = chosen.length === 0 && guess ? [guess.name] : chosen;
  const set = (place: number, name: Name) => {
    const next = new Set(known.toSpliced(place, 1, ...(name == null ? [] : [name])));
    onChange(next.size > 0 ? [...next] : null);
  };
  return (
    <div class="fields" role="group" aria-label={`Columns of the ${label.toLowerCase()}`}>
      <SelectField<Name>
        label={label}
        value={Array.isArray(value) ? value[0] : value}
        options={[...none, ...columnOptions(columns, chosen[0])]}
        onChange={(name) => (name == null ? onChange(null) : set(0, name))}
      />
      {known.map((_, before) => (
        <SelectField<Name>
          key={before}
          label={before === 0 ? "Its ids repeat across" : "And across"}
          value={known[before + 1] ?? null}
          options={[[null, "Nothing"], ...columnOptions(columns, known[before + 1])]}
          onChange={(name) => set(before + 1, name)}
        />
      ))}
    </div>
  );
}

function GroupFields({ uploads, settings, onChange }: SettingsProps) {
  const all = describedColumns(uploads, settings);
  const group = settings.columns?.group;
  const suspect = group === undefined ? all.find(({ role }) => role === "group") : undefined;
  return (
    <>
      <KeyColumns
        label={LABELS["columns.group"]}
        none={[...(suspect ? [[undefined, "Choose…"] as const] : []), [null, "None"]]}
        columns={all}
        value={suspect ? undefined : (group ?? null)}
        onChange={(names) => onChange({ columns: { ...settings.columns, group: names } })}
      />
      {suspect && (
        <Callout tone="note">
          The column {suspect.name} seems to say which subjects live together, and those are not
          independent. Choose it, or “None”.
        </Callout>
      )}
      {group && (
        <p class="caption">
          If cages are numbered anew in each experiment, room or source, choose those columns too.
        </p>
      )}
    </>
  );
}

export function ColumnFields(props: SettingsProps) {
  const { uploads, settings, onChange } = props;
  const samples = sampleColumns(uploads, settings);
  const { columns = {} } = settings;
  const set = (changes: Settings["columns"]) => onChange({ columns: { ...columns, ...changes } });
  const guess = (role: Column["role"]) => samples.find((column) => column.role === role);
  return (
    <>
      {samples.length === 0 && (
        <p class="muted">
          Add a sheet with each sample's subject and time. None is needed if the ids tell both, as
          m3_D8 does.
        </p>
      )}
      <div class="fields">
        <SelectField<Name>
          label={LABELS["columns.sample"]}
          value={columns.sample ?? null}
          options={[
            automatic(withRole(uploads, "samples") && guess("sample")),
            ...columnOptions(samples, columns.sample),
          ]}
          onChange={(sample) => set({ sample })}
        />
        <TextField
          label={LABELS.id_pattern}
          placeholder="If any: {subject}_D{day}"
          hint="Each {name} becomes a column, and * is any text."
          maxLength={200}
          value={settings.id_pattern ?? ""}
          onChange={(pattern) => onChange({ id_pattern: pattern || null })}
        />
      </div>
      <KeyColumns
        label={LABELS["columns.subject"]}
        none={[automatic(guess("subject"))]}
        guess={guess("subject")}
        columns={samples}
        value={columns.subject ?? null}
        onChange={(subject) => set({ subject })}
      />
      <TimeFields {...props} />
      <GroupFields {...props} />
    </>
  );
}
