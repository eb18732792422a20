import { useMemo } from "preact/hooks";
import type { SelectedTaxon } from "../../api/types";
import { setParams, useChoice, useParams } from "../../app/router";
import { capitalised, estimate, MISSING, number, pValue, signed } from "../../text/format";
import { scaleName, unitName } from "../../text/words";
import { Segments, TextField } from "../../ui/fields";
import { Icon } from "../../ui/Icon";
import { type Column, Table, TableCard } from "../../ui/Table";
import { matches } from "../../ui/TaxonPicker";
import { canRecover, hasShift, type Reading, timeAt } from "./reading";

export function recoveryText(reading: Reading, taxon: SelectedTaxon): string {
  if (!taxon.selected || !canRecover(reading)) return MISSING;
  return taxon.recovery === null ? "not shown" : number(timeAt(reading, taxon.recovery));
}

export function tableNote(reading: Reading): string {
  const { noun, result } = reading;
  return (
    `Each taxon's largest ${noun} (${scaleName(result.scale)}), with its standard error` +
    `${hasShift(reading) ? "; the direction is against the shift of the whole community" : ""}. ` +
    "p covers all times, and is not adjusted for the number of taxa. Onset, peak and recovery " +
    `are in ${unitName(result.time_unit)} since the start.` +
    (canRecover(reading) ? "" : " Recovery needs a scenario that ends before the last time.")
  );
}

export function Direction({ direction }: Pick<SelectedTaxon, "direction">) {
  if (!direction) return <span class="direction" />;
  return (
    <span class={`direction ${direction}`} role="img" aria-label={direction}>
      <Icon name={direction} />
    </span>
  );
}

function columnsFor(reading: Reading): Column<SelectedTaxon>[] {
  const lag = (title: string, field: "onset" | "peak", hint: string): Column<SelectedTaxon> => ({
    title,
    hint,
    numeric: true,
    key: (taxon) => taxon[field],
    cell: (taxon) => number(timeAt(reading, taxon[field])),
  });
  return [
    {
      title: "Taxon",
      key: ({ label }) => label,
      cell: ({ taxon, label, direction }) => (
        <span class="taxon">
          <Direction direction={direction} />
          <button type="button" class="link" title={taxon} onClick={() => setParams({ taxon })}>
            {label}
          </button>
        </span>
      ),
    },
    {
      title: `${capitalised(reading.noun)} ± SE`,
      numeric: true,
      key: ({ effect }) => effect,
      cell: ({ effect, se }) => (
        <>
          {signed(effect)} <span class="muted">± {estimate(se)}</span>
        </>
      ),
    },
    { title: "p", numeric: true, key: ({ p }) => p, cell: ({ p }) => pValue(p) },
    lag("Onset", "onset", "The first time at which it is selected; it may have begun earlier"),
    lag("Peak", "peak", "The time at which it is largest"),
    {
      title: "Recovery",
      hint: "From when it is shown to be back under half its peak",
      numeric: true,
      key: (taxon) => (taxon.selected ? (taxon.recovery ?? reading.times.length) : null),
      cell: (taxon) => recoveryText(reading, taxon),
    },
  ];
}

export function TaxaTable({ reading }: { reading: Reading }) {
  const search = useParams().get("search") ?? "";
  const none = reading.selected.length === 0;
  const scope = useChoice("show", none ? ["all", "selected"] : ["selected", "all"]);
  const columns = useMemo(() => columnsFor(reading), [reading]);
  // A search looks through all taxa: "not selected" is an answer too.
  const listed = scope === "all" || search ? reading.ranked : reading.selected;
  const rows = useMemo(() => listed.filter((taxon) => matches(taxon, search)), [listed, search]);
  return (
    <TableCard title="Taxa" rows={rows}>
      <div class="fields">
        <TextField
          label="Search"
          type="search"
          placeholder="Name or id"
          value={search}
          onChange={(text) => setParams({ search: text || null })}
        />
        <Segments
          label="Show"
          value={search ? "all" : scope}
          options={[
            ["selected", `Selected (${number(reading.selected.length)})`],
            ["all", `All (${number(reading.ranked.length)})`],
          ]}
          onChange={(show) => setParams({ show, search: null })}
        />
      </div>
      <Table
        label="Taxa"
        columns={columns}
        rows={rows}
        pageSize={20}
        empty={search ? "No tested taxon matches." : "No taxon is selected at this rate."}
      />
      <p class="caption">
        An arrow marks a selected taxon; click any name for its data. {tableNote(reading)}
      </p>
    </TableCard>
  );
}
