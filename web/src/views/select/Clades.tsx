// At all ranks: where a taxon stands among the clades, and a clade's members.
import type { SelectedTaxon } from "../../api/types";
import { setParams } from "../../app/router";
import { usePreparedTaxa } from "../../study/context";
import { joined, MISSING, pValue, taxaCount } from "../../text/format";
import { Table } from "../../ui/Table";
import type { Reading } from "./reading";
import { sizeOf, sizeTitle } from "./sizes";
import { ancestry } from "./tree";

const MOST_NAMED = 3;

/** No listed clade holds another, so a taxon that moved may be left off for a relative. */
export function whyUnlisted(reading: Reading, taxon: SelectedTaxon): string | undefined {
  const above = ancestry(reading);
  const holder = above(taxon).find(({ selected }) => selected);
  if (holder) return `Not listed itself: it is part of ${holder.label}, which is.`;
  const held = reading.selected.filter((one) => above(one).includes(taxon));
  if (held.length === 0) return undefined;
  const names =
    held.length > MOST_NAMED
      ? `${held.length} of its parts`
      : joined(held.map(({ label }) => label));
  return `Not listed itself, as the list has ${names} in its place.`;
}

const Opener = ({ taxon }: { taxon: SelectedTaxon }) => (
  <button type="button" class="link broken" onClick={() => setParams({ taxon: taxon.taxon })}>
    {taxon.label}
  </button>
);

function Members({ reading, ids }: { reading: Reading; ids: string[] }) {
  const uploaded = usePreparedTaxa({ min_prevalence: 0 });
  const labels = new Map(uploaded.data?.map(({ taxon, label }) => [taxon, label]));
  const tested = new Map(reading.ranked.map((one) => [one.taxon, one]));
  const rows = ids
    .map((id) => ({ label: labels.get(id) ?? id, own: tested.get(id) }))
    .sort((a, b) => (a.own?.p ?? 2) - (b.own?.p ?? 2));
  return (
    <details open class="stack" aria-busy={uploaded.loading}>
      <summary>Its members: {taxaCount(ids.length)}</summary>
      <Table
        label="Members"
        rows={rows}
        pageSize={5}
        columns={[
          { title: "Taxon", cell: ({ label, own }) => (own ? <Opener taxon={own} /> : label) },
          {
            title: sizeTitle(reading),
            numeric: true,
            cell: ({ own }) =>
              own ? Object.values(sizeOf(reading, own)).join(" ") : "not tested alone",
          },
          { title: "p", numeric: true, cell: ({ own }) => (own ? pValue(own.p) : MISSING) },
        ]}
      />
    </details>
  );
}

export function Lineage({ reading, taxon }: { reading: Reading; taxon: SelectedTaxon }) {
  const above = ancestry(reading)(taxon).reverse();
  return (
    <>
      {above.length > 0 && (
        <nav class="row" aria-label="Lineage">
          <span class="muted">Part of</span>
          {above.map((clade) => (
            <Opener key={clade.taxon} taxon={clade} />
          ))}
        </nav>
      )}
      {taxon.rank && <Members key={taxon.taxon} reading={reading} ids={taxon.members ?? []} />}
    </>
  );
}
