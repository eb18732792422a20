// Kills the daemon at random moments during uploads, imports, jobs and deletions.
// TAXASHIFT_KILLS sets how often.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { quickSelect, randomStream, sql, uploadStudy } from "./fixtures.mjs";
import { startDaemon, until } from "./harness.mjs";

const kills = Number(process.env.TAXASHIFT_KILLS ?? 20);
const random = randomStream(2);
const digest = (text) => createHash("sha256").update(text).digest("hex");

/** Repeats a step until the connection breaks. A wrong reply still fails the test. */
async function untilKilled(step) {
  try {
    for (;;) await step();
  } catch (error) {
    if (error instanceof assert.AssertionError) throw error;
  }
}

async function allItems(daemon, path, after = "~") {
  const { items, next } = await daemon.get(`${path}?limit=200&after=${after}`);
  return next ? [...items, ...(await allItems(daemon, path, next))] : items;
}

test(`what was acknowledged survives ${kills} kills`, async (t) => {
  let daemon = await startDaemon();
  t.after(() => daemon.child.kill("SIGKILL"));
  const request = await uploadStudy(daemon, { taxa: 60 });
  const study = await daemon.expect(201, "POST", "/datasets", request);
  const specs = [1, 2, 3].map((seed) => quickSelect(study.id, { seed, splits: 25 * seed ** 2 }));
  const usual = [];
  for (const spec of specs) usual.push((await daemon.run(spec)).result);

  const files = new Map();
  const datasets = [];
  const jobs = [];
  const deleted = [];
  const steps = [
    async () => {
      const content = `${random()} `.repeat(1 + Math.floor(random() ** 4 * 200_000));
      files.set(await daemon.upload("random.txt", content), digest(content));
    },
    async () => {
      const id = await daemon.upload("doomed.txt", "doomed ".repeat(100_000));
      await daemon.expect(204, "DELETE", `/files/${id}`);
      deleted.push(id);
    },
    async () => {
      datasets.push((await daemon.expect(201, "POST", "/datasets", request)).id);
      const job = await daemon.expect(202, "POST", "/datasets", request, {
        Prefer: "respond-async",
      });
      jobs.push(job.id);
      await daemon.finish(job.id);
    },
    async () => {
      const { id } = await daemon.submit(specs[Math.floor(random() * specs.length)]);
      jobs.push(id);
      await daemon.finish(id);
    },
  ];
  let interrupted = 0;
  for (let kill = 1; kill <= kills; kill++) {
    // The moment is counted in acknowledgements first, so that a slow machine gets as far.
    const acknowledged = () => files.size + datasets.length + jobs.length + deleted.length;
    const due = acknowledged() + Math.floor(random() * 12);
    const killing = until(() => acknowledged() >= due)
      .then(() => sleep(random() * 50))
      .then(() => daemon.kill());
    await Promise.all([...steps.map(untilKilled), killing]);
    daemon = await startDaemon({ data: daemon.data });
    const unfinished = (await daemon.get("/jobs")).items.filter((job) => !job.finished);
    interrupted += unfinished.length;
    // Four deaths under one job rightly fail it, so all get to finish after every third.
    if (kill % 3 === 0) await Promise.all(unfinished.map(({ id }) => daemon.finish(id)));
  }
  assert.ok(files.size > 0 && datasets.length > 0 && interrupted > 0, "the kills met real work");

  for (const [id, expected] of files) {
    assert.equal(digest(await daemon.get(`/files/${id}/content`)), expected);
  }
  for (const id of deleted) await daemon.expect(404, "GET", `/files/${id}`);
  // What was stored but never acknowledged must be whole too.
  const storedJobs = await allItems(daemon, "/jobs");
  for (const { id, type, spec } of storedJobs) {
    const result = await daemon.result(id);
    if (type === "select") assert.deepEqual(result, usual[spec.seed - 1]);
    else datasets.push(result.dataset);
  }
  const storedDatasets = await allItems(daemon, "/datasets");
  const series = (id) => daemon.expect(200, "POST", `/datasets/${id}/series`, { taxa: ["taxon1"] });
  const usualSeries = await series(study.id);
  for (const { id } of storedDatasets) assert.deepEqual(await series(id), usualSeries);
  const stored = new Set([...storedJobs, ...storedDatasets].map(({ id }) => id));
  assert.ok([...jobs, ...datasets].every((id) => stored.has(id)));
  // A kill can leave one import unacknowledged. An import job that ran twice would leave more.
  assert.ok(storedDatasets.length <= 1 + datasets.length + kills);
  // A stop may cut the sweeping short, and a deletion waits for it.
  await daemon.expect(204, "DELETE", `/files/${await daemon.upload("last", "x")}`);
  await daemon.stop();

  assert.equal(sql(daemon.data, "PRAGMA integrity_check"), "ok");
  assert.equal(sql(daemon.data, "PRAGMA foreign_key_check"), "");
  assert.equal(sql(daemon.data, "SELECT count(*) FROM blobs WHERE state <> 'kept'"), "0");
  console.log(
    `${kills} kills: ${files.size} uploads, ${storedDatasets.length} datasets and`,
    `${storedJobs.length} jobs are whole; ${interrupted} jobs were unfinished at a restart`,
  );
});
