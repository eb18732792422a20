// A result as one HTML file that needs no server, script or network.
import { renderToStaticMarkup } from "preact-render-to-string";
import { flattened } from "../api/specs";
import type { Job, Notice } from "../api/types";
import type { Chart } from "../figures/chart";
import { toSvg } from "../figures/render";
import { dateTime } from "../text/format";
import { isRoutine, noticeText } from "../text/notices";
import { download, fileStem } from "./files";

export interface Report {
  title: string;
  question: string;
  finding: string;
  /** Made only when the report is asked for. */
  charts: () => Chart[] | Promise<Chart[]>;
  table?: { title: string; note: string; rows: Record<string, string>[] };
  /** Results of the first release have none. */
  methods: string | undefined;
  notices: Notice[];
  /** A result that goes before this one, such as the community's before the taxa's. */
  preface?: Pick<Report, "finding" | "charts" | "table" | "methods" | "notices">;
  importNotices?: Notice[];
  version: string;
  job: Job;
}

const FIGURE_WIDTH = 900;

const STYLE = `
body { font: 15px/1.55 system-ui, sans-serif; color: #17262b; max-width: 1000px; margin: 3em auto; padding: 0 1em }
h1 { font-size: 1.7em; margin-bottom: .2em } h2 { font-size: 1.15em; margin-top: 2em }
.finding { font-size: 1.2em; font-weight: 600 } .caveat { background: #fdf5e1; padding: .7em 1em }
figure { margin: 2em 0; break-inside: avoid } img { max-width: 100% }
figcaption, .muted { color: #52636a; font-size: .9em }
table { border-collapse: collapse; width: 100%; font-size: .8em; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .3em .8em .3em 0; border-bottom: 1px solid #dfe5e5; vertical-align: top }
td { white-space: pre } td:first-child, td:only-of-type { white-space: normal; overflow-wrap: anywhere }`;

/** The sentences of a paragraph that the one before it has not said. */
const beyond = (first = "", second = "") =>
  second
    .split(/(?<=\.) (?=[A-Z])/)
    .filter((sentence) => !first.includes(sentence))
    .join(" ");

function ResultTable({ title, note, rows }: NonNullable<Report["table"]>) {
  return (
    <>
      <h2>{title}</h2>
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
      <p class="muted">{note}</p>
    </>
  );
}

function Page({ report, charts, images }: { report: Report; charts: Chart[]; images: string[] }) {
  const { job, table, preface } = report;
  const all = new Map(
    [...report.notices, ...(preface?.notices ?? [])].map((one) => [one.message, one]),
  );
  const own = [...all.values()];
  const notices = [...own.filter(isRoutine), ...(report.importNotices ?? [])];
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
          taxashift {report.version}, job {job.id}, run by {job.author} on {dateTime(job.created)}
        </p>
        <p>{report.question}</p>
        {preface && <p class="finding">{preface.finding}</p>}
        <p class="finding">{report.finding}</p>
        {own
          .filter((notice) => !isRoutine(notice))
          .map((notice) => (
            <p key={notice.message} class="caveat">
              {noticeText(notice)}
            </p>
          ))}
        {charts.map(({ title, caption }, index) => (
          <figure key={index}>
            <img alt={title} src={images[index]} />
            <figcaption>
              <b>
                Figure {index + 1}. {title}.
              </b>{" "}
              {caption}
            </figcaption>
          </figure>
        ))}
        <h2>Methods</h2>
        <p>{report.methods ?? "Run this analysis again for a description of its methods."}</p>
        {preface && <p>{beyond(report.methods, preface.methods)}</p>}
        {preface?.table && <ResultTable {...preface.table} />}
        {table && table.rows.length > 0 && <ResultTable {...table} />}
        <h2>Notices</h2>
        {notices.length === 0 && <p>None.</p>}
        <ul>
          {notices.map((notice, index) => (
            <li key={index}>{(notice.file ? `${notice.file}: ` : "") + noticeText(notice)}</li>
          ))}
        </ul>
        <h2>Settings</h2>
        <table>
          {[...flattened(job.spec)].map(([name, value]) => (
            <tr key={name}>
              <th>{name}</th>
              <td>{JSON.stringify(value)}</td>
            </tr>
          ))}
        </table>
      </body>
    </html>
  );
}

export async function downloadReport(report: Report) {
  const charts = [...((await report.preface?.charts()) ?? []), ...(await report.charts())];
  const drawings = await Promise.all(charts.map((chart) => toSvg(chart, FIGURE_WIDTH)));
  const images = drawings.map((svg) => `data:image/svg+xml,${encodeURIComponent(svg)}`);
  const html = `<!doctype html>${renderToStaticMarkup(<Page report={report} charts={charts} images={images} />)}`;
  download(`${fileStem(report.title)}.html`, new Blob([html], { type: "text/html" }));
}
