// A stored database of every format opens, and all that it holds still works.
import assert from "node:assert/strict";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { smallStudy, sql } from "./fixtures.mjs";
import { account, token } from "./formats/account.mjs";
import { temporaryFolder, withDaemon } from "./harness.mjs";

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
};

async function checkContents(daemon) {
  await daemon.expect(201, "POST", "/session", account);
  const [simulated, imported] = (await daemon.get("/datasets")).items;
  assert.deepEqual([simulated.num_taxa, imported.sharing.users], [5, ["admin"]]);
  const { spec } = await daemon.get(`/datasets/${imported.id}`);
  const { abundance } = smallStudy({ taxa: 4 });
  assert.equal(await daemon.get(`/files/${spec.abundance}/content`), abundance);
  const series = await daemon.expect(200, "POST", `/datasets/${imported.id}/series`, {
    taxa: ["taxon1"],
  });
  assert.equal(series.series[0].raw[0][0], Number(abundance.split("\n")[1].split(",")[1]));

  const jobs = (await daemon.get("/jobs")).items;
  assert.equal(jobs.length, 12);
  for (const job of jobs) {
    // One of them was queued when the database was stored.
    const stored = await daemon.result(job.id);
    const numbers = predictions[job.type];
    if (numbers) assertClose(numbers((await daemon.run(job.spec)).result), numbers(stored));
    if (job.type === "select") {
      const again = await daemon.get(`/jobs/${job.id}/result?fdr=${stored.fdr}`);
      const inclusions = ({ effects }) => effects.map(({ inclusion }) => inclusion);
      assertClose(inclusions(again), inclusions(stored));
    }
  }
}

for (let format = 1; format <= current; format++) {
  test(`format ${format}`, async () => {
    const data = temporaryFolder();
    const stored = readFileSync(new URL(`formats/${format}.db.gz`, import.meta.url));
    writeFileSync(join(data, "taxashift.db"), gunzipSync(stored));
    assert.equal(sql(data, "PRAGMA user_version"), `${format}`);
    await withDaemon({ data, token }, checkContents);
    assert.equal(sql(data, "PRAGMA user_version"), `${current}`);
    assert.equal(sql(data, "PRAGMA integrity_check; PRAGMA foreign_key_check"), "ok");
  });
}
