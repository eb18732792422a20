// The examples select the same taxa as `taxashift run`, and the man page has every option.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { program, temporaryFolder, withDaemon } from "../e2e/harness.mjs";

const source = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));
const print = (args, input) => execFileSync(program, args, { input, encoding: "utf8" });
const run = (spec, ...options) =>
  JSON.parse(print(["run", "-q", "-", ...options], JSON.stringify(spec)));

const study = temporaryFolder();
const tables = ["counts.csv", "samples.csv"].map((name) => path.join(study, name));
const { intervention } = run({ type: "simulate", taxa: 20 }, "--save-study", study);

// The examples want the treatment as a column, and a saved simulation has it as a schedule.
function readRows(file) {
  const [head, ...rows] = fs
    .readFileSync(file, "utf8")
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  return rows.map((row) => Object.fromEntries(head.map((name, column) => [name, row[column]])));
}
const courses = readRows(path.join(study, "schedule.csv"));
const samples = readRows(tables[1]).map(({ sample, subject, time }) => {
  const covers = (course) =>
    course.subject === subject && +course.start < +time && +time <= +course.end;
  return `${sample},${subject},${time},${Number(courses.some(covers))}\n`;
});
fs.writeFileSync(tables[1], `sample,subject,time,${intervention}\n${samples.join("")}`);

const dataset = { abundance: tables[0], samples: tables[1], interventions: [intervention] };
const expected = run({ type: "select", dataset, treated: { [intervention]: 1 } })
  .taxa.filter((row) => row.selected)
  .map((row) => `${row.taxon}\t${row.direction}\n`)
  .join("");

function checkExample(command, ...args) {
  return withDaemon({}, async (daemon) => {
    const env = { ...process.env, TAXASHIFT_URL: daemon.url, TAXASHIFT_TOKEN: daemon.token };
    const call = (column) => promisify(execFile)(command, [...args, ...tables, column], { env });
    assert.notEqual(expected, "");
    assert.equal((await call(intervention)).stdout, expected);
    await assert.rejects(call("absent"), ({ stderr }) => /no column absent/.test(stderr));
  });
}

test("the Python example", () => checkExample("python3", source("examples/select_taxa.py")));

test("the R example", { skip: !process.env.TAXASHIFT_TEST_R && "tests/deploy/check runs it" }, () =>
  checkExample("Rscript", source("tests/deploy/phyloseq.R"), source("examples/select_taxa.R")),
);

test("the man page", () => {
  const page = execFileSync(source("deploy/man-page"), [program], { encoding: "utf8" });
  const commands = [...print(["--help"]).matchAll(/^ {2}([a-z]+) {2}/gm)].map((match) => match[1]);
  assert.ok(commands.includes("serve"));
  for (const command of commands) {
    const words = print([command, "--help"]).match(/--(?!help)[a-z-]+|TAXASHIFT_\w+/g) ?? [];
    for (const word of [`.SS taxashift ${command}`, ...words]) {
      assert.ok(page.includes(word.replaceAll("-", "\\-")), word);
    }
  }
});
