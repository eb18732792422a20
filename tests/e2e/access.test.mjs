// Who may do what: every route, as each kind of caller; then passwords and tokens.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { endlessSelect, importStudy, quickSelect, untilRunning } from "./fixtures.mjs";
import { Client, runProgram, startDaemon, until, withDaemon } from "./harness.mjs";

const password = "correct horse battery";
const admin = await startDaemon();
const owner = await admin.addUser("owner");
const reader = await admin.addUser("reader");
const stranger = await admin.addUser("stranger");
const readOnly = await owner.withToken({ read_only: true });
const nobody = new Client(admin.url);

const share = (dataset, sharing) =>
  owner.expect(200, "PUT", `/datasets/${dataset}/sharing`, sharing);
const listed = async (client, path) => (await client.get(path)).items.map(({ id }) => id);
const signIn = (name, attempt, address) =>
  nobody.request(
    "POST",
    "/session",
    { name, password: attempt },
    address && { "X-Forwarded-For": `192.0.2.9, ${address}` },
  );

async function sharedStudy() {
  const { id, spec } = await importStudy(owner);
  await share(id, { users: ["reader"], files: true });
  return { dataset: id, spec, fit: (await owner.run({ type: "fit", dataset: id })).id };
}

test("every route, as nobody, stranger, administrator, reader, read-only token and owner", async () => {
  const { dataset, spec, fit } = await sharedStudy();
  const token = await owner.expect(201, "POST", "/tokens", { name: "spare" });
  const ids = { files: spec.samples, datasets: dataset, jobs: fit, users: "x", tokens: token.id };
  const again = { abundance: spec.abundance, samples: spec.samples, interventions: ["drug"] };
  const open = (status) => Array(6).fill(status);
  const anyToken = (status) => [401, ...Array(5).fill(status)];
  const writes = (status) => [401, status, status, status, 403, status];
  const sees = [401, 404, 404, 200, 200, 200];
  const changes = (status) => [401, 404, 404, 403, 403, status];
  const manages = (status) => [401, 403, status, 403, 403, 403];
  const walk = [
    ["GET /health", open(200)],
    ["GET /openapi.json", open(200)],
    ["POST /session", open(422), {}],
    ...["metrics", "files", "datasets", "jobs", "me", "users", "tokens"].map((name) => [
      `GET /${name}`,
      anyToken(200),
    ]),
    ["DELETE /session", anyToken(204)],
    ["POST /files", writes(201), "text"],
    ["POST /tokens", writes(201), { name: "more" }],
    ["PUT /me/password", writes(422), { password: "short" }],
    ["GET /files/{id}", sees],
    ["GET /files/{id}/content", sees],
    ["GET /files/{id}/preview", sees],
    ["GET /datasets/{id}", sees],
    ["POST /datasets/{id}/design", sees, {}],
    ["POST /datasets/{id}/series", sees, {}],
    ["POST /datasets/{id}/table", sees, {}],
    ["GET /jobs/{id}", sees],
    ["GET /jobs/{id}/result", sees],
    ["POST /datasets", changes(201), again],
    ["POST /jobs", [401, 404, 404, 202, 403, 202], { type: "fit", dataset }],
    ["PUT /datasets/{id}/sharing", changes(200), { users: ["reader"], files: true }],
    ["PATCH /datasets/{id}", changes(200), { name: "renamed" }],
    ["POST /jobs/{id}/cancel", changes(200)],
    ["DELETE /files/{id}", changes(409)],
    ["DELETE /jobs/{id}", changes(204)],
    ["DELETE /datasets/{id}", changes(204)],
    ["GET /queue", manages(200)],
    ["POST /users", manages(201), { name: "x" }],
    ["PUT /users/{name}/password", manages(204), { password }],
    ["DELETE /users/{name}", manages(204)],
    ["DELETE /tokens/{id}", [401, 404, 204, 404, 403, 404]],
  ];
  const documented = Object.entries((await nobody.get("/openapi.json")).paths).flatMap(
    ([path, item]) =>
      Object.keys(item)
        .filter((key) => key !== "parameters")
        .map((method) => `${method.toUpperCase()} ${path}`),
  );
  assert.deepEqual(walk.map(([route]) => route).sort(), documented.sort());

  for (const [route, expected, body] of walk) {
    const [method, pattern] = route.split(" ");
    const path = pattern.replace(/{\w+}/, ids[pattern.split("/")[1]]);
    const statuses = [];
    for (const client of [nobody, stranger, admin, reader, readOnly, owner]) {
      statuses.push((await client.request(method, path, body)).status);
    }
    assert.deepEqual(statuses, expected, route);
  }
});

