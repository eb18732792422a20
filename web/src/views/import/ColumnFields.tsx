import {
  CheckList,
  NumberField,
  type Option,
  plainOptions,
  SelectField,
  TextField,
} from "../../ui/fields";
import { type Column, describedColumns, type Settings, withRole } from "./settings";
import type { Upload } from "./uploads";

export interface SettingsProps {
  uploads: Upload[];
  settings: Settings;
  onChange: (changes: Settings) => void;
}

type Name = string | null | undefined;

const names = (columns: Column[]) => plainOptions(columns.map(({ name }) => name));

/** Times given as words need a number each. */
function TimeWords({
  column,
  settings,
  onChange,
}: Omit<SettingsProps, "uploads"> & { column: Column }) {
  const map = settings.time_map ?? {};
  const set = (word: string, time: number | null) => {
    const others = Object.entries(map).filter(([other]) => other !== word);
    onChange({ time_map: Object.fromEntries(time === null ? others : [...others, [word, time]]) });
  };
  return (
    <fieldset class="field">
      <legend>The times are words. Give each a number.</legend>
      <div class="fields">
        {column.levels
          .filter((word) => !Number.isFinite(Number(word)))
          .map((word) => (
            <NumberField
              key={word}
              label={word}
              value={Object.hasOwn(map, word) ? map[word] : null}
              onChange={(time) => set(word, time)}
              onClear={() => set(word, null)}
            />
          ))}
      </div>
    </fieldset>
  );
}

interface KeyProps {
  label: string;
  none: string;
  columns: Column[];
  value: string | string[] | null | undefined;
  onChange: (names: string[] | null) => void;
}

/** One column, or several where ids repeat, as cage 1 does in each experiment. */
function KeyColumns({ label, none, columns, value, onChange }: KeyProps) {
  const chosen = [value ?? []].flat();
  const set = (place: number, name: string | undefined) => {
    const next = new Set(chosen.toSpliced(place, 1, ...(name === undefined ? [] : [name])));
    onChange(next.size > 0 ? [...next] : null);
  };
  return (
    <div class="fields">
      {[...chosen, undefined].map((name, place) => (
        <SelectField<string | undefined>
          key={place}
          label={place === 0 ? label : "Its ids repeat across"}
          value={name}
          options={[[undefined, place === 0 ? none : "Nothing"], ...names(columns)]}
          onChange={(next) => set(place, next)}
        />
      ))}
    </div>
  );
}

export function ColumnFields({ uploads, settings, onChange }: SettingsProps) {
  const samples = withRole(uploads, "samples")?.preview?.columns ?? [];
  const all = describedColumns(uploads);
  const { columns = {} } = settings;
  const set = (changes: Settings["columns"]) => onChange({ columns: { ...columns, ...changes } });
  const choices: Option<Name>[] = [[undefined, "Choose…"], ...names(samples)];

  const time = samples.find(({ name }) => name === columns.time);
  return (
    <>
      <div class="fields">
        <SelectField<Name>
          label="Sample id"
          value={columns.sample}
          options={choices}
          onChange={(sample) => set({ sample })}
        />
        <SelectField<Name>
          label="Time"
          value={columns.time}
          options={choices}
          onChange={(name) => set({ time: name })}
        />
        <TextField
          label="Its unit"
          placeholder="day, week, hour…"
          maxLength={40}
          value={settings.time_unit ?? ""}
          onChange={(unit) => onChange({ time_unit: unit || null })}
        />
        <SelectField<Name>
          label="Count time from"
          value={settings.align ? settings.align.column : null}
          options={[
            [null, "As recorded"],
            [undefined, "Each subject's first sample"],
            ...all
              .filter((one) => one.type === time?.type && one.constant_within_subject)
              .map(({ name }) => [name, `Each subject's ${name}`] as const),
          ]}
          onChange={(column) => onChange({ align: column === null ? null : { column } })}
        />
      </div>
      {time?.type === "text" && <TimeWords column={time} settings={settings} onChange={onChange} />}
      <KeyColumns
        label="Subject"
        none="Choose…"
        columns={samples}
        value={columns.subject}
        onChange={(subject) => set({ subject })}
      />
      <KeyColumns
        label="Cage or household"
        none="None"
        columns={all}
        value={columns.group}
        onChange={(group) => set({ group })}
      />
    </>
  );
}

const FROM_THE_FILE = [null, "Read it from the file"] as const;

export function ReadingFields({ uploads, settings, onChange }: SettingsProps) {
  const levels = withRole(uploads, "abundance")?.preview?.levels ?? [];
  const numeric = (withRole(uploads, "loads") ?? withRole(uploads, "samples"))?.preview?.columns;
  const coded = describedColumns(uploads).filter(
    (one) => one.type === "number" && one.constant_within_subject,
  );
  const choice = <Key extends keyof Settings>(
    label: string,
    key: Key,
    options: Option<Settings[Key]>[],
  ) => (
    <SelectField
      label={label}
      value={settings[key] ?? options[0]?.[0]}
      options={options}
      onChange={(value) => onChange({ [key]: value })}
    />
  );
  return (
    <div class="fields">
      {choice("The abundances are", "scale", [
        FROM_THE_FILE,
        ["counts", "Read counts"],
        ["relative", "Fractions or percentages"],
        ["absolute", "Absolute amounts"],
        ["transformed", "Already transformed"],
      ])}
      {choice("Samples are in", "orientation", [
        FROM_THE_FILE,
        ["samples_in_rows", "Rows"],
        ["samples_in_columns", "Columns"],
      ])}
      {levels.length > 0 &&
        choice("Level to read", "level", [FROM_THE_FILE, ...plainOptions(levels)])}
      {choice("Match sample ids", "match_ids", [
        [null, "Exactly, and ask if they look changed"],
        ["exact", "Exactly"],
        ["case", "In any case"],
        ["r_names", "As R changed them"],
        ["numbers", "As a spreadsheet changed them"],
        ["suffix", "Without a pipeline's suffix"],
      ])}
      {choice("Decimal mark", "decimal_mark", [FROM_THE_FILE, [".", "Point"], [",", "Comma"]])}
      {choice("Dates", "date_order", [
        FROM_THE_FILE,
        ["day_month", "Day, then month"],
        ["month_day", "Month, then day"],
      ])}
      <SelectField<Name>
        label="Column of total loads"
        value={[settings.columns?.load ?? null].flat()[0]}
        options={[
          [null, "Not named"],
          ...names(numeric?.filter((it) => it.type === "number") ?? []),
        ]}
        onChange={(load) => onChange({ columns: { ...settings.columns, load } })}
      />
      {coded.length > 0 && (
        <CheckList
          label="Covariates whose numbers are labels"
          options={coded.map(({ name }) => name)}
          value={settings.categorical ?? []}
          onChange={(categorical) => onChange({ categorical })}
        />
      )}
    </div>
  );
}
