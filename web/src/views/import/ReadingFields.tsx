import type { Api } from "../../api/types";
import { CHOICES, LABELS, settingAt } from "../../text/settings";
import {
  Checkbox,
  CheckList,
  type Option,
  optionsOf,
  plainOptions,
  SelectField,
  TextField,
} from "../../ui/fields";
import { columnOptions, Fold, LinesField } from "./controls";
import {
  columnFor,
  describedColumns,
  sampleColumns,
  type Settings,
  type SettingsProps,
  withRole,
} from "./settings";

const EXCLUDED = ["taxa", "samples", "subjects"] as const;
/** Faults that leaving some subjects out would mend. */
const LEFT_OUT = ["no_event", "empty_cell"];
const PICKED = [
  "scale",
  "orientation",
  "match_ids",
  "decimal_mark",
  "date_order",
  "letter_case",
] as const;
const READING = [
  ...PICKED,
  "level",
  "empty_as_zero",
  "columns.load",
  "columns.abundance",
  "columns.metadata",
  "covariates",
  "categorical",
];

export function LeaveOutFields({ uploads, settings, faults, onChange }: SettingsProps) {
  const { keep = {}, exclude = {} } = settings;
  const columns = sampleColumns(uploads, settings).filter(
    ({ distinct, levels }) => distinct > 1 && distinct === levels.length,
  );
  const levelsOf = (name: string) => columns.find((one) => one.name === name)?.levels ?? [];
  const setKept = (name: string, levels: string[]) => {
    const entries = Object.entries({ ...keep, [name]: levels });
    onChange({ keep: Object.fromEntries(entries.filter(([, kept]) => [kept].flat().length > 0)) });
  };
  const setExcluded = (changes: Api["Exclusion"]) =>
    onChange({ exclude: { ...exclude, ...changes } });
  const needed =
    Object.keys(keep).length > 0 ||
    EXCLUDED.some((kind) => exclude[kind]?.length) ||
    faults.some(({ field, code }) => field?.startsWith("exclude") || LEFT_OUT.includes(code));
  return (
    <Fold title="What to leave out" needed={needed}>
      <div class="fields">
        {EXCLUDED.map((kind) => (
          <LinesField
            key={kind}
            label={LABELS[`exclude.${kind}`]}
            value={exclude[kind]}
            onChange={(names) => setExcluded({ [kind]: names })}
          />
        ))}
      </div>
      <div class="fields">
        <SelectField<string | null>
          label={LABELS.keep}
          value={null}
          options={[
            [null, "By the column…"],
            ...columnOptions(columns.filter(({ name }) => !Object.hasOwn(keep, name))),
          ]}
          onChange={(name) => name !== null && setKept(name, levelsOf(name))}
        />
        <Checkbox
          label={LABELS.keep_organelles}
          checked={settings.keep_organelles ?? false}
          onChange={(keep_organelles) => onChange({ keep_organelles })}
        />
      </div>
      {Object.entries(keep).map(([name, kept]) => {
        const value = [kept].flat().map(String);
        return (
          <CheckList
            key={name}
            label={`Keep the samples whose ${name} is`}
            options={[...new Set([...levelsOf(name), ...value])]}
            value={value}
            onChange={(levels) => setKept(name, levels)}
          />
        );
      })}
    </Fold>
  );
}

function ColumnLists({ uploads, settings, onChange }: SettingsProps) {
  const { columns = {}, covariates, categorical = [] } = settings;
  const keys = (["sample", "subject", "time"] as const).map(
    (role) => columnFor(uploads, settings, role)?.name,
  );
  const all = describedColumns(uploads, settings).filter(({ name }) => !keys.includes(name));
  const numbers = (from: typeof all) =>
    from.filter(({ type }) => type === "number").map(({ name }) => name);
  const constant = all
    .filter((one) => one.constant_within_subject !== false && one.distinct > 1)
    .map(({ name }) => name);
  const list = (
    label: string,
    offered: string[],
    value: string[],
    set: (names: string[]) => void,
  ) => {
    const options = [...new Set([...offered, ...value])];
    return (
      options.length > 0 && (
        <CheckList label={label} options={options} value={value} onChange={set} />
      )
    );
  };
  return (
    <>
      {list(
        LABELS["columns.load"],
        numbers(withRole(uploads, "loads")?.preview?.columns ?? all),
        [columns.load ?? []].flat(),
        (names) => onChange({ columns: { ...columns, load: names.length > 0 ? names : null } }),
      )}
      {list(
        LABELS.categorical,
        all.filter(({ distinct }) => distinct > 1).map(({ name }) => name),
        categorical,
        (names) => onChange({ categorical: names }),
      )}
      <Checkbox
        label="Take every column with one value per subject as a covariate"
        checked={!covariates}
        onChange={(on) => onChange({ covariates: on ? null : [] })}
      />
      {covariates &&
        list(LABELS.covariates, constant, covariates, (names) => onChange({ covariates: names }))}
    </>
  );
}

export function ReadingFields(props: SettingsProps) {
  const { uploads, settings, faults, onChange } = props;
  const { columns = {}, level } = settings;
  const set = (changes: Settings["columns"]) => onChange({ columns: { ...columns, ...changes } });
  const levels = withRole(uploads, "abundance")?.preview?.levels ?? [];
  const automatic: Option<null> = [null, "Automatic"];
  const needed = faults.some(
    ({ field = "", choices }) => !choices && READING.includes(settingAt(field)),
  );
  return (
    <Fold title="How the files are read" needed={needed}>
      <div class="fields">
        {PICKED.map((key) => (
          <SelectField<string | null>
            key={key}
            label={LABELS[key]}
            value={settings[key] ?? null}
            options={[automatic, ...optionsOf<string>(CHOICES[key])]}
            onChange={(value) => onChange({ [key]: value })}
          />
        ))}
        <SelectField<string | null>
          label={LABELS.level}
          value={level ?? null}
          options={[automatic, ...plainOptions([...new Set([...levels, "all", level ?? "all"])])]}
          onChange={(next) => onChange({ level: next })}
        />
        <SelectField
          label={LABELS.empty_as_zero}
          value={settings.empty_as_zero ? "true" : "false"}
          options={optionsOf(CHOICES.empty_as_zero)}
          onChange={(choice) => onChange({ empty_as_zero: choice === "true" })}
        />
      </div>
      <div class="fields">
        <TextField
          label={LABELS["columns.abundance"]}
          placeholder="Of a long table or a profile"
          value={columns.abundance ?? ""}
          onChange={(name) => set({ abundance: name || null })}
        />
        <LinesField
          label={LABELS["columns.metadata"]}
          value={columns.metadata}
          onChange={(names) => set({ metadata: names.length > 0 ? names : null })}
        />
      </div>
      <ColumnLists {...props} />
    </Fold>
  );
}
