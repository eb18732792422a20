// The daemon's everyday behaviour: jobs, lists, retries, bad input, logs and stopping.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  endlessSelect,
  importStudy,
  openSocket,
  quickSelect,
  randomStream,
  requestHead,
  untilRunning,
  uploadStudy,
} from "./fixtures.mjs";
import { startDaemon, until, withDaemon } from "./harness.mjs";

const daemon = await startDaemon({ args: ["--workers", "2"] });
const dataset = (await importStudy(daemon)).id;

const everything = (client) =>
  Promise.all(["/files", "/datasets", "/jobs", "/me"].map((path) => client.get(path)));

test("a job is accepted with its defaults filled in, and finds the planted effect", async () => {
  const reply = await daemon.request("POST", "/jobs", quickSelect(dataset));
  assert.equal(reply.headers.get("location"), `/api/v1/jobs/${reply.body.id}`);
  assert.equal(reply.body.spec.prepare.min_prevalence, 0.2);
  const result = await daemon.result(reply.body.id);
  assert.equal(result.taxa[0].direction, "up");
  assert.ok(result.taxa[0].selected);
  const job = await daemon.get(`/jobs/${reply.body.id}`);
  assert.deepEqual([job.progress, job.owner, job.dataset], [1, "admin", dataset]);
  assert.ok(job.created <= job.started && job.started <= job.finished);

  const stricter = await daemon.get(`/jobs/${job.id}/result?fdr=0.05`);
  const refit = await daemon.run(quickSelect(dataset, { fdr: 0.05 }));
  assert.deepEqual(stricter, refit.result);
  const table = await daemon.get(`/jobs/${job.id}/result?format=tsv`);
  assert.equal(table.trim().split("\n").length, result.effects.length + 1);
});

test("the overall list comes as a table, with bounds of any confidence", async () => {
  const { id, result } = await daemon.run(quickSelect(dataset));
  const table = await daemon.get(`/jobs/${id}/result?format=tsv&table=taxa&confidence=0.99`);
  const [header, ...rows] = table
    .trim()
    .split("\n")
    .map((line) => line.split("\t"));
  assert.equal(rows.length, result.taxa.length);
  const cell = (name) => Number(rows[0][header.indexOf(name)]);
  const { effect, lower, upper } = result.taxa[0];
  assert.ok(Math.abs(cell("effect") - effect) < 1e-6);
  assert.ok(cell("lower") < lower && cell("upper") > upper);
  await daemon.expect(422, "GET", `/jobs/${id}/result?confidence=95`);
});

test("a spec keeps every digit of its numbers", async () => {
  const { id } = await daemon.run(quickSelect(dataset, { fdr: 0.1 + 0.2 }));
  assert.equal((await daemon.get(`/jobs/${id}`)).spec.fdr, 0.1 + 0.2);
});

test("bad input names its cause and changes nothing", async () => {
  const request = await uploadStudy(daemon);
  const broken = await daemon.upload("broken.csv", "sample,a,b\ns1t0,1,2\ns1t1,many,3\n");
  const { id: select } = await daemon.run(quickSelect(dataset));
  const earlier = await everything(daemon);
  const cases = [
    [400, /not valid JSON/, "POST", "/jobs", '{"type": '],
    [422, /type is one of/, "POST", "/jobs", "[]"],
    [422, /type is one of/, "POST", "/jobs", undefined],
    [422, /colour is not a known field/, "POST", "/jobs", quickSelect(dataset, { colour: 1 })],
    [422, /fdr must be below 1/, "POST", "/jobs", quickSelect(dataset, { fdr: 2 })],
    [422, /poison/, "POST", "/jobs", quickSelect(dataset, { treated: { poison: 1 } })],
    [404, /no dataset/, "POST", "/jobs", quickSelect("d0")],
    [422, /is a select job/, "POST", "/jobs", { type: "forecast", fit: select }],
    [422, /broken\.csv/, "POST", "/datasets", { ...request, abundance: broken }],
    [422, /poison/, "POST", "/datasets", { ...request, interventions: ["poison"] }],
    [422, /empty/, "POST", "/files?name=empty.csv", ""],
    [422, /UTF-8/, "POST", "/files?name=%ff", "text"],
    [415, /--data-binary/, "POST", "/files", "x", { "Content-Type": "multipart/form-data" }],
    [415, /Content-Encoding/, "POST", "/files", "x", { "Content-Encoding": "gzip" }],
    [422, /wait must be a number/, "GET", `/jobs/${select}?wait=soon`],
    [422, /given twice/, "GET", "/jobs?limit=1&limit=2"],
    [422, /takes none/, "GET", "/me?verbose=1"],
    [405, /takes GET, HEAD, POST/, "DELETE", "/jobs"],
    [404, /no such route/, "GET", "/jobs/a/b/c"],
  ];
  for (const [status, cause, ...call] of cases) {
    const reply = await daemon.request(...call);
    assert.equal(reply.status, status, reply.text);
    assert.equal(reply.headers.get("content-type"), "application/problem+json");
    assert.equal(reply.body.status, status);
    assert.match(reply.text, cause);
  }
  assert.deepEqual(await everything(daemon), earlier);
});

