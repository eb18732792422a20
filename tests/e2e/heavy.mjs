// Large and oddly shaped input, and every kind of work that can be asked of it.
import { gzipSync } from "node:zlib";
import { randomStream } from "./fixtures.mjs";

export const range = (count, item) => Array.from({ length: count }, (_, i) => item(i));

/** A study in which the share `zeros` of the counts is zero. Every other subject gets `drug` in the second half. */
export function denseStudy({ subjects, visits, taxa, zeros = 0, batches = 0 }) {
  const random = randomStream(2);
  const pool = range(taxa + 1009, () => (random() < zeros ? 0 : 1 + Math.floor(99 * random())));
  const samples = range(subjects * visits, (i) => {
    const [subject, visit] = [Math.floor(i / visits), i % visits];
    const drug = Number(subject % 2 === 1 && visit >= visits / 2);
    return [
      `s${i}`,
      `host${subject}`,
      visit,
      drug,
      ...(batches ? [`plate${Math.floor(batches * random())}`] : []),
    ];
  });
  const starts = samples.map(() => Math.floor(1009 * random()));
  return {
    ids: samples.map(([id]) => id),
    taxa: range(taxa, (j) => `t${j}`),
    counts: (i) => pool.slice(starts[i], starts[i] + taxa),
    samples: [`sample,subject,time,drug${batches ? ",batch" : ""}`, ...samples].join("\n"),
  };
}

function littleEndian(...fields) {
  return Buffer.concat(
    fields.map(([bytes, value]) => {
      const buffer = Buffer.alloc(bytes);
      buffer.writeUIntLE(value, 0, bytes);
      return buffer;
    }),
  );
}

const gzip = (content) => gzipSync(content, { level: 1 });

/** From pairs of a path and a text. A gzip holds both the deflated text and its checksum. */
function zip(members) {
  const [contents, directory] = [[], []];
  let offset = 0;
  for (const [path, text] of members) {
    const [name, packed] = [Buffer.from(path), gzip(text)];
    const deflated = packed.subarray(10, -8);
    // prettier-ignore
    const facts = littleEndian([2, 20], [2, 0], [2, 8], [4, 0], [4, packed.readUInt32LE(packed.length - 8)],
      [4, deflated.length], [4, Buffer.byteLength(text)], [2, name.length], [2, 0]);
    contents.push(Buffer.concat([Buffer.from("PK\x03\x04"), facts, name, deflated]));
    directory.push(Buffer.from("PK\x01\x02\x14\0"), facts, Buffer.alloc(10));
    directory.push(littleEndian([4, offset]), name);
    offset += contents.at(-1).length;
  }
  const [list, count] = [Buffer.concat(directory), [2, members.length]];
  const end = littleEndian([4, 0], count, count, [4, list.length], [4, offset], [2, 0]);
  return Buffer.concat([...contents, list, Buffer.from("PK\x05\x06"), end]);
}

/** As R's saveRDS writes a phyloseq object that has only its counts, with the taxa in rows. */
function phyloseq({ ids, taxa, counts }) {
  const [PAIR, LOGICAL, INTEGER, TEXTS, LIST, S4, WITH_ATTRIBUTES] = [
    1026, 10, 13, 16, 19, 25, 512,
  ];
  const words = (values) => Buffer.from(Int32Array.from(values).buffer).swap32();
  const text = (value) => [words([9, value.length]), Buffer.from(value)];
  const texts = (values) => [words([TEXTS, values.length]), values.map(text)];
  const attributes = (fields) => [
    Object.entries(fields).map(([name, value]) => [words([PAIR, 1]), text(name), value]),
    words([254]),
  ];
  const table = [
    words([INTEGER + WITH_ATTRIBUTES, ids.length * taxa.length]),
    ids.map((_, i) => words(counts(i))),
    attributes({
      dim: words([INTEGER, 2, taxa.length, ids.length]),
      dimnames: [words([LIST, 2]), texts(taxa), texts(ids)],
      taxa_are_rows: words([LOGICAL, 1, 1]),
    }),
  ];
  const head = [Buffer.from("X\n"), words([2, 0, 0, S4 + WITH_ATTRIBUTES])];
  return Buffer.concat([head, attributes({ otu_table: table })].flat(Infinity));
}

