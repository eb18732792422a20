// The host job through the server and the command line.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { importStudy, smallMeasurements, smallStudy, uploadStudy } from "./fixtures.mjs";
import { runProgram, startDaemon, temporaryFolder } from "./harness.mjs";

const daemon = await startDaemon();
const { id: dataset } = await daemon.expect(201, "POST", "/datasets", {
  ...(await uploadStudy(daemon)),
  measurements: await daemon.upload("host.csv", smallMeasurements()),
});
const { id } = await daemon.submit({ type: "host", dataset });
const result = await daemon.result(id);
const rowsOf = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => line.split("\t"));

test("the design check says whether there is anything to ask", async () => {
  const line = async (study) =>
    (await daemon.expect(200, "POST", `/datasets/${study}/design`)).jobs.find(
      ({ type }) => type === "host",
    );
  assert.match((await line(dataset)).message, /^2 host measurements can be tested/);
  assert.equal((await line((await importStudy(daemon)).id)).supported, false);
});

test("the drug moves one measurement, and a taxon goes with the other", () => {
  assert.deepEqual(
    result.outcomes.map(({ name, direction }) => [name, direction]),
    [
      ["acid", null],
      ["weight", "down"],
    ],
  );
  const [best] = result.associations;
  assert.deepEqual([best.measurement, best.taxon, best.selected], ["acid", "taxon2", true]);
});

test("a query narrows the result to a measurement or a pair, as JSON or as a table", async () => {
  const path = `/jobs/${id}/result?measurement=acid`;
  const pair = await daemon.get(`${path}&taxon=taxon2&confidence=0.99`);
  assert.deepEqual([pair.series.length, pair.points.length], [128, 128]);
  assert.equal(pair.associations[0].q, result.associations[0].q);
  assert.ok(pair.associations[0].lower < result.associations[0].lower);
  const header = async (query) => rowsOf(await daemon.get(`${path}&format=tsv${query}`))[0].join();
  assert.equal(await header(""), "subject,arm,time,since_start,value");
  assert.equal(await header("&taxon=taxon2"), "subject,arm,time,taxon,measurement");
  for (const query of ["measurement=nothing", "taxon=taxon2", "measurement=acid&taxon=nothing"]) {
    await daemon.expect(422, "GET", `/jobs/${id}/result?${query}`);
  }
  const other = await daemon.submit({ type: "select", dataset, splits: 2 });
  await daemon.finish(other.id);
  await daemon.expect(422, "GET", `/jobs/${other.id}/result?measurement=acid`);
});

test("the command line gives the server's tables", async () => {
  const folder = temporaryFolder();
  const files = { ...smallStudy(), measurements: smallMeasurements() };
  const inline = { interventions: ["drug"] };
  for (const [role, text] of Object.entries(files)) {
    inline[role] = join(folder, `${role}.csv`);
    writeFileSync(inline[role], text);
  }
  const input = JSON.stringify({ type: "host", dataset: inline });
  for (const [table, rows] of [
    ["effects", 2 * result.times.length],
    ["associations", 16],
  ]) {
    const { stdout } = await runProgram(["run", "-", "--format=tsv", "--table", table], { input });
    assert.equal(stdout, await daemon.get(`/jobs/${id}/result?format=tsv&table=${table}`));
    assert.equal(rowsOf(stdout).length, 1 + rows);
  }
  const { stdout, stderr } = await runProgram(["run", "-", "--format=tsv", "--table=taxa"], {
    input,
  });
  assert.equal(stdout, "");
  assert.match(stderr, /effects and associations/);
});

test("the daemon then stops cleanly", () => daemon.stop());