test("to a stranger, what exists looks like what does not", async () => {
  const { dataset, spec, fit } = await sharedStudy();
  const own = (await importStudy(stranger)).id;
  const ownFit = (await stranger.run({ type: "fit", dataset: own })).id;
  const scenarios = [{ name: "off" }];
  const probes = [
    [dataset, (id) => ["GET", `/datasets/${id}`]],
    [fit, (id) => ["GET", `/jobs/${id}/result?format=tsv`]],
    [spec.samples, (id) => ["POST", "/datasets", { abundance: id, samples: id }]],
    [spec.samples, (id) => ["POST", "/jobs", { type: "import", abundance: id, samples: id }]],
    [dataset, (id) => ["POST", "/datasets", { revises: id }]],
    [dataset, (id) => ["POST", "/jobs", { type: "import", revises: id }]],
    [dataset, (id) => ["POST", "/jobs", quickSelect(id)]],
    [dataset, (id) => ["POST", "/jobs", quickSelect(id, { type: "sensitivity" })]],
    [dataset, (id) => ["POST", "/jobs", { type: "evaluate", dataset: id }]],
    [fit, (id) => ["POST", "/jobs", { type: "forecast", fit: id }]],
    [fit, (id) => ["POST", "/jobs", { type: "forecast", fit: id, dataset: own }]],
    [fit, (id) => ["POST", "/jobs", { type: "counterfactual", fit: id, scenarios }]],
    [dataset, (id) => ["POST", "/jobs", { type: "forecast", fit: { dataset: id }, dataset: own }]],
    [dataset, (id) => ["POST", "/jobs", { type: "forecast", fit: ownFit, dataset: id }]],
  ];
  for (const [id, probe] of probes) {
    const unused = "0".repeat(id.length);
    const hidden = await stranger.expect(404, ...probe(id));
    const absent = await stranger.expect(404, ...probe(unused));
    assert.equal(JSON.stringify(hidden).replaceAll(id, unused), JSON.stringify(absent));
  }
  assert.deepEqual(await listed(stranger, "/datasets"), [own]);
  assert.deepEqual(await listed(stranger, "/jobs"), [ownFit]);
  assert.deepEqual(await listed(stranger, `/jobs?dataset=${dataset}`), []);
  assert.ok(!(await listed(stranger, "/files")).includes(spec.samples));
});

test("a job on two datasets is seen only by those who see both", async () => {
  const { dataset, fit } = await sharedStudy();
  const own = (await importStudy(reader)).id;
  await reader.expect(200, "PUT", `/datasets/${own}/sharing`, { users: ["stranger"] });
  const { id } = await reader.run({ type: "forecast", fit, dataset: own });
  await owner.expect(404, "GET", `/jobs/${id}`);
  await stranger.expect(404, "GET", `/jobs/${id}`);
  await share(dataset, { everyone: true });
  await stranger.get(`/jobs/${id}/result`);
  await owner.expect(204, "DELETE", `/datasets/${dataset}`);
  await reader.expect(404, "GET", `/jobs/${id}`);
});

test("taking a share back ends a long poll in 404, and passes the job to the owner", async () => {
  const { dataset } = await sharedStudy();
  const { id } = await reader.submit(endlessSelect(dataset));
  const poll = reader.request("GET", `/jobs/${id}?wait=100`);
  await untilRunning(reader, id);
  const unknown = await owner.expect(422, "PUT", `/datasets/${dataset}/sharing`, {
    users: ["who"],
  });
  assert.equal(unknown.errors[0].field, "users[0]");
  await reader.get(`/datasets/${dataset}`);
  await share(dataset, {});
  const job = await owner.expect(200, "POST", `/jobs/${id}/cancel`);
  assert.deepEqual([job.owner, job.author], ["owner", "reader"]);
  assert.equal((await poll).status, 404);
});

