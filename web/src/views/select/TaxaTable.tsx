import { useMemo } from "preact/hooks";
import type { SelectedTaxon } from "../../api/types";
import { setParams, useChoice, useParams } from "../../app/router";
import { capitalised, MISSING, number, percent, pValue, share, signed } from "../../text/format";
import { inUnit, moment, scaleName } from "../../text/words";
import { Segments, SelectField, TextField } from "../../ui/fields";
import { Icon } from "../../ui/Icon";
import { type Column, Table, TableCard } from "../../ui/Table";
import { matches } from "../../ui/TaxonPicker";
import { type Effect, type Reading, showsShares, timeAt } from "./reading";
import { beyondReference, sizeNote, sizeOf, sizeTitle } from "./sizes";

type Direction = SelectedTaxon["direction"];
type Timed = Effect & { direction: Direction };

/** A column that the report prints too. Its text may have a second line. */
export type TextColumn<T> = Omit<Column<T>, "cell"> & { text: (row: T) => string };

export function tableNote(reading: Reading): string {
  const { result, selected } = reading;
  const shares =
    showsShares(reading) && result.taxa.some(({ share_before }) => share_before != null)
      ? "Shares are medians, before and then, so 0 means absent from most samples. "
      : "";
  return (
    `Each taxon at its peak. ${shares}${sizeNote(reading)} Times${inUnit(result.time_unit)} count from ` +
    "the start. A taxon has recovered once it is shown to be back under half its peak; “not " +
    "shown” does not mean that it stayed." +
    (result.claim.causal && selected.some(({ causal }) => causal === false)
      ? " ‡\u00a0For this taxon the design cannot show a cause."
      : "") +
    (selected.some(({ opposite_time }) => opposite_time != null)
      ? " §\u00a0At another time it was selected the other way."
      : "")
  );
}

export const nameIn = ({ result }: Reading, { label, causal }: SelectedTaxon) =>
  result.claim.causal && causal === false ? `${label} ‡` : label;

/** The columns after the name and the size. */
export function overallColumns(reading: Reading): TextColumn<SelectedTaxon>[] {
  const { taxa, time_unit } = reading.result;
  const unit = inUnit(time_unit);
  const peak = (taxon: SelectedTaxon) => taxon.peak_time ?? timeAt(reading, taxon.peak);
  const has = (field: keyof SelectedTaxon) => taxa.some((taxon) => taxon[field] != null);
  const columns: (TextColumn<SelectedTaxon> | false)[] = [
    has("q")
      ? {
          title: "q",
          hint: "The smallest false discovery rate at which it is selected",
          key: ({ q }) => q ?? null,
          text: ({ q }) => pValue(q),
        }
      : { title: "p", key: ({ p }) => p, text: ({ p }) => pValue(p) },
    showsShares(reading) &&
      has("share_before") && {
        title: "Share",
        hint: "Its median share of the exposed subjects' samples, before and at its peak",
        key: (taxon) => Math.max(taxon.share_before ?? 0, taxon.share_at_peak ?? 0),
        text: (taxon) =>
          `${share(taxon.share_before)} → ${share(taxon.share_at_peak)}` +
          (taxon.control_share_at_peak == null
            ? ""
            : `\ncontrols ${share(taxon.control_share_before)} → ${share(taxon.control_share_at_peak)}`),
      },
    showsShares(reading) &&
      has("prevalence_before") && {
        title: "Found in",
        hint: "The exposed subjects' samples that hold it, before and at its peak",
        key: (taxon) => (taxon.prevalence_at_peak ?? 0) - (taxon.prevalence_before ?? 0),
        text: (taxon) =>
          `${percent(taxon.prevalence_before)} → ${percent(taxon.prevalence_at_peak)}`,
      },
    {
      title: `From${unit}`,
      hint: "The first time at which it is selected in this direction; it may have begun earlier",
      key: ({ onset }) => onset,
      text: (taxon) =>
        number(timeAt(reading, taxon.onset)) + (taxon.opposite_time != null ? "§" : ""),
    },
    { title: "Peak", key: peak, text: (taxon) => number(peak(taxon)) },
    {
      title: "Recovered",
      key: ({ selected, recovery }) => (selected ? (recovery ?? reading.times.length) : null),
      text: ({ selected, recovery }) =>
        !selected ? MISSING : recovery === null ? "not shown" : number(timeAt(reading, recovery)),
    },
  ];
  return columns.filter((column) => column !== false);
}

const timedColumns = ({ result, noun }: Reading): TextColumn<Timed>[] => [
  { title: "p", key: ({ p }) => p, text: ({ p }) => pValue(p) },
  {
    title: `Estimated ${noun}`,
    hint: capitalised(scaleName(result.scale)),
    key: ({ effect }) => effect,
    text: ({ effect }) => signed(effect),
  },
  {
    title: "Plain change",
    hint: "The samples' change from baseline, less that of the controls, with no model",
    key: ({ observed }) => observed ?? null,
    text: ({ observed }) => signed(observed),
  },
];