test("every line of Prefer counts, and only whole words", async () => {
  const body = JSON.stringify(await uploadStudy(daemon));
  const status = async (...headers) => {
    const { socket, reply } = await openSocket(daemon);
    socket.write(
      requestHead(daemon, "POST", "/datasets", `Content-Length: ${body.length}`, ...headers) + body,
    );
    return (await reply).split(" ")[1];
  };
  assert.equal(await status("Prefer: return=minimal", "Prefer: wait=1, Respond-Async"), "202");
  assert.equal(await status("Prefer: never-respond-async"), "201");
});

test("an upload comes back byte for byte, under a name that stays text", async () => {
  const content = Buffer.from(
    Array.from({ length: 2_500_001 }, (_, i) => (i * i + (i >> 9)) % 251),
  );
  const id = await daemon.upload('é"\r\nX-Extra: 1.bin', content);
  const response = await fetch(`${daemon.url}/api/v1/files/${id}/content`, {
    headers: { Authorization: `Bearer ${daemon.token}` },
  });
  assert.ok(content.equals(Buffer.from(await response.arrayBuffer())));
  assert.equal(
    response.headers.get("content-disposition"),
    "attachment; filename*=UTF-8''%C3%A9%22%0D%0AX-Extra%3A%201.bin",
  );
});

test("lists are paged, newest first, and filtered", async () => {
  const user = await daemon.addUser("pager");
  const datasets = [(await importStudy(user)).id, (await importStudy(user)).id];
  const jobs = [];
  for (const id of [...datasets, ...datasets, datasets[0]]) {
    jobs.unshift((await user.run({ type: "fit", dataset: id })).id);
  }
  const all = async (path, after) => {
    const { items, next } = await user.get(after ? `${path}&after=${after}` : path);
    return [...items.map(({ id }) => id), ...(next ? await all(path, next) : [])];
  };
  assert.deepEqual(await all("/jobs?limit=2"), jobs);
  assert.deepEqual(await all("/datasets?limit=1"), [datasets[1], datasets[0]]);
  assert.equal(new Set(await all("/files?limit=3")).size, 4);
  assert.deepEqual(await all(`/jobs?limit=1&dataset=${datasets[1]}`), [jobs[1], jobs[3]]);
  assert.deepEqual(await all("/jobs?type=fit&status=succeeded"), jobs);
  assert.deepEqual(await all("/jobs?type=select"), []);
  assert.deepEqual(await all("/jobs?status=failed"), []);
});

test("retries with one Idempotency-Key make one thing, even at the same moment", async () => {
  const user = await daemon.addUser("retrier", { admin: true });
  const request = await uploadStudy(user);
  const creations = [
    [201, "/files?name=a", "text", "other text"],
    [201, "/datasets", request, { ...request, name: "other" }],
    [202, "/datasets", request, { ...request, name: "other" }, { Prefer: "respond-async" }],
    [202, "/jobs", { type: "simulate", taxa: 12 }, { type: "simulate", taxa: 13 }],
    [201, "/tokens", { name: "a" }, { name: "b" }],
    [201, "/users", { name: "once" }, { name: "twice" }],
  ];
  for (const [status, path, body, otherBody, more] of creations) {
    const headers = { "Idempotency-Key": `${status} ${path}`, ...more };
    const send = () => user.expect(status, "POST", path, body, headers);
    const replies = [...(await Promise.all([send(), send(), send()])), await send()];
    assert.equal(new Set(replies.map(({ id, name }) => id ?? name)).size, 1, path);
    const reused = await user.expect(422, "POST", path, otherBody, headers);
    assert.equal(reused.errors[0].code, "key_reused");
    if (status === 202) await user.result(replies[0].id);
  }
  const counts = (await everything(user)).slice(0, 3).map(({ items }) => items.length);
  assert.deepEqual(counts, [3, 3, 2]);
  // Another user's key is another key.
  await daemon.expect(201, "POST", "/files", "more", { "Idempotency-Key": "201 /files?name=a" });
});

test("with every worker on boosted trees, another user's work goes on; cancelling frees them", async () => {
  const hogs = [];
  for (let i = 0; i < 3; i++) hogs.push((await daemon.submit(endlessSelect(dataset))).id);
  const workersBusy = async (count) => (await daemon.metrics()).taxashift_busy_workers === count;
  await until(() => workersBusy(2), "busy workers");
  const polls = Array.from({ length: 40 }, () => daemon.get(`/jobs/${hogs[0]}?wait=300`));

  const other = await daemon.addUser("other");
  const { id } = await importStudy(other);
  await other.expect(200, "POST", `/datasets/${id}/design`);
  await other.run(quickSelect(id));
  assert.equal((await daemon.get(`/jobs/${hogs[0]}?wait=0.1`)).status, "running");
  await daemon.expect(409, "GET", `/jobs/${hogs[0]}/result`);

  for (const hog of hogs.slice(0, 2)) {
    assert.equal((await daemon.expect(200, "POST", `/jobs/${hog}/cancel`)).status, "cancelled");
  }
  await daemon.expect(204, "DELETE", `/jobs/${hogs[2]}`);
  for (const job of await Promise.all(polls)) assert.equal(job.status, "cancelled");
  await until(() => workersBusy(0), "idle workers");
});