test("an administrator lists and stops anyone's job, and learns nothing of it", async () => {
  const { dataset } = await sharedStudy();
  const { id } = await owner.submit(endlessSelect(dataset));
  await untilRunning(owner, id);
  const { items } = await admin.get("/queue");
  const job = items.find((item) => item.id === id);
  assert.deepEqual([job.type, job.author, job.status], ["select", "owner", "running"]);
  assert.ok(job.memory_bytes > 0);
  assert.doesNotMatch(JSON.stringify(items), new RegExp(`${dataset}|drug`));
  await stranger.expect(404, "POST", `/jobs/${id}/cancel`);
  await reader.expect(403, "POST", `/jobs/${id}/cancel`);
  await admin.expect(204, "POST", `/jobs/${id}/cancel`);
  await admin.expect(404, "GET", `/jobs/${id}`);
  const { status, error } = await owner.finish(id);
  assert.deepEqual(
    [status, error.detail],
    ["cancelled", "The administrator admin stopped this job."],
  );
  await until(async () => (await admin.get("/queue")).items.length === 0, "an empty queue");
});

test("a retry does not show a job that its sender no longer sees", async () => {
  const { dataset } = await sharedStudy();
  const retry = ["POST", "/jobs", { type: "fit", dataset }, { "Idempotency-Key": "fit" }];
  await reader.result((await reader.expect(202, ...retry)).id);
  await share(dataset, {});
  await reader.expect(404, ...retry);
});

test("a job that nobody sees is charged to nobody, and comes back with the share", async () => {
  const { dataset, fit } = await sharedStudy();
  const own = (await importStudy(reader)).id;
  const stored = () =>
    Promise.all([owner, reader].map(async (user) => (await user.get("/me")).stored_bytes));
  const without = await stored();
  const { id, result } = await reader.run({ type: "forecast", fit, dataset: own });
  const withJob = await stored();
  assert.ok(withJob[1] > without[1]);
  await share(dataset, {});
  for (const user of [owner, reader]) await user.expect(404, "GET", `/jobs/${id}`);
  assert.deepEqual(await stored(), without);
  await share(dataset, { users: ["reader"] });
  assert.deepEqual(await reader.result(id), result);
  assert.deepEqual(await stored(), withJob);
});

test("a removed user's queued jobs run for their heir", () =>
  withDaemon({ args: ["--workers", "1"] }, async (daemon) => {
    const leaver = await daemon.addUser("leaver");
    const dataset = (await importStudy(leaver)).id;
    const first = await leaver.submit(endlessSelect(dataset));
    await untilRunning(leaver, first.id);
    const { id } = await leaver.submit(endlessSelect(dataset));
    await daemon.expect(204, "DELETE", "/users/leaver?heir=admin");
    assert.equal((await daemon.get(`/jobs/${id}`)).status, "queued");
    await daemon.expect(200, "POST", `/jobs/${first.id}/cancel`);
    const job = await until(async () => {
      const now = await daemon.get(`/jobs/${id}`);
      return (now.finished || now.progress > 0) && now;
    });
    assert.deepEqual([job.status, job.owner, job.author], ["running", "admin", "leaver"]);
  }));

test("a sign-in ends with sign-out or a new password, and named tokens outlive both", async () => {
  const named = await admin.addUser("ada", { password });
  const session = async () => new Client(admin.url, (await signIn("Ada", password)).body.token);
  const [first, second, third] = [await session(), await session(), await session()];
  await first.expect(204, "DELETE", "/session");
  await first.expect(401, "GET", "/me");
  const change = { password: "another long phrase" };
  await second.expect(422, "PUT", "/me/password", change);
  await second.expect(422, "PUT", "/me/password", { ...change, current: "a wrong guess" });
  await second.expect(204, "PUT", "/me/password", { ...change, current: password });
  await third.expect(401, "GET", "/me");
  await second.get("/me");
  await named.get("/me");
  assert.equal((await signIn("ada", password)).status, 401);
  await named.expect(403, "GET", "/tokens?user=owner");
  await named.expect(403, "POST", "/tokens", { name: "theirs", user: "owner" });
});

test("wrong passwords are throttled", async () => {
  let reply;
  let attempts = 0;
  while (
    (reply = await signIn("nobody-by-this-name", "a wrong guess", "192.0.2.1")).status === 401
  ) {
    assert.ok(++attempts < 12);
  }
  assert.ok(attempts >= 5);
  assert.equal(reply.status, 429);
  assert.ok(Number(reply.headers.get("retry-after")) >= 1);
});

