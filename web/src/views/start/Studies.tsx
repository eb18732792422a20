import { useState } from "preact/hooks";
import { useAction, useAllPages, useReloadOnReturn } from "../../api/hooks";
import { finishJob, submitJob } from "../../api/jobs";
import type { Api } from "../../api/types";
import { href, navigate, useTitle } from "../../app/router";
import { useMe } from "../../app/session";
import { dateTime, MISSING, number } from "../../text/format";
import { Await, Problem } from "../../ui/feedback";
import { TextField } from "../../ui/fields";
import { Icon } from "../../ui/Icon";
import { type Column, Table } from "../../ui/Table";
import { sharingInWords } from "../study/Sharing";

type Item = Api["DatasetListItem"];

const SEARCH_FROM = 10;

const STEPS = {
  "Drop your files":
    "Counts and a sheet of samples as your pipeline wrote them, or a phyloseq object.",
  "Find the taxa": "See which ones moved, from when and for how long, at a known error rate.",
  "Take it away": "Figures as SVG or PNG, tables, and a report with a methods paragraph.",
};

/** Simulates a study, and opens its analysis. */
async function tryExample() {
  const job = await submitJob({ type: "simulate", preset: "uneven", name: "Simulated example" });
  const { dataset } = await finishJob(job.id);
  const analysis = await submitJob({ type: "select", dataset: dataset ?? "" });
  navigate(href(["jobs", analysis.id]));
}

function StudyTable({ studies }: { studies: Item[] }) {
  const me = useMe();
  const [search, setSearch] = useState("");
  const size = (title: string, key: (study: Item) => number): Column<Item> => ({
    title,
    key,
    numeric: true,
    cell: (study) => number(key(study)),
  });
  const columns: Column<Item>[] = [
    {
      title: "Study",
      key: ({ name }) => name,
      cell: ({ id, name }) => <a href={href(["studies", id])}>{name}</a>,
    },
    { title: "Interventions", cell: ({ interventions }) => interventions.join(", ") || MISSING },
    size("Taxa", (study) => study.num_taxa),
    size("Samples", (study) => study.num_samples),
    size("Subjects", (study) => study.num_subjects),
    {
      title: "Access",
      cell: ({ owner, sharing }) =>
        owner === me.name ? sharingInWords(sharing) : `Shared by ${owner}`,
    },
    { title: "Added", key: ({ created }) => created, cell: ({ created }) => dateTime(created) },
  ];
  return (
    <div class="card stack">
      {studies.length > SEARCH_FROM && (
        <TextField label="Search" type="search" value={search} onChange={setSearch} />
      )}
      <Table
        label="Studies"
        columns={columns}
        rows={studies.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()))}
        empty="No study has that name."
      />
    </div>
  );
}

export function Studies() {
  useTitle("Studies");
  const me = useMe();
  const studies = useAllPages<Item>("/datasets");
  useReloadOnReturn(studies);
  const example = useAction();
  const actions = !me.read_only && (
    <div class="row">
      <a class="button primary" href="#/import">
        <Icon name="upload" /> Import a study
      </a>
      <button
        type="button"
        class="button"
        disabled={example.busy}
        onClick={() => example.run(tryExample)}
      >
        {example.busy && <span class="spinner" />} Try an example
      </button>
    </div>
  );
  const welcome = (
    <div class="card welcome stack">
      <h1>Which taxa did your intervention move, and when?</h1>
      <ol>
        {Object.entries(STEPS).map(([title, text]) => (
          <li key={title}>
            <h2>{title}</h2>
            <p class="muted">{text}</p>
          </li>
        ))}
      </ol>
      {actions || <p>No study is shared with {me.name} yet.</p>}
    </div>
  );
  const list = (items: Item[]) => (
    <>
      <div class="row spread">
        <h1>Studies</h1>
        {actions}
      </div>
      <StudyTable studies={items} />
    </>
  );
  return (
    <div class="page stack">
      <Problem error={example.error} />
      <Await query={studies} what="your studies">
        {(items) => (items.length === 0 ? welcome : list(items))}
      </Await>
    </div>
  );
}
