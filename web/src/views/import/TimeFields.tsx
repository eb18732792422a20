import { LABELS, CHOICES } from "../../text/settings";
import { Callout } from "../../ui/feedback";
import {
  Checkbox,
  type Option,
  optionsOf,
  plainOptions,
  SelectField,
  TextField,
} from "../../ui/fields";
import { automatic, columnOptions, Fold, NumbersByKey } from "./controls";
import { askedKeys } from "./mends";
import {
  type Column,
  columnFor,
  describedColumns,
  sampleColumns,
  type SettingsProps,
} from "./settings";

type Name = string | null | undefined;

/** A column with more values holds times or readings, not visits or phases. */
const MOST_LABELS = 12;

/** With more words than this, a column is hardly one of visits. */
const MOST_WORDS = 24;

const isPhase = (column: Column) =>
  !column.constant_within_subject && column.distinct <= MOST_LABELS;

const countsVisits = (column: Column | undefined) =>
  column !== undefined &&
  column.distinct <= MOST_LABELS &&
  [0, 1].some((first) => column.min === first && column.max === first + column.distinct - 1);

function AlignFields({ uploads, settings, onChange }: SettingsProps) {
  const align = settings.align || null;
  const time = columnFor(uploads, settings, "time");
  const events = describedColumns(uploads, settings).filter(
    (one) =>
      one.name === align?.column ||
      (one.name !== time?.name &&
        (isPhase(one) || (one.type === time?.type && one.constant_within_subject))),
  );
  const event = (name: Name) => events.find((one) => one.name === name);
  const choose = (column: Name) => {
    const chosen = event(column);
    const level = chosen && isPhase(chosen) ? chosen.levels.at(-1) : undefined;
    onChange({ align: column === null ? null : { column, level } });
  };
  return (
    <>
      <SelectField<Name>
        label={LABELS["align.column"]}
        value={align ? align.column : null}
        options={[
          [null, "As recorded"],
          [undefined, "Each subject's first sample"],
          ...events.map((one): Option<Name> => [
            one.name,
            isPhase(one) ? `A label of ${one.name}` : `Each subject's ${one.name}`,
          ]),
        ]}
        onChange={choose}
      />
      {align?.level !== undefined && (
        <SelectField
          label={LABELS["align.level"]}
          value={String(align.level)}
          options={plainOptions(event(align.column)?.levels ?? [])}
          onChange={(level) => onChange({ align: { ...align, level } })}
        />
      )}
    </>
  );
}

export function TimeFields(props: SettingsProps) {
  const { uploads, settings, faults, onChange } = props;
  const samples = sampleColumns(uploads, settings);
  const { columns = {}, time_map: map = {} } = settings;
  const time = columnFor(uploads, settings, "time");
  const levels = time?.levels ?? [];
  const renumbered = time?.type === "number" && Object.keys(map).length > 0;
  const words =
    time?.type === "text" ? levels.filter((level) => !/^[-+\d.,:\s]+$/.test(level)) : [];
  const wordy = (time?.distinct ?? 0) > MOST_WORDS && words.length > MOST_WORDS;
  return (
    <>
      <div class="fields">
        <SelectField<Name>
          label={LABELS["columns.time"]}
          value={columns.time ?? null}
          options={[
            automatic(samples.find(({ role }) => role === "time")),
            ...columnOptions(samples, columns.time),
          ]}
          onChange={(name) => onChange({ columns: { ...columns, time: name }, time_map: {} })}
        />
        <TextField
          label={LABELS.time_unit}
          placeholder="day, week, hour…"
          maxLength={40}
          value={settings.time_unit ?? ""}
          onChange={(unit) => onChange({ time_unit: unit || null })}
        />
        <AlignFields {...props} />
      </div>
      {(renumbered || countsVisits(time)) && (
        <Checkbox
          label="These are the numbers of visits, whose real times I can give"
          checked={renumbered}
          onChange={(on) =>
            onChange({
              time_map: Object.fromEntries(
                on ? levels.map((level) => [level, parseFloat(level)]) : [],
              ),
            })
          }
        />
      )}
      {wordy && (
        <Callout tone="note">
          The column {time?.name} holds {time?.distinct} different texts, which are not all numbers
          or dates. Another column may suit better.
        </Callout>
      )}
      <NumbersByKey
        label={LABELS.time_map}
        keys={[...(renumbered ? levels : wordy ? [] : words), ...askedKeys(faults, "time_map")]}
        value={map}
        onChange={(time_map) => onChange({ time_map })}
      />
    </>
  );
}

export function CrossoverFields({ uploads, settings, faults, onChange }: SettingsProps) {
  const samples = sampleColumns(uploads, settings);
  const { columns = {}, period_starts: starts = {}, interventions = [] } = settings;
  const period = samples.find(({ name }) => name === columns.period);
  const needed =
    Object.keys(starts).length > 0 ||
    interventions.some((one) => one.first_sample) ||
    faults.some(
      ({ field = "", code }) =>
        ["period_starts", "columns.period"].includes(field) || code === "subjects_or_periods",
    );
  return (
    <Fold title="A crossover" needed={needed}>
      <div class="fields">
        <SelectField<Name>
          label={LABELS["columns.period"]}
          value={columns.period ?? null}
          options={[automatic(undefined), ...columnOptions(samples, columns.period)]}
          onChange={(name) =>
            onChange({ columns: { ...columns, period: name }, period_starts: {} })
          }
        />
        {interventions.map(
          (one, index) =>
            one.after === undefined && (
              <SelectField
                key={index}
                label={`${LABELS["interventions[].first_sample"]} (${one.name ?? one.column})`}
                value={one.first_sample}
                options={[
                  [undefined, "Ask me if it is unclear"],
                  ...optionsOf(CHOICES["interventions[].first_sample"]),
                ]}
                onChange={(first_sample) =>
                  onChange({ interventions: interventions.with(index, { ...one, first_sample }) })
                }
              />
            ),
        )}
      </div>
      <NumbersByKey
        label={LABELS.period_starts}
        keys={[...(period?.levels ?? []), ...askedKeys(faults, "period_starts")]}
        value={starts}
        onChange={(period_starts) => onChange({ period_starts })}
      />
      <p class="caption">
        If the time starts again in each period, choose the column of periods and give each one's
        start, counted from that of the study.
      </p>
    </Fold>
  );
}