test("each request and job gets a log line and a count", async () => {
  const series = 'taxashift_job_seconds_count{type="evaluate",status="succeeded"}';
  const { id } = await daemon.run({ type: "evaluate", dataset, horizon: 2 });
  const line = (fits) => until(() => daemon.log.map((text) => JSON.parse(text)).find(fits));
  assert.equal((await line((it) => it.event === "job" && it.id === id)).status, "succeeded");
  const request = await line((it) => it.method === "POST" && it.id === id);
  assert.deepEqual([request.route, request.status, request.user], ["/jobs", 202, "admin"]);
  const metrics = await daemon.metrics();
  assert.equal(metrics[series], 1);
  assert.ok(metrics['taxashift_request_seconds_count{method="POST",route="/jobs",status="202"}']);
});

test("a restart keeps everything, and one worker gives the results of two", async () => {
  const scenarios = [{ name: "off" }, { name: "on", interventions: { drug: 1 } }];
  const runAll = async (client, id) => {
    const specs = [
      quickSelect(id),
      quickSelect(id, { model: { learner: "boosted_trees", settings: { rounds: 5 } } }),
      { type: "forecast", fit: { dataset: id } },
      { type: "counterfactual", fit: { dataset: id }, scenarios, horizon: 2 },
    ];
    const runs = [];
    for (const spec of specs) runs.push(await client.run(spec));
    return runs;
  };
  const first = await withDaemon({ args: ["--workers", "2"] }, async (client) => {
    const study = await importStudy(client);
    const runs = await runAll(client, study.id);
    return { data: client.data, study, runs, lists: await everything(client) };
  });
  const args = ["--workers", "1", "--cache-memory", "0"];
  await withDaemon({ data: first.data, args }, async (client) => {
    assert.deepEqual(await everything(client), first.lists);
    assert.deepEqual(await client.get(`/datasets/${first.study.id}`), first.study);
    for (const [i, run] of (await runAll(client, first.study.id)).entries()) {
      assert.deepEqual(await client.result(first.runs[i].id), first.runs[i].result);
      assert.deepEqual(run.result, first.runs[i].result);
    }
    assert.equal((await client.metrics()).taxashift_cache_bytes, 0);
  });
});

test("SIGTERM answers long polls, and blames no job however often it comes", async (t) => {
  let data, id;
  for (let round = 0; round < 4; round++) {
    const client = await startDaemon({ data, args: ["--max-crashes", "1", "--max-requests", "2"] });
    t.after(() => client.child.kill("SIGKILL"));
    data = client.data;
    id ??= (await client.submit(endlessSelect((await importStudy(client)).id))).id;
    await untilRunning(client, id);
    // Once one of three is refused, the other two are waiting.
    const polls = [1, 2, 3].map(() => client.request("GET", `/jobs/${id}?wait=300`));
    assert.equal((await Promise.race(polls)).status, 429);
    await client.stop();
    const statuses = (await Promise.all(polls)).map(({ status }) => status);
    assert.ok(statuses.includes(200), `${statuses}`);
  }
});

test("clients that hang up at any point, and SIGTERM amid them, upset nothing", async (t) => {
  const client = await startDaemon();
  t.after(() => client.child.kill("SIGKILL"));
  const request = await uploadStudy(client);
  const { id } = await client.expect(201, "POST", "/datasets", request);
  const finished = (await client.run(quickSelect(id))).id;
  const running = (await client.submit(endlessSelect(id))).id;
  const calls = [
    ["POST", "/files", "x".repeat(300_000)],
    ["POST", "/datasets", JSON.stringify(request)],
    ["POST", `/datasets/${id}/table`, "{}"],
    ["GET", `/jobs/${running}?wait=300`, ""],
    ["GET", `/jobs/${finished}/result?fdr=0.1`, ""],
    ["GET", `/files/${request.abundance}/content`, ""],
  ];
  const random = randomStream(3);
  let hangUps = 0;
  const pester = async ([method, path, body]) => {
    for (let open; (open = await openSocket(client).catch(() => null)); hangUps++) {
      open.socket.write(requestHead(client, method, path, `Content-Length: ${body.length}`));
      open.socket.write(random() < 0.3 ? body.slice(0, body.length / 2) : body);
      await sleep(40 * random());
      open.socket.destroy();
      if (client.child.killed) return;
    }
  };
  const pests = calls.map(pester);
  await until(() => hangUps >= 60, "the hang-ups");
  await client.get("/me");
  await Promise.all([client.stop(), ...pests]);
  assert.deepEqual(
    client.log.filter((line) => /"status":500|"warning"/.test(line)),
    [],
  );
});

test("the daemon then stops cleanly", () => daemon.stop());
