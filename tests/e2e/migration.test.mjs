// A stored database of every format opens, and all that it holds still works.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { smallStudy, sql } from "./fixtures.mjs";
import { account, token } from "./formats/account.mjs";
import { runProgram, temporaryFolder, withDaemon } from "./harness.mjs";

const migrations = readdirSync(new URL("../../migrations", import.meta.url));
const current = migrations.filter((name) => name.endsWith(".sql")).length;

/** The last bits depend on the processor. */
function assertClose(actual, expected) {
  assert.ok(expected.length > 0);
  assert.equal(actual.length, expected.length);
  expected.forEach((value, i) => assert.ok(Math.abs(actual[i] - value) < 1e-5, `value ${i}`));
}

const forecasts = ({ series }) => series.flatMap(({ mean, lower }) => [mean, lower].flat(2));

const codes = ({ notices }) => notices.map(({ code }) => code);

/** The result of each job that had one, read without the program. */
function storedResults(data) {
  const chunks = sql(
    data,
    "SELECT j.id, hex(data) FROM jobs j JOIN chunks ON blob = result ORDER BY j.id, start",
  );
  const texts = {};
  for (const line of chunks.split("\n")) {
    const [id, hex] = line.split("|");
    texts[id] = (texts[id] ?? "") + hex;
  }
  return new Map(
    Object.entries(texts).map(([id, hex]) => [id, JSON.parse(Buffer.from(hex, "hex"))]),
  );
}

const tableOf = async (daemon, id) =>
  (await daemon.get(`/jobs/${id}/result?format=tsv`))
    .trim()
    .split("\n")
    .map((line) => line.split("\t"));

async function checkSelection(daemon, id, served, format) {
  const path = `/jobs/${id}/result`;
  const effects = (result) => result.effects.map(({ effect }) => effect);
  for (const query of ["fdr=0.05", "confidence=0.5", "mirrors=true"]) {
    const revised = await daemon.expect(format === 1 ? 409 : 200, "GET", `${path}?${query}`);
    if (format === 1) {
      assert.match(revised.detail, /Run the analysis again/);
      continue;
    }
    const [field, value] = query.split("=");
    assert.ok(revised[field] === Number(value) || revised.effects[0][field].length > 0, query);
    assertClose(effects(revised), effects(served));
    assert.deepEqual(codes(revised), codes(served));
  }
  const [header, ...rows] = await tableOf(daemon, id);
  assertClose(
    rows.map((row) => Number(row[header.indexOf("effect")])),
    effects(served),
  );
}

async function checkJob(daemon, job, stored, format) {
  const served = await daemon.result(job.id);
  const wrong =
    format < 3 && stored !== undefined && ["select", "counterfactual"].includes(job.type);
  assert.equal(codes(served).includes("run_again"), wrong, job.type);
  const [header, ...rows] = await tableOf(daemon, job.id);
  assert.equal(header.at(-1) === "warning", wrong, job.type);
  for (const row of rows) assert.equal(row.at(-1).startsWith("run_again"), wrong);
  if (stored) assert.deepEqual({ ...served, notices: served.notices.slice(wrong ? 1 : 0) }, stored);
  if (job.type === "select")
    await checkSelection(daemon, job.id, served, stored ? format : current);
  if (!["select", "counterfactual", "forecast"].includes(job.type)) return;
  const again = (await daemon.run(job.spec)).result;
  assert.ok(!codes(again).includes("run_again"));
  if (job.type !== "forecast") return;
  // A model of format 1 is fitted again, so only the shape of its answers holds.
  if (format === 1) assert.equal(forecasts(again).length, forecasts(served).length);
  else assertClose(forecasts(again), forecasts(served));
}

async function checkContents(daemon, results, format) {
  await daemon.expect(201, "POST", "/session", account);
  const [simulated, imported] = (await daemon.get("/datasets")).items;
  assert.deepEqual([simulated.num_taxa, imported.sharing.users], [5, ["admin"]]);
  const { spec, files } = await daemon.get(`/datasets/${imported.id}`);
  assert.deepEqual(
    files.map(({ name }) => name),
    ["counts.csv", "samples.csv"],
  );
  const { abundance } = smallStudy({ taxa: 4 });
  assert.equal(await daemon.get(`/files/${spec.abundance}/content`), abundance);
  const series = await daemon.expect(200, "POST", `/datasets/${imported.id}/series`, {
    taxa: ["taxon1"],
  });
  assert.equal(series.series[0].raw[0][0], Number(abundance.split("\n")[1].split(",")[1]));

  const jobs = (await daemon.get("/jobs")).items;
  // One of them was queued when the database was stored.
  assert.deepEqual([jobs.length, results.size], [12, 11]);
  for (const job of jobs) {
    assert.equal(job.author, account.name);
    await checkJob(daemon, job, results.get(job.id), format);
  }
  const revised = await daemon.expect(201, "POST", "/datasets", { revises: imported.id });
  assert.deepEqual([revised.total, revised.sharing], [imported.total, imported.sharing]);
  await daemon.expect(204, "DELETE", `/datasets/${simulated.id}`);
}

function folderOf(format) {
  const data = temporaryFolder();
  const stored = readFileSync(new URL(`formats/${format}.db.gz`, import.meta.url));
  writeFileSync(join(data, "taxashift.db"), gunzipSync(stored));
  return data;
}

