// The taxa that go with a measurement, each a click from its scatter plot.
import { useMemo, useState } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import type { Job } from "../../api/types";
import { closeOver, openOver, setParams, useChoice } from "../../app/router";
import { Figure } from "../../figures/Figure";
import { number, pValue } from "../../text/format";
import { confidenceOf } from "../../text/words";
import { Dialog } from "../../ui/Dialog";
import { Await } from "../../ui/feedback";
import { plainOptions, Segments, SelectField, TextField } from "../../ui/fields";
import { type Column, Table, TableCard } from "../../ui/Table";
import { matches } from "../../ui/TaxonPicker";
import { resultPath } from "../jobs/JobState";
import { pairChart } from "./charts";
import { hostQuery } from "./report";
import { ASSOCIATION_NOTE, correlationText } from "./tables";
import { type Association, type Host, narrowed } from "./types";

const columnsFor = (result: Host): Column<Association>[] => [
  {
    title: "Taxon",
    key: ({ label }) => label,
    cell: ({ measurement, taxon, label }) => (
      <button
        type="button"
        class="link broken"
        onClick={() => openOver({ measurement, with: taxon })}
      >
        {label}
      </button>
    ),
  },
  { title: "Measurement", key: (pair) => pair.measurement, cell: (pair) => pair.measurement },
  {
    title: `Correlation (${confidenceOf(result)} CI)`,
    numeric: true,
    key: ({ effect }) => effect,
    cell: correlationText,
  },
  { title: "p", numeric: true, key: ({ p }) => p, cell: ({ p }) => pValue(p) },
  { title: "q", numeric: true, key: ({ q }) => q, cell: ({ q }) => pValue(q) },
];

export function Associations({ result }: { result: Host }) {
  const { associations, outcomes } = result;
  const names = outcomes.flatMap(({ name, related }) => (related ? name : []));
  const of = useChoice("of", ["", ...names]);
  const [search, setSearch] = useState("");
  const all = useMemo(
    () => associations.filter((pair) => (!of || pair.measurement === of) && matches(pair, search)),
    [associations, of, search],
  );
  const selected = all.filter((pair) => pair.selected);
  const scope = useChoice("pairs", ["selected", "all"]);
  const rows = scope === "all" ? all : selected;
  return (
    <TableCard title="Taxa that go with a measurement" rows={rows} like={associations[0]}>
      <div class="fields">
        <TextField label="Find a taxon" type="search" value={search} onChange={setSearch} />
        {names.length > 1 && (
          <SelectField
            label="Measurement"
            value={of}
            options={[["", "Any"], ...plainOptions(names)]}
            onChange={(name) => setParams({ of: name || null })}
          />
        )}
        <Segments
          label="Show"
          value={scope}
          options={[
            ["selected", `Selected (${number(selected.length)})`],
            ["all", `All pairs (${number(all.length)})`],
          ]}
          onChange={(pairs) => setParams({ pairs })}
        />
      </div>
      <Table
        label="Pairs"
        rows={rows}
        columns={columnsFor(result)}
        pageSize={15}
        empty={
          scope === "all" ? "There is no such pair." : "No such pair is selected at this rate."
        }
      />
      <p class="caption">Click a taxon for its scatter plot. {ASSOCIATION_NOTE}</p>
    </TableCard>
  );
}

function Scatter({ result }: { result: Host }) {
  const chart = useMemo(() => pairChart(result), [result]);
  return chart ? <Figure chart={chart} /> : null;
}

export function PairDialog({ job, rate, pair }: { job: Job; rate: number; pair: Association }) {
  const { measurement, taxon, label, selected, effect } = pair;
  const points = useQuery<Host>(narrowed(resultPath(job) + hostQuery(rate), measurement, taxon));
  return (
    <Dialog
      wide
      title={`${label} and ${measurement}`}
      onClose={() => closeOver("measurement", "with")}
    >
      <p>
        {selected
          ? `Selected at q = ${rate}: more of it goes with ${effect > 0 ? "higher" : "lower"} ${measurement}.`
          : `Not selected at q = ${rate}: among this many pairs, such a pattern can be chance.`}
      </p>
      <Await query={points} what="the points">
        {(result) => <Scatter result={result} />}
      </Await>
    </Dialog>
  );
}
