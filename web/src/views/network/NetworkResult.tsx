import { useMemo, useState } from "preact/hooks";
import { useQuery } from "../../api/hooks";
import type { JobOf } from "../../api/types";
import { openOver, setParams, useChoice, useParams } from "../../app/router";
import type { Row } from "../../export/files";
import type { Report } from "../../export/report";
import { Figure } from "../../figures/Figure";
import { useStudy } from "../../study/context";
import { estimate, MISSING, number, pValue, signed } from "../../text/format";
import { timeSpan } from "../../text/words";
import { Await } from "../../ui/feedback";
import { Segments, TextField } from "../../ui/fields";
import { type Column, Table, TableCard } from "../../ui/Table";
import { matches } from "../../ui/TaxonPicker";
import { Finding, MethodsCard, queryText } from "../Finding";
import { resultPath } from "../jobs/JobState";
import { useRate } from "../select/QuickSettings";
import { networkChart } from "./chart";
import { LinkDialog } from "./LinkDialog";
import { changeOf, type Link, namedLinks, type Network } from "./reading";

const openLink = ({ source, target }: Row) => {
  if (typeof source === "string" && typeof target === "string") openOver({ source, target });
};

const WORDS = {
  "More of": ({ from }: Link) => from,
  Precedes: (link: Link) => (link.selected ? changeOf(link) : "not selected"),
  Of: ({ to }: Link) => to,
};

const NUMBERS = {
  Effect: ({ effect, se }: Link) =>
    effect === null ? MISSING : `${signed(effect)} ± ${estimate(se)}`,
  p: ({ p }: Link) => pValue(p),
  q: ({ q }: Link) => pValue(q),
};

const COLUMNS: Column<Link>[] = [
  ...Object.entries(WORDS).map(([title, text]) => ({
    title,
    key: text,
    cell: (link: Link) => (
      <span class={title === "Precedes" ? "unbroken" : "broken"}>{text(link)}</span>
    ),
  })),
  { title: "Effect", numeric: true, cell: NUMBERS.Effect, key: ({ effect }) => effect },
  { title: "p", numeric: true, cell: NUMBERS.p, key: ({ p }) => p },
  { title: "q", numeric: true, cell: NUMBERS.q, key: ({ q }) => q },
  {
    title: "Data",
    cell: (link) => (
      <button
        type="button"
        class="link"
        aria-label={`Samples of ${link.from} and ${link.to}`}
        onClick={() => openLink(link)}
      >
        Samples
      </button>
    ),
  },
];

const tableNote = ({ time_unit }: Network) =>
  `An effect is the change in the second taxon's log abundance in ${timeSpan(1, time_unit)}, when ` +
  "the first is higher by its mean abundance, with its standard error. " +
  "q is the least false discovery rate at which a link is selected.";

function LinkTable({ result, links }: { result: Network; links: Link[] }) {
  const selected = links.filter((link) => link.selected);
  const scope = useChoice("links", selected.length > 0 ? ["selected", "all"] : ["all", "selected"]);
  const [search, setSearch] = useState("");
  const rows = (scope === "all" ? links : selected).filter(
    (link) =>
      matches({ taxon: link.source, label: link.from }, search) ||
      matches({ taxon: link.target, label: link.to }, search),
  );
  return (
    <TableCard title="Links" rows={rows} like={links[0]}>
      <div class="fields">
        <Segments
          label="Show"
          value={scope}
          options={[
            ["selected", `Selected (${number(selected.length)})`],
            ["all", `All pairs (${number(links.length)})`],
          ]}
          onChange={(next) => setParams({ links: next })}
        />
        <TextField label="Find a taxon" value={search} onChange={setSearch} />
      </div>
      <Table label="Links" rows={rows} columns={COLUMNS} empty="There is no such link." />
      <p class="caption">{tableNote(result)}</p>
    </TableCard>
  );
}

interface Props {
  job: JobOf<"network">;
  question: string;
}

function Loaded({ job, question, result }: Props & { result: Network }) {
  const { dataset } = useStudy();
  const params = useParams();
  const links = useMemo(() => namedLinks(result), [result]);
  const selected = useMemo(() => links.filter((link) => link.selected), [links]);
  const charts = useMemo(() => (selected.length > 0 ? [networkChart(selected)] : []), [selected]);
  const opened = links.find(
    ({ source, target }) => source === params.get("source") && target === params.get("target"),
  );
  const cells = Object.entries({ ...WORDS, ...NUMBERS });
  const report: Report = {
    title: `${dataset.name}: network`,
    question,
    finding: result.summary,
    charts: () => charts,
    table: {
      title: "Selected links",
      note: tableNote(result),
      rows: selected.map((link) =>
        Object.fromEntries(cells.map(([title, cell]) => [title, cell(link)])),
      ),
    },
    methods: result.methods,
    notices: result.notices,
    importNotices: dataset.notices,
    version: result.version,
    job,
  };
  return (
    <>
      <Finding report={report} detail={question} query={{ fdr: String(result.fdr) }} />
      {charts.map((chart) => (
        <Figure key={chart.title} chart={chart} onMark={openLink} />
      ))}
      <LinkTable result={result} links={links} />
      <MethodsCard text={result.methods} />
      {opened && <LinkDialog spec={job.spec} link={opened} rate={result.fdr} />}
    </>
  );
}

export function NetworkResult({ job, question }: Props) {
  const query = useQuery<Network>({
    path: resultPath(job) + queryText({ fdr: String(useRate(job.spec)) }),
  });
  return (
    <Await query={query} what="the result">
      {(result) => <Loaded job={job} question={question} result={result} />}
    </Await>
  );
}