for (let format = 1; format <= current; format++) {
  test(`format ${format}`, async () => {
    const data = folderOf(format);
    assert.equal(sql(data, "PRAGMA user_version"), `${format}`);
    const results = storedResults(data);
    await withDaemon({ data, token }, (daemon) => checkContents(daemon, results, format));
    assert.equal(sql(data, "PRAGMA user_version"), `${current}`);
    assert.equal(sql(data, "PRAGMA integrity_check; PRAGMA foreign_key_check"), "ok");
    const inUse = "SELECT content FROM files UNION SELECT study FROM datasets";
    assert.equal(sql(data, `SELECT count(*) FROM blobs WHERE id NOT IN (${inUse})`), "0");
  });
}

test("an upgrade begins with a backup, or not at all", async () => {
  const data = folderOf(2);
  const before = sql(data, ".sha3sum --schema");
  const backup = join(data, "before-upgrade-from-format-2.db");
  await withDaemon({ data, token }, () => {});
  const restored = temporaryFolder();
  assert.equal((await runProgram(["restore", "--data", restored, backup])).code, 0);
  assert.equal(sql(restored, ".sha3sum --schema"), before);
  assert.equal(sql(restored, "PRAGMA user_version"), "2");

  const blocked = folderOf(2);
  mkdirSync(join(blocked, "before-upgrade-from-format-2.db"));
  const { code, stderr } = await runProgram(["serve", "--data", blocked, "--port", "0"]);
  assert.deepEqual([code, sql(blocked, "PRAGMA user_version")], [1, "2"]);
  assert.match(stderr, /not upgraded/);
  await withDaemon({ data: blocked, token, args: ["--no-upgrade-backup"] }, () => {});
});

test("a share of format 2 keeps its latest version, and no uploads", async () => {
  const data = folderOf(2);
  const first = sql(data, "SELECT dataset FROM shares");
  sql(
    data,
    `UPDATE datasets SET everyone = 1 WHERE id = '${first}';
     INSERT INTO datasets SELECT id || 'r', owner, name, created, everyone, bytes, study, summary,
       details, family, id FROM datasets WHERE id = '${first}';
     INSERT INTO shares SELECT dataset || 'r', user FROM shares;
     INSERT INTO file_uses SELECT file, dataset || 'r', NULL FROM file_uses;
     UPDATE tokens SET user = (SELECT user FROM shares)`,
  );
  const files = sql(data, "SELECT id FROM files").split("\n");
  await withDaemon({ data, token }, async (colleague) => {
    assert.equal((await colleague.get(`/datasets/${first}r`)).versions.length, 1);
    await colleague.expect(404, "GET", `/datasets/${first}`);
    for (const id of files) await colleague.expect(404, "GET", `/files/${id}/content`);
  });
});

test("the stored results that are known to be wrong are marked, and no others", async () => {
  const data = folderOf(2);
  const [daily, hourly] = sql(data, "SELECT id FROM datasets ORDER BY id").split("\n");
  const cases = [
    ["power", {}, /0\.1\.0.*too few subjects/],
    ["power", { design: "parallel", visits: 8, pilot: null }],
    ["power", { design: "parallel", visits: 8, pilot: daily }],
    ["power", { design: "parallel", visits: 8, pilot: hourly }, /0\.2\.0.*one unit of time apart/],
    ["power", { design: "parallel", times: [0, 24], pilot: hourly }],
    ["community", {}, /0\.2\.0.*too large/],
    ["sensitivity", {}, /0\.2\.0.*too large/],
    ["evaluate", {}],
    ["network", {}, /0\.2\.0.*chances of its links are too high/],
  ];
  // The results are a fit's, since only their jobs are judged.
  const copy = ([type, spec], i) =>
    `INSERT INTO jobs (id, owner, type, status, created, finished, cost_operations, cost_bytes, bytes, result, spec)
     SELECT 'j${i}', owner, '${type}', status, created, finished, 0, 0, 0, result, '${JSON.stringify(spec)}'
     FROM jobs WHERE type = 'fit' LIMIT 1;`;
  sql(
    data,
    `UPDATE datasets SET details = json_set(details, '$.time.max', 24 * (details ->> '$.time.max'))
     WHERE id = '${hourly}'; ${cases.map(copy).join("")}`,
  );
  await withDaemon({ data, token }, async (daemon) => {
    for (const [i, [type, , expected = /^$/]] of cases.entries()) {
      const { notices } = await daemon.get(`/jobs/j${i}/result`);
      assert.match(
        notices.find(({ code }) => code === "run_again")?.message ?? "",
        expected,
        `${type} ${i}`,
      );
    }
  });
});

test("what 0.2.0 stored by running an old selection again is freed", async () => {
  const data = folderOf(2);
  const charged = "SELECT sum(bytes) FROM jobs WHERE type = 'select' AND status = 'succeeded'";
  const before = sql(data, charged);
  sql(
    data,
    `INSERT INTO blobs VALUES (1000, 7, 'kept');
     UPDATE jobs SET outdated = 1, refit_result = 1000, bytes = bytes + 7
     WHERE type = 'select' AND status = 'succeeded';
     DELETE FROM jobs WHERE status = 'queued'`,
  );
  await withDaemon({ data, token }, () => {});
  assert.equal(sql(data, charged), before);
  assert.equal(sql(data, "SELECT count(*) FROM blobs WHERE id = 1000 AND state = 'kept'"), "0");
});