function workbook({ ids, taxa, counts }) {
  const text = (value) => `<c t="inlineStr"><is><t>${value}</t></is></c>`;
  const number = (value) => `<c><v>${value}</v></c>`;
  const rows = [
    ["sample", ...taxa].map(text).join(""),
    ...ids.map((id, i) => text(id) + counts(i).map(number).join("")),
  ];
  const cells = rows.map((row) => `<row>${row}</row>`).join("");
  const link = '<Relationship Id="a" Target="worksheets/sheet1.xml"/>';
  return zip([
    ["xl/workbook.xml", '<workbook><sheets><sheet name="counts" r:id="a"/></sheets></workbook>'],
    ["xl/_rels/workbook.xml.rels", `<Relationships>${link}</Relationships>`],
    ["xl/worksheets/sheet1.xml", `<worksheet><sheetData>${cells}</sheetData></worksheet>`],
  ]);
}

const entries = ({ taxa, counts }, i, line) =>
  counts(i)
    .map((count, j) => line(taxa[j], count))
    .join("\n");

/** A study's counts as a compressed file, by format. */
export const formats = {
  wide: ({ ids, taxa, counts }) =>
    gzip([`sample,${taxa}`, ...ids.map((id, i) => `${id},${counts(i)}`)].join("\n")),
  long(study) {
    const rows = study.ids.map((id, i) => entries(study, i, (...pair) => `${id},${pair}`));
    return gzip(["sample,taxon,count", ...rows].join("\n"));
  },
  profiles: (study) =>
    zip(
      study.ids.map((id, i) => [
        `${id}.csv`,
        `taxon,count\n${entries(study, i, (...pair) => pair)}`,
      ]),
    ),
  biom({ ids, taxa, counts }) {
    const named = (names) => JSON.stringify(names.map((id) => ({ id })));
    const data = ids.map((_, i) => counts(i).map((count, j) => `[${j},${i},${count}]`) + "");
    return gzip(
      `{"matrix_type":"sparse","shape":[${taxa.length},${ids.length}],"rows":${named(taxa)},` +
        `"columns":${named(ids)},"data":[${data}]}`,
    );
  },
  phyloseq: (study) => gzip(phyloseq(study)),
  workbook,
};

/** Uploads a dense study, and gives the request that imports it. */
export async function uploadDense(user, shape, format = "wide") {
  const study = denseStudy(shape);
  return {
    abundance: await user.upload("counts", formats[format](study)),
    samples: await user.upload("samples.csv", study.samples),
    interventions: ["drug"],
  };
}

/** Uploads a schedule of `count` short courses of `dose`, for everyone, between the times 0 and 3. */
export function uploadCourses(user, count) {
  const courses = range(count, (i) => `dose,${(3 * i) / count},${(3 * i + 1) / count}`);
  return user.upload("schedule.csv", ["name,start,end", ...courses].join("\n"));
}

/** A spec of every job that takes a study. Links need the dataset `amounts`, on an absolute scale. */
export function analyses({ dataset, amounts, prepare = {} }) {
  const on = { dataset, prepare };
  const question = { ...on, treated: { drug: 1 } };
  const scenarios = [{ name: "off" }, { name: "on", interventions: { drug: 1 } }];
  return {
    select: { type: "select", ...question },
    presence: { type: "select", ...question, outcome: "presence" },
    community: { type: "community", ...question },
    compare: { type: "compare", ...on },
    host: { type: "host", ...question },
    sensitivity: { type: "sensitivity", ...question },
    fit: { type: "fit", ...on },
    forecast: { type: "forecast", fit: on, horizon: 2 },
    counterfactual: { type: "counterfactual", fit: on, scenarios, horizon: 2 },
    evaluate: { type: "evaluate", ...on },
    network: { type: "network", dataset: amounts, prepare },
    power: { type: "power", pilot: dataset, subjects: [8], repeats: 2 },
  };
}
