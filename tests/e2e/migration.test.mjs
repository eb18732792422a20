// A stored database of every format opens, and all that it holds still works.
import assert from "node:assert/strict";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import {
  endlessSelect,
  importStudy,
  openSocket,
  quickSelect,
  requestHead,
  smallStudy,
  sql,
} from "./fixtures.mjs";
import { account, token } from "./formats/account.mjs";
import { temporaryFolder, until, withDaemon } from "./harness.mjs";

const migrations = readdirSync(new URL("../../migrations", import.meta.url));
const current = migrations.filter((name) => name.endsWith(".sql")).length;

/** The last bits depend on the processor. */
function assertClose(actual, expected) {
  assert.ok(expected.length > 0);
  assert.equal(actual.length, expected.length);
  expected.forEach((value, i) => assert.ok(Math.abs(actual[i] - value) < 1e-5, `value ${i}`));
}

const predictions = {
  forecast: ({ series }) => series.flatMap(({ mean, lower }) => [mean, lower].flat(2)),
  counterfactual: ({ trajectories }) => trajectories.map(({ mean }) => mean),
  select: ({ effects }) => effects.flatMap(({ effect, inclusion }) => [effect, inclusion]),
};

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

async function checkRevisions(daemon, job, served, outdated) {
  const path = `/jobs/${job.id}/result`;
  const fresh = await daemon.run(job.spec);
  for (const query of ["fdr=0.1", "mirrors=true"]) {
    const revised = await daemon.get(`${path}?${query}`);
    const expected = await daemon.get(`/jobs/${fresh.id}/result?${query}`);
    assertClose(predictions.select(revised), predictions.select(expected));
    assert.deepEqual(codes(revised), [...(outdated ? ["refitted"] : []), ...codes(expected)]);
  }
  assert.deepEqual(await daemon.get(path), served);
  const table = await daemon.get(`${path}?format=tsv`);
  const [header, ...rows] = table
    .trim()
    .split("\n")
    .map((line) => line.split("\t"));
  assertClose(
    rows.map((row) => Number(row[header.indexOf("effect")])),
    served.effects.map(({ effect }) => effect),
  );
}

async function checkJob(daemon, job, stored, format) {
  const served = await daemon.result(job.id);
  const outdated =
    format === 1 && stored !== undefined && ["select", "counterfactual"].includes(job.type);
  assert.equal(codes(served).includes("run_again"), outdated, job.type);
  if (stored)
    assert.deepEqual({ ...served, notices: served.notices.slice(outdated ? 1 : 0) }, stored);
  if (job.type === "select") await checkRevisions(daemon, job, served, outdated);
  const numbers = predictions[job.type];
  if (!numbers) return;
  const again = (await daemon.run(job.spec)).result;
  assert.ok(!codes(again).includes("run_again"));
  // Format 1 had another model of effects, so only the shape of its answers holds.
  if (format === 1 && stored) assert.equal(numbers(again).length, numbers(stored).length);
  else assertClose(numbers(again), numbers(served));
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

for (let format = 1; format <= current; format++) {
  test(`format ${format}`, async () => {
    const data = temporaryFolder();
    const stored = readFileSync(new URL(`formats/${format}.db.gz`, import.meta.url));
    writeFileSync(join(data, "taxashift.db"), gunzipSync(stored));
    assert.equal(sql(data, "PRAGMA user_version"), `${format}`);
    const results = storedResults(data);
    await withDaemon({ data, token }, (daemon) => checkContents(daemon, results, format));
    assert.equal(sql(data, "PRAGMA user_version"), `${current}`);
    assert.equal(sql(data, "PRAGMA integrity_check; PRAGMA foreign_key_check"), "ok");
    const inUse = "SELECT content FROM files UNION SELECT study FROM datasets";
    assert.equal(sql(data, `SELECT count(*) FROM blobs WHERE id NOT IN (${inUse})`), "0");
  });
}

test("a refit holds up no other request, and stops when its client leaves", async () => {
  const { data, id, spec } = await withDaemon({}, async (daemon) => {
    const dataset = (await importStudy(daemon)).id;
    const done = await daemon.run(quickSelect(dataset));
    return { data: daemon.data, id: done.id, spec: JSON.stringify(endlessSelect(dataset)) };
  });
  sql(data, `UPDATE jobs SET outdated = 1, spec = '${spec}'`);
  await withDaemon({ data }, async (daemon) => {
    const runs = (count) =>
      until(async () => (await daemon.metrics()).taxashift_running_jobs === count);
    const { socket } = await openSocket(daemon);
    socket.write(requestHead(daemon, "GET", `/jobs/${id}/result?fdr=0.1`));
    await runs(1);
    assert.equal(codes(await daemon.result(id))[0], "run_again");
    assert.equal((await daemon.get("/jobs")).items.length, 1);
    socket.destroy();
    await runs(0);
  });
});
