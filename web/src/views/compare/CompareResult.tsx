// All arms at once, each a click from its own page.
import { useMemo } from "preact/hooks";
import type { JobOf } from "../../api/types";
import { href, navigate, type Params, setParams, useChoice, useParams } from "../../app/router";
import { useStudy } from "../../study/context";
import { number, pValue } from "../../text/format";
import { plainOptions, Segments, SelectField, TextField } from "../../ui/fields";
import { Icon } from "../../ui/Icon";
import { type Column, Table, TableCard } from "../../ui/Table";
import { matches } from "../../ui/TaxonPicker";
import { useDistance } from "../community/Community";
import { Finding, MethodsCard, queryText } from "../Finding";
import { JobResult } from "../jobs/JobState";
import { TextTable } from "../Part";
import { LimitedFigure } from "../select/LimitedFigure";
import { resultsAddress } from "../select/question";
import { useRate } from "../select/QuickSettings";
import { OneContrast } from "../select/SelectResult";
import { armsHeatmap } from "./chart";
import { type Arm, type Compared, type Comparison, readArms } from "./comparison";
import { armTable, comparisonReport, patternTables } from "./report";

type Taxon = Compared["taxa"][number];

const TABLES = {
  "Table by arm": { table: "contrasts" },
  "Table by arm and time": { table: "effects" },
};

const viewAt = (rate: number) => ({ fdr: String(rate), confidence: "0.95" });

/** Gives the address of an arm's page, or without one of all arms. */
function useAddress({ job }: Comparison) {
  const q = useParams().get("q");
  return (place: Params) => href(resultsAddress(job.spec.dataset), { job: job.id, q, ...place });
}

function TaxaAcross({ comparison }: { comparison: Comparison }) {
  const { result, arms, selected } = comparison;
  const address = useAddress(comparison);
  const search = useParams().get("search") ?? "";
  const chosen = useChoice("show", selected.length > 0 ? ["selected", "all"] : ["all", "selected"]);
  const scope = search ? "all" : chosen;
  const all = useMemo(() => result.taxa.toSorted((a, b) => (a.p ?? 1) - (b.p ?? 1)), [result]);
  const rows = (scope === "all" ? all : selected).filter((row) => matches(row, search));
  const moved = (title: string, way: string): Column<Taxon> => {
    const where = ({ taxon }: Taxon) =>
      arms.filter(({ taxa }) => taxa.get(taxon)?.direction === way);
    return {
      title,
      key: (row) => where(row).length,
      cell: (row) =>
        where(row).map(({ name }, at) => [
          at > 0 && ", ",
          <a key={name} href={address({ arm: name, taxon: row.taxon })}>
            {name}
          </a>,
        ]),
    };
  };
  const columns: Column<Taxon>[] = [
    {
      title: "Taxon",
      key: ({ label }) => label,
      cell: ({ label }) => <span class="broken">{label}</span>,
    },
    { title: "q", numeric: true, key: ({ q }) => q, cell: ({ q }) => pValue(q) },
    moved("Up in", "up"),
    moved("Down in", "down"),
  ];
  return (
    <TableCard title="Taxa" rows={rows} like={all[0]}>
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
          value={scope}
          options={[
            ["selected", `Selected (${number(selected.length)})`],
            ["all", `All (${number(all.length)})`],
          ]}
          onChange={(show) => setParams({ show, search: null })}
        />
      </div>
      <Table
        label="Taxa"
        columns={columns}
        rows={rows}
        pageSize={15}
        empty="There is no such taxon."
      />
      <p class="caption">
        q is for a difference in any arm, which may not be sure enough to place in one. Click an arm
        for the taxon's data in it.
      </p>
    </TableCard>
  );
}

function AllArms({ comparison }: { comparison: Comparison }) {
  const study = useStudy();
  const { result, arms, selected } = comparison;
  const address = useAddress(comparison);
  const report = comparisonReport(study, comparison, useDistance());
  const table = armTable(comparison);
  const open = (place: Params) => {
    navigate(address(place));
    scrollTo(0, 0);
  };
  return (
    <>
      <Finding
        report={report}
        detail={report.question}
        query={viewAt(result.fdr)}
        tables={TABLES}
      />
      <LimitedFigure
        of={comparison}
        draw={armsHeatmap}
        total={selected.length}
        param="rows"
        limits={["30", "100", "300"]}
        onMark={({ arm, taxon }) => typeof arm === "string" && open({ arm, taxon: String(taxon) })}
      />
      <TableCard title={table.title} rows={table.rows}>
        <TextTable
          table={{
            ...table,
            note: `Click an arm for its taxa over time, its community and more. ${table.note}`,
          }}
          onOpen={(place) => open({ arm: arms[place]?.name })}
        />
      </TableCard>
      <TaxaAcross comparison={comparison} />
      {patternTables(result).map((one) => (
        <TableCard key={one.title} title={one.title} rows={one.rows}>
          <TextTable table={one} />
        </TableCard>
      ))}
      <MethodsCard text={result.methods} />
    </>
  );
}

function OneArm({ comparison, arm }: { comparison: Comparison; arm: Arm }) {
  const address = useAddress(comparison);
  const tab = useParams().get("tab");
  const { job, result } = arm.reading;
  return (
    <>
      <div class="fields">
        <a class="button" href={address({})}>
          <Icon name="left" /> All arms
        </a>
        <SelectField
          label="Arm"
          value={arm.name}
          options={plainOptions(comparison.arms.map(({ name }) => name))}
          onChange={(name) => navigate(address({ arm: name, tab }))}
        />
      </div>
      <OneContrast
        key={arm.name}
        job={job}
        result={result}
        whole={{ job: comparison.job, tables: TABLES }}
      />
    </>
  );
}

function Loaded({ job, result }: Pick<Comparison, "job" | "result">) {
  const study = useStudy();
  const comparison = useMemo(() => readArms(study, job, result), [study, job, result]);
  const asked = useParams().get("arm");
  const arm = comparison.arms.find(({ name }) => name === asked);
  return arm ? <OneArm comparison={comparison} arm={arm} /> : <AllArms comparison={comparison} />;
}

export const CompareResult = ({ job }: { job: JobOf<"compare"> }) => (
  <JobResult<Compared> job={job} query={queryText(viewAt(useRate(job.spec)))}>
    {(result) => <Loaded job={job} result={result} />}
  </JobResult>
);
