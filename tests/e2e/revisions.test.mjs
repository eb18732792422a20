// Renaming and revising a study.
import assert from "node:assert/strict";
import { test } from "node:test";
import { importStudy, quickSelect, uploadStudy } from "./fixtures.mjs";
import { startDaemon } from "./harness.mjs";

const daemon = await startDaemon();
const revise = (user, revises, fields) =>
  user.expect(201, "POST", "/datasets", { revises, ...fields });

async function listed(user, after) {
  const { items, next } = await user.get(`/datasets?limit=1${after ? `&after=${after}` : ""}`);
  return [...items.map(({ id }) => id), ...(next ? await listed(user, next) : [])];
}

test("a revision changes what it names, keeps the rest, and takes the study's place", async () => {
  const user = await daemon.addUser("reviser");
  const older = await importStudy(user);
  const request = { ...(await uploadStudy(user)), time_unit: "week", columns: { time: "time" } };
  const first = await user.expect(201, "POST", "/datasets", request);
  const newer = await importStudy(user);
  const earlier = await user.run(quickSelect(first.id));
  await user.expect(422, "PATCH", `/datasets/${first.id}`, { name: "" });
  assert.equal(
    (await user.expect(200, "PATCH", `/datasets/${first.id}`, { name: "trial" })).name,
    "trial",
  );

  const interventions = [{ name: "pill", column: "drug" }];
  const second = await revise(user, first.id, { interventions, columns: { subject: "subject" } });
  assert.deepEqual(
    [second.name, second.interventions, second.time.unit, second.revises, second.revised_by],
    ["trial", ["pill"], "week", first.id, null],
  );
  assert.deepEqual([second.spec.columns.time, second.spec.columns.subject], ["time", "subject"]);
  assert.deepEqual(
    second.files.map(({ field, id, name }) => [field, id, name]),
    [
      ["abundance", request.abundance, "counts.csv"],
      ["samples", request.samples, "samples.csv"],
    ],
  );
  assert.deepEqual(await listed(user), [newer.id, second.id, older.id]);
  assert.equal((await user.get(`/datasets/${first.id}`)).revised_by, second.id);
  assert.deepEqual(await user.result(earlier.id), earlier.result);

  const { result } = await user.run({
    type: "import",
    revises: first.id,
    discard_later: true,
    time_unit: null,
    columns: {},
  });
  const third = await user.get(`/datasets/${result.dataset}`);
  assert.deepEqual(
    [third.interventions, third.spec.time_unit, third.spec.columns.time],
    [["drug"], null, null],
  );
  assert.deepEqual(
    third.versions.map(({ id }) => id),
    [third.id, second.id, first.id],
  );
  assert.deepEqual(await listed(user), [newer.id, third.id, older.id]);
});

test("a refused revision changes nothing, and deleting one brings back the one before", async () => {
  const user = await daemon.addUser("doubter");
  const first = await importStudy(user);
  for (const fields of [{ interventions: ["poison"] }, { colour: 1 }, { revises: 7 }]) {
    await user.expect(422, "POST", "/datasets", { revises: first.id, ...fields });
  }
  assert.deepEqual(await user.get(`/datasets/${first.id}`), first);
  const second = await revise(user, first.id);
  const third = await revise(user, second.id);
  await user.expect(204, "DELETE", `/datasets/${second.id}`);
  assert.deepEqual(await listed(user), [third.id]);
  await user.expect(204, "DELETE", `/datasets/${third.id}`);
  assert.deepEqual(await listed(user), [first.id]);
  assert.deepEqual(await user.get(`/datasets/${first.id}`), first);
  await revise(user, first.id);

  const { dataset } = (await user.run({ type: "simulate", taxa: 12 })).result;
  assert.match(
    (await user.expect(422, "POST", "/datasets", { revises: dataset })).detail,
    /simulated/,
  );
});

test("an earlier version is revised only on purpose", async () => {
  const user = await daemon.addUser("latecomer");
  const first = await importStudy(user);
  const twins = await Promise.all(
    ["day", "week"].map((time_unit) =>
      user.request("POST", "/datasets", { revises: first.id, time_unit }),
    ),
  );
  assert.deepEqual(twins.map(({ status }) => status).sort(), [201, 409]);
  const [latest] = await listed(user);
  await user.expect(409, "POST", "/jobs", { type: "import", revises: first.id });
  const { errors } = await user.expect(409, "POST", "/datasets", { revises: first.id });
  assert.deepEqual(errors[0].remedies, [
    { field: "revises", value: latest },
    { field: "discard_later", value: true },
  ]);
  const branch = await revise(user, first.id, { discard_later: true });
  assert.deepEqual([branch.time.unit, branch.versions.length], [null, 3]);
  await revise(user, branch.id);
  await user.expect(409, "POST", "/datasets", { revises: branch.id });
});

test("the daemon then stops cleanly", () => daemon.stop());
