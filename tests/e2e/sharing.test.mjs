// What a share shows, and what it keeps back.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  endlessSelect,
  importStudy,
  quickSelect,
  smallStudy,
  sql,
  uploadStudy,
} from "./fixtures.mjs";
import { startDaemon } from "./harness.mjs";

const daemon = await startDaemon({ args: ["--max-storage=200K", "--max-queued=1"] });
let pairs = 0;

async function colleagues() {
  const name = `reader${++pairs}`;
  const [owner, reader] = [await daemon.addUser(`owner${pairs}`), await daemon.addUser(name)];
  const put = (id, sharing) => owner.expect(200, "PUT", `/datasets/${id}/sharing`, sharing);
  return { owner, reader, put, share: (id, more) => put(id, { users: [name], ...more }) };
}

const listed = async (user, path) => (await user.get(path)).items.map(({ id }) => id);
const revise = (user, revises, more) => user.expect(201, "POST", "/datasets", { revises, ...more });

/** A study whose subjects are named, and its revision without the names or the subject host3. */
async function anonymised(owner) {
  const request = await uploadStudy(owner);
  const names = await owner.upload("named.csv", smallStudy().samples.replaceAll("host", "Patient"));
  const first = await owner.expect(201, "POST", "/datasets", { ...request, samples: names });
  const earlierJob = (await owner.run({ type: "fit", dataset: first.id })).id;
  const { id: importJob, result } = await owner.run({
    type: "import",
    revises: first.id,
    samples: request.samples,
    exclude: { subjects: ["host3"] },
  });
  return { first, second: await owner.get(`/datasets/${result.dataset}`), earlierJob, importJob };
}

test("a share shows one version, and nothing of its uploads", async () => {
  const { owner, reader, share } = await colleagues();
  const { first, second, earlierJob, importJob } = await anonymised(owner);
  const sharing = await share(second.id);
  const hidden = [
    `/datasets/${first.id}`,
    `/jobs/${earlierJob}/result`,
    `/jobs/${importJob}`,
    ...[...first.files, ...second.files].map(({ id }) => `/files/${id}/content`),
  ];
  for (const path of hidden) await reader.expect(404, "GET", path);
  assert.deepEqual([sharing.files, sharing.earlier_versions], [false, false]);
  assert.match(JSON.stringify(second), /host3/);
  const shown = await reader.get(`/datasets/${second.id}`);
  assert.doesNotMatch(JSON.stringify(shown), new RegExp(`host3|\\.csv|${first.id}`));
  assert.deepEqual([shown.num_subjects, await listed(reader, "/jobs")], [15, []]);
  await reader.run(quickSelect(second.id));

  await owner.expect(204, "DELETE", `/datasets/${second.id}`);
  for (const path of hidden) await reader.expect(404, "GET", path);
  assert.deepEqual(await listed(reader, "/datasets"), []);
});

test("the owner can choose the uploads and the earlier versions, each by itself", async () => {
  const { owner, reader, share } = await colleagues();
  const { first, second, importJob } = await anonymised(owner);
  const paths = [
    `/files/${second.spec.samples}/content`,
    `/jobs/${importJob}`,
    `/datasets/${first.id}`,
    `/files/${first.spec.samples}/content`,
  ];
  for (const [choice, expected] of [
    [{ files: true }, [200, 200, 404, 404]],
    [{ earlier_versions: true }, [404, 404, 200, 404]],
    [{ files: true, earlier_versions: true }, [200, 200, 200, 200]],
    [{}, [404, 404, 404, 404]],
  ]) {
    await share(second.id, choice);
    const replies = await Promise.all(paths.map((path) => reader.request("GET", path)));
    assert.deepEqual(
      replies.map(({ status }) => status),
      expected,
      JSON.stringify(choice),
    );
  }
});

test("a reader without the uploads is still told that a study may be misread", async () => {
  const { owner, reader, share } = await colleagues();
  const { id } = await importStudy(owner);
  const notices = JSON.stringify([{ code: "samples_averaged", message: "Averaged (100): a." }]);
  sql(
    daemon.data,
    `UPDATE datasets SET details = json_set(json_remove(details, '$.randomised'), '$.notices', json('${notices}')) WHERE id = '${id}'`,
  );
  await share(id);
  const codes = async (user) => (await user.get(`/datasets/${id}`)).notices.map(({ code }) => code);
  assert.deepEqual(await codes(owner), ["import_again", "samples_averaged"]);
  assert.deepEqual(await codes(reader), ["import_again"]);
});

test("a revision takes the share over, and only the owner revises", async () => {
  const { owner, reader, share, put } = await colleagues();
  const first = await importStudy(owner);
  await share(first.id);
  const second = await revise(owner, first.id);
  assert.deepEqual(await listed(reader, "/datasets"), [second.id]);
  assert.deepEqual(
    second.versions.map(({ shared }) => shared),
    [true, false],
  );
  await reader.expect(404, "GET", `/datasets/${first.id}`);
  await reader.expect(403, "POST", "/datasets", { revises: second.id });

  const branch = await revise(owner, first.id, { discard_later: true });
  await reader.expect(404, "GET", `/datasets/${branch.id}`);
  assert.deepEqual(await listed(reader, "/datasets"), [second.id]);
  assert.equal((await reader.get(`/datasets/${second.id}`)).revised_by, null);
  await put(branch.id, {});
  assert.deepEqual(await listed(reader, "/datasets"), []);
});

test("jobs that pass to the owner count against none of their limits, and go back", async () => {
  const { owner, reader, share, put } = await colleagues();
  const { id: dataset } = await importStudy(owner);
  const stored = async (user) => (await user.get("/me")).stored_bytes;
  await share(dataset);
  const done = await reader.run(quickSelect(dataset));
  const running = await reader.submit(endlessSelect(dataset));
  const [owners, readers] = [await stored(owner), await stored(reader)];
  await put(dataset, {});
  assert.deepEqual([await stored(owner), await stored(reader)], [owners, 0]);
  assert.deepEqual(await owner.result(done.id), done.result);
  await owner.run(quickSelect(dataset));
  await share(dataset);
  assert.equal(await stored(reader), readers);
  await reader.expect(204, "DELETE", `/jobs/${running.id}`);
});

test("the daemon then stops cleanly", () => daemon.stop());
