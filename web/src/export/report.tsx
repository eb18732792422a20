// A result as one HTML file that needs no server, script or network.
import { renderToStaticMarkup } from "preact-render-to-string";
import type { Job, Notice } from "../api/types";
import type { Chart } from "../figures/chart";
import { toSvg } from "../figures/render";
import { dateTime } from "../text/format";
import { isRoutine } from "../text/notices";
import { download, fileStem } from "./files";
import { sentencesOf } from "./sentences";

export interface ReportTable {
  title: string;
  note: string;
  rows: Record<string, string>[];
}

/** What one job found. */
export interface Section {
  heading: string;
  finding: string;
  notices: Notice[];
  charts: Chart[];
  tables: ReportTable[];
  methods?: string;
  job?: Job;
}

export interface Report {
  title: string;
  question: string;
  finding: string;
  /** Made only when the report is asked for, like `sections`. */
  charts: () => Chart[] | Promise<Chart[]>;
  table?: ReportTable;
  /** Results of the first release have none. */
  methods: string | undefined;
  notices: Notice[];
  /** Sets this result among those that go with it. */
  sections?: (own: Section) => Promise<Section[]>;
  importNotices?: Notice[];
  version: string;
  job: Job;
}

const FIGURE_WIDTH = 900;
/** The rest of a longer table is folded away. */
const OPEN_ROWS = 30;

const STYLE = `
body { font: 15px/1.55 system-ui, sans-serif; color: #17262b; max-width: 1000px; margin: 3em auto; padding: 0 1em }
h1 { font-size: 1.7em; margin-bottom: .2em } h2 { font-size: 1.3em; margin-top: 2em } h3 { font-size: 1em; margin: 1.6em 0 .4em }
.finding { font-size: 1.1em } .caveat { background: #fdf5e1; padding: .7em 1em }
figure { margin: 2em 0; break-inside: avoid } img { max-width: 100% }
figcaption, .muted { color: #52636a; font-size: .9em }
table { border-collapse: collapse; width: 100%; font-size: .8em; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .3em .8em .3em 0; border-bottom: 1px solid #dfe5e5; vertical-align: top }
td { white-space: pre } td:first-child, td:only-of-type { white-space: normal; overflow-wrap: anywhere }`;

const distinct = <T,>(items: T[], key: (item: T) => string) => [
  ...new Map(items.map((item) => [key(item), item])).values(),
];

const Rows = ({ rows }: Pick<ReportTable, "rows">) => (
  <table>
    <tr>
      {Object.keys(rows[0] ?? {}).map((name) => (
        <th key={name}>{name}</th>
      ))}
    </tr>
    {rows.map((row, index) => (
      <tr key={index}>
        {Object.entries(row).map(([name, cell]) => (
          <td key={name}>{cell}</td>
        ))}
      </tr>
    ))}
  </table>
);

function ResultTable({
  table: { title, note, rows },
  place,
}: {
  table: ReportTable;
  place: number;
}) {
  return (
    <>
      <h3>
        Table {place}. {title}
      </h3>
      <Rows rows={rows.slice(0, OPEN_ROWS)} />
      {rows.length > OPEN_ROWS && (
        <details>
          <summary>The other {rows.length - OPEN_ROWS}</summary>
          <Rows rows={rows.slice(OPEN_ROWS)} />
        </details>
      )}
      <p class="muted">{note}</p>
    </>
  );
}

function Results({ sections, images }: { sections: Section[]; images: Map<Chart, string> }) {
  const charts = [...images.keys()];
  const tables = sections.flatMap((one) => one.tables).filter(({ rows }) => rows.length > 0);
  return sections.map((section, index) => {
    const [first, ...rest] = sentencesOf(section.finding);
    return (
      <section key={index}>
        <h2>{section.heading}</h2>
        <p class="finding">
          <b>{first}</b>
          {rest.join("")}
        </p>
        {section.notices
          .filter((notice) => !isRoutine(notice))
          .map((notice) => (
            <p key={notice.message} class="caveat">
              {notice.message}
            </p>
          ))}
        {section.charts.map((chart, place) => (
          <figure key={place}>
            <img alt={chart.title} src={images.get(chart)} />
            <figcaption>
              <b>
                Figure {charts.indexOf(chart) + 1}. {chart.title}.
              </b>{" "}
              {chart.caption}
            </figcaption>
          </figure>
        ))}
        {section.tables
          .filter((table) => tables.includes(table))
          .map((table) => (
            <ResultTable key={table.title} table={table} place={tables.indexOf(table) + 1} />
          ))}
      </section>
    );
  });
}

/** The main result's paragraph whole. Each other gives what is not in that one, nor in the first of
 * its own kind. */
function Methods({ report, sections }: { report: Report; sections: Section[] }) {
  const added = (section: Section) => {
    const first = sections.find(({ job }) => job && job.type === section.job?.type);
    const said = `${report.methods} ${first === section ? "" : first?.methods}`;
    return sentencesOf(section.methods ?? "")
      .filter((one) => !said.includes(one.trim()))
      .join("");
  };
  return (
    <>
      <h2>Methods</h2>
      <p>{report.methods ?? "Run this analysis again for a description of its methods."}</p>
      {sections.map((section, index) => {
        const text = added(section);
        return (
          text && (
            <p key={index}>
              <b>{section.heading}, where it differs.</b> {text}
            </p>
          )
        );
      })}
    </>
  );
}

function Settings({ job }: { job: Job }) {
  return (
    <details>
      <summary>
        Job {job.id} ({job.type}), run by {job.author} on {dateTime(job.created)}
      </summary>
      <pre>{JSON.stringify(job.spec, null, 2)}</pre>
    </details>
  );
}

function Page(props: { report: Report; sections: Section[]; images: Map<Chart, string> }) {
  const { report, sections, images } = props;
  const { job } = report;
  const routine = sections.flatMap(({ notices }) => notices.filter(isRoutine));
  const notices = distinct([...routine, ...(report.importNotices ?? [])], ({ message }) => message);
  const jobs = distinct([job, ...sections.flatMap((one) => one.job ?? [])], ({ id }) => id);
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <title>{report.title}</title>
        <style dangerouslySetInnerHTML={{ __html: STYLE }} />
      </head>
      <body>
        <h1>{report.title}</h1>
        <p class="muted">
          taxashift {report.version}, run by {job.author} on {dateTime(job.created)}
        </p>
        <p>{report.question}</p>
        <Results sections={sections} images={images} />
        <Methods report={report} sections={sections} />
        <h2>Notices</h2>
        {notices.length === 0 && <p>None.</p>}
        <ul>
          {notices.map((notice, index) => (
            <li key={index}>{(notice.file ? `${notice.file}: ` : "") + notice.message}</li>
          ))}
        </ul>
        <h2>To repeat it</h2>
        {jobs.map((one) => (
          <Settings key={one.id} job={one} />
        ))}
      </body>
    </html>
  );
}

export async function downloadReport(report: Report) {
  const { finding, notices, table } = report;
  const charts = await report.charts();
  const own = { heading: "Result", finding, notices, charts, tables: table ? [table] : [] };
  const sections = (await report.sections?.(own)) ?? [own];
  const images = new Map<Chart, string>();
  for (const chart of sections.flatMap((one) => one.charts)) {
    images.set(chart, `data:image/svg+xml,${encodeURIComponent(await toSvg(chart, FIGURE_WIDTH))}`);
  }
  const page = renderToStaticMarkup(<Page report={report} sections={sections} images={images} />);
  download(
    `${fileStem(report.title)}.html`,
    new Blob([`<!doctype html>${page}`], { type: "text/html" }),
  );
}