test("a stranger's wrong passwords do not lock a user out, and a reset clears them", async () => {
  const user = await admin.addUser("target", { password });
  const from = (address, attempt) => signIn("target", attempt, address);
  // Four seconds leave time for what follows.
  const lock = () =>
    until(
      async () =>
        Number((await from("192.0.2.1", "a wrong guess")).headers.get("retry-after")) >= 4,
    );
  await lock();
  assert.equal((await from("192.0.2.2", password)).status, 201);
  const reset = await runProgram(["user", "password", "target", "--data", admin.data], {
    input: `${password}\n`,
  });
  assert.equal(reset.code, 0, reset.stderr);
  assert.equal((await from("192.0.2.1", password)).status, 201);
  await until(async () => (await from("192.0.2.1", "a wrong guess")).status === 429);
  await user.expect(204, "PUT", "/me/password", { current: password, password });
});

test("where a proxy hides the addresses, the user gets in between a stranger's guesses", async () => {
  await admin.addUser("hidden", { password });
  const statuses = [];
  let signedIn;
  const guess = async () => {
    while (!signedIn) statuses.push((await signIn("hidden", "a wrong guess")).status);
  };
  const stranger = Promise.all([guess(), guess()]);
  await until(() => statuses.length > 5, "the free guesses");
  signedIn = await signIn("hidden", password);
  await stranger;
  assert.equal(signedIn.status, 201);
  assert.deepEqual([...new Set(statuses)], [401]);
  // Those that were already in the queue, and the free ones that follow a success.
  assert.ok(statuses.length < 20, `${statuses.length} guesses`);
});

test("a user's data is not lost with the user, nor is the last administrator", async () => {
  const leaver = await admin.addUser("leaver");
  const { id } = await importStudy(leaver);
  const listed = async (by) => (await by.get("/users")).items.find(({ name }) => name === "leaver");
  const files = (await leaver.get("/files")).items.length;
  assert.deepEqual((await listed(admin)).owns, { datasets: 1, files, jobs: 0 });
  assert.equal((await listed(reader)).owns, undefined);
  await admin.expect(409, "DELETE", "/users/leaver");
  await admin.expect(409, "DELETE", "/users/leaver?heir=leaver");
  await admin.expect(204, "DELETE", "/users/leaver?heir=reader");
  await leaver.expect(401, "GET", "/me");
  assert.equal((await reader.get(`/datasets/${id}`)).owner, "reader");
  await admin.expect(409, "DELETE", "/users/admin?heir=reader");
  await admin.expect(409, "POST", "/users", { name: "READER" });
  await admin.expect(422, "POST", "/users", { name: "two words" });
});

test("the command line manages users and tokens while the daemon runs", async () => {
  const command = async (args, input) => {
    const { code, stdout, stderr } = await runProgram([...args, "--data", admin.data], { input });
    assert.equal(code, 0, stderr);
    return stdout;
  };
  await command(["user", "add", "grace"], `${password}\n`);
  assert.equal((await signIn("grace", password)).status, 201);
  const secret = await command(["token", "create", "grace", "wall screen", "--read-only"]);
  const client = new Client(admin.url, secret.trim());
  assert.equal((await client.get("/me")).read_only, true);
  const [id, name] = (await command(["token", "list", "grace"])).split("\n")[1].split("\t");
  assert.equal(name, "wall screen");
  await command(["token", "revoke", id]);
  await client.expect(401, "GET", "/me");
  await command(["user", "remove", "grace"]);
  assert.doesNotMatch(await command(["user", "list"]), /grace/);
});

test("no secret reaches the log or the database, and only the owner reads the folder", async () => {
  await nobody.expect(401, "GET", `/me?token=${owner.token}`);
  await owner.expect(404, "GET", `/jobs/${owner.token}`);
  await nobody.expect(404, "GET", `/${owner.token}`);
  await nobody.expect(401, "POST", "/session", { name: password, password });
  await owner.get("/me");
  const files = ["taxashift.db", "taxashift.db-wal"].map((name) => join(admin.data, name));
  const kept = [...admin.log, ...files.map((path) => readFileSync(path, "latin1"))].join("\n");
  assert.match(kept, /\$argon2id\$/);
  assert.doesNotMatch(kept, new RegExp(`txs_[0-9a-f]{48}|${password}`));
  for (const path of [admin.data, join(admin.data, "admin.token"), ...files]) {
    assert.equal(statSync(path).mode & 0o077, 0, path);
  }
});

test("the daemon then stops cleanly", () => admin.stop());
