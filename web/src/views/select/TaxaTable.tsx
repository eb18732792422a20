import { useMemo } from "preact/hooks";
import type { SelectedTaxon } from "../../api/types";
import { openOver, setParams, useChoice, useParams } from "../../app/router";
import type { Row } from "../../export/files";
import {
  capitalised,
  count,
  MISSING,
  number,
  percent,
  pValue,
  share,
  signed,
} from "../../text/format";
import { inUnit, scaleName } from "../../text/words";
import { Segments, SelectField, TextField } from "../../ui/fields";
import { Icon } from "../../ui/Icon";
import { type Column, Table, TableCard } from "../../ui/Table";
import { matches } from "../../ui/TaxonPicker";
import { Lines } from "../Part";
import { type Effect, peakOf, type Reading, showsShares, timeAt, waysOf } from "./reading";
import { beyondReference, intervalNote, PEAK_NOTE, sizeNote, sizeOf, sizeTitle } from "./sizes";

type Direction = SelectedTaxon["direction"];
type Timed = Effect & { direction: Direction };

/** A column that the report prints too. Its text may have a second line. */
export type TextColumn<T> = Omit<Column<T>, "cell"> & { text: (row: T) => string };

const NO_ONSET = "no one time";

function timingNote({ times, clock, selected }: Reading): string {
  if (times.length < 2) return "";
  return (
    ` ${clock.note} A taxon has recovered once it is shown to be back under half its peak; “not ` +
    "shown” does not mean that it stayed." +
    (selected.some(({ onset }) => onset === null)
      ? ` “${capitalised(NO_ONSET)}” means that it is selected on all times together, and at none alone.`
      : "")
  );
}

export function tableNote(reading: Reading): string {
  const { result, selected, times, clock } = reading;
  const ways = waysOf(reading);
  const shares =
    showsShares(reading) && result.taxa.some(({ share_before }) => share_before != null)
      ? "Shares are medians, before and then, so 0 means absent from most samples. "
      : "";
  return (
    `Each taxon ${times.length === 1 ? clock.when(times[0] ?? 0) : "at its peak"}. ` +
    (ways ? `Up means ${ways.up}. ` : "") +
    shares +
    sizeNote(reading).trim() +
    ` ${PEAK_NOTE}${intervalNote(reading)}` +
    timingNote(reading) +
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

function fromColumn<T>(
  reading: Reading,
  taxonOf: (row: T) => SelectedTaxon | undefined,
): TextColumn<T> {
  return {
    title: `From${inUnit(reading.result.time_unit)}`,
    hint: "The first time at which it is selected in this direction; it may have begun earlier",
    key: (row) => taxonOf(row)?.onset ?? null,
    text: (row) => {
      const { selected, onset = null, opposite_time } = taxonOf(row) ?? {};
      if (selected && onset === null) return NO_ONSET;
      return number(timeAt(reading, onset)) + (opposite_time != null ? "§" : "");
    },
  };
}

/** The columns after the name and the size. */
export function overallColumns(reading: Reading): TextColumn<SelectedTaxon>[] {
  const { taxa } = reading.result;
  const timed = reading.times.length > 1;
  const peak = (taxon: SelectedTaxon) => peakOf(reading, taxon);
  const other = reading.named ? reading.controlName : "controls";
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
            : `\n${other} ${share(taxon.control_share_before)} → ${share(taxon.control_share_at_peak)}`),
      },
    showsShares(reading) &&
      has("prevalence_before") && {
        title: "Found in",
        hint: "The exposed subjects' samples that hold it, before and at its peak; and those subjects who ever have it",
        key: (taxon) => (taxon.prevalence_at_peak ?? 0) - (taxon.prevalence_before ?? 0),
        text: (taxon) =>
          `${percent(taxon.prevalence_before)} → ${percent(taxon.prevalence_at_peak)}` +
          (taxon.carriers == null ? "" : `\n${count(taxon.carriers, "carrier")}`),
      },
    timed && fromColumn(reading, (taxon: SelectedTaxon) => taxon),
    timed && { title: "Peak", key: peak, text: (taxon) => number(peak(taxon)) },
    timed && {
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
            onClick={() => openOver({ taxon: row.taxon })}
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

/** Places in the list of times, which would pass for times in a spreadsheet. */
const INDEXES = ["lag", "onset", "peak", "recovery"];

const withoutIndexes = (row: SelectedTaxon | Timed): Row =>
  Object.fromEntries(Object.entries(row).filter(([name]) => !INDEXES.includes(name)));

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
  const { times, clock } = reading;
  const when = (at: number) => clock.when(times[at] ?? 0);
  const saved = useMemo(() => rows.map(withoutIndexes), [rows]);
  return (
    <TableCard
      title={lag === null ? "Taxa" : `Taxa ${when(lag)}`}
      rows={saved}
      like={all[0] && withoutIndexes(all[0])}
    >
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
              ...times.map((_, at) => [at, capitalised(when(at))] as const),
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
  const overall = new Map(reading.selected.map((one) => [one.taxon, one]));
  const columns = columnsFor<Timed>(reading, ({ label }) => label, [
    ...timedColumns(reading),
    fromColumn(reading, ({ taxon }: Timed) => overall.get(taxon)),
  ]);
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