function Lines({ text }: { text: string }) {
  const [first, second] = text.split("\n");
  return (
    <>
      {first}
      {second && <small class="muted beneath"> {second}</small>}
    </>
  );
}

function columnsFor<T extends SelectedTaxon | Timed>(
  reading: Reading,
  name: (row: T) => string,
  rest: TextColumn<T>[],
): Column<T>[] {
  return [
    {
      title: "Taxon",
      key: ({ label }) => label,
      cell: (row) => (
        <span class="taxon">
          {row.direction ? (
            <span class={`direction ${row.direction}`} role="img" aria-label={row.direction}>
              <Icon name={row.direction} />
            </span>
          ) : (
            <span class="direction" />
          )}
          <button
            type="button"
            class="link"
            title={row.taxon}
            onClick={() => setParams({ taxon: row.taxon })}
          >
            {name(row)}
          </button>
        </span>
      ),
    },
    {
      title: sizeTitle(reading),
      numeric: true,
      key: beyondReference,
      cell: (row) => {
        const { value, detail } = sizeOf(reading, row);
        return (
          <>
            {value} <span class="muted interval">{detail}</span>
          </>
        );
      },
    },
    ...rest.map(({ text, ...column }) => ({
      ...column,
      numeric: true,
      cell: (row: T) => <Lines text={text(row)} />,
    })),
  ];
}

function atTime(reading: Reading, lag: number): Timed[] {
  return reading.ranked
    .flatMap(({ taxon }) => reading.effectsOf(taxon)[lag] ?? [])
    .map((row): Timed => {
      const way = (beyondReference(row) ?? 0) > 0 ? "up" : "down";
      return { ...row, direction: row.selected ? way : null };
    })
    .sort((a, b) => Number(b.selected) - Number(a.selected) || (a.p ?? 1) - (b.p ?? 1));
}

interface ListProps<T> {
  reading: Reading;
  lag: number | null;
  all: T[];
  columns: Column<T>[];
  note: string;
}

function List<T extends SelectedTaxon | Timed>({ reading, lag, all, columns, note }: ListProps<T>) {
  const search = useParams().get("search") ?? "";
  const lists = useMemo(
    () => ({
      selected: all.filter(({ selected }) => selected),
      up: all.filter(({ direction }) => direction === "up"),
      down: all.filter(({ direction }) => direction === "down"),
      all,
    }),
    [all],
  );
  const first = reading.selected.length === 0 ? "all" : "selected";
  const chosen = useChoice("show", [first, "selected", "up", "down", "all"]);
  // A search looks through all taxa: "not selected" is an answer too.
  const scope = search ? "all" : chosen;
  const rows = useMemo(
    () => lists[scope].filter((row) => matches(row, search)),
    [lists, scope, search],
  );
  const { times, result } = reading;
  const when = (at: number) => moment(times[at] ?? 0, result.time_unit);
  return (
    <TableCard title={lag === null ? "Taxa" : `Taxa at ${when(lag)}`} rows={rows} like={all[0]}>
      <div class="fields">
        <TextField
          label="Search"
          type="search"
          placeholder="Name or id"
          value={search}
          onChange={(text) => setParams({ search: text || null })}
        />
        {times.length > 1 && (
          <SelectField<number | null>
            label="When"
            value={lag}
            options={[
              [null, "At any time"],
              ...times.map((_, at) => [at, `At ${when(at)}`] as const),
            ]}
            onChange={(at) => setParams({ at: at === null ? null : times[at] })}
          />
        )}
        <Segments
          label="Show"
          value={scope}
          options={(["selected", "up", "down", "all"] as const).map(
            (name) => [name, `${capitalised(name)} (${number(lists[name].length)})`] as const,
          )}
          onChange={(show) => setParams({ show, search: null })}
        />
      </div>
      <Table
        key={lag}
        label="Taxa"
        columns={columns}
        rows={rows}
        pageSize={15}
        empty={search ? "No tested taxon matches." : "No such taxon is selected at this rate."}
      />
      <p class="caption">An arrow marks a selected taxon; click any name for its data. {note}</p>
    </TableCard>
  );
}

function TimedList({ reading, lag }: { reading: Reading; lag: number }) {
  const all = useMemo(() => atTime(reading, lag), [reading, lag]);
  const columns = columnsFor<Timed>(reading, ({ label }) => label, timedColumns(reading));
  const note =
    (all.every(({ p }) => p === null) ? "The study cannot test this time. " : "") +
    `${sizeNote(reading)} Only taxa on the overall list are selected at a time.`;
  return <List reading={reading} lag={lag} all={all} columns={columns} note={note} />;
}

export function TaxaTable({ reading }: { reading: Reading }) {
  const asked = useParams().get("at");
  const lag = reading.times.findIndex((time) => String(time) === asked);
  const columns = useMemo(
    () => columnsFor(reading, (taxon) => nameIn(reading, taxon), overallColumns(reading)),
    [reading],
  );
  if (lag >= 0) return <TimedList reading={reading} lag={lag} />;
  const note = tableNote(reading);
  return <List reading={reading} lag={null} all={reading.ranked} columns={columns} note={note} />;
}
