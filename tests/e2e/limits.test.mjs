// Each stated limit, at its value and just past it. Without a sanitizer, whose shadow memory would
// not fit, every daemon here runs under a cap on its memory and its processor time.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import {
  endlessSelect,
  importStudy,
  openSocket,
  quickSelect,
  requestHead,
  untilRunning,
  uploadStudy,
} from "./fixtures.mjs";
import { Client, until, withDaemon } from "./harness.mjs";

const capped = process.env.TAXASHIFT_SANITIZER === "none";
// The daemon fits --max-memory to the cap, and this one leaves room for the largest request.
const wrapper = capped ? ["prlimit", `--data=${1280 << 20}`, "--cpu=30"] : [];
// OpenBLAS maps a buffer for each of its threads, and the cap counts what is mapped.
const env = { OPENBLAS_NUM_THREADS: "1" };
const withLimits = (args, body) =>
  withDaemon({ args: ["--workers", "1", ...args], wrapper, env }, body);

async function exchange(daemon, ...parts) {
  const { socket, reply } = await openSocket(daemon);
  parts.forEach((part) => socket.write(part));
  return reply;
}

const chunked = (size) => `${size.toString(16)}\r\n${"x".repeat(size)}\r\n0\r\n\r\n`;

async function assertTooMany(promise) {
  const reply = await promise;
  assert.equal(reply.status, 429, reply.text);
  assert.ok(Number(reply.headers.get("retry-after")) > 0);
}

test("the default limits", () =>
  withLimits([], async (daemon) => {
    const head = (...headers) => requestHead(daemon, "POST", "/files", ...headers);
    assert.match(await exchange(daemon, head(`Content-Length: ${2 ** 30 + 1}`)), /^\S+ 413/);

    const padded = (size) => '{"name": "padded"}'.padEnd(size);
    await daemon.expect(201, "POST", "/tokens", padded(2 ** 20));
    await daemon.expect(413, "POST", "/tokens", padded(2 ** 20 + 1));
    await daemon.expect(422, "POST", "/jobs", `[${"{},".repeat(349_000)}{}]`);
    const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
    await daemon.expect(422, "POST", "/jobs", nested(2048));
    await daemon.expect(400, "POST", "/jobs", nested(2049));
    const longHeader = `X-Long: ${"x".repeat(2 ** 16)}`;
    assert.match(await exchange(daemon, head(longHeader)), /^(\S+ 431|$)/);

    const edges = [
      [200, 200, (n) => ["GET", `/jobs?limit=${n}`]],
      [3600, 404, (n) => ["GET", `/jobs/0?wait=${n}`]],
      [255, 201, (n) => ["POST", `/files?name=${"x".repeat(n)}`, "text"]],
      [255, 201, (n) => ["POST", "/files", "text", { "Idempotency-Key": "k".repeat(n) }]],
      [100, 201, (n) => ["POST", "/tokens", { name: "t".repeat(n) }]],
      [64, 201, (n) => ["POST", "/users", { name: "u".repeat(n) }]],
      [1024, 204, (n) => ["PUT", "/me/password", { password: "p".repeat(n) }]],
    ];
    for (const [limit, status, call] of edges) {
      await daemon.expect(422, ...call(limit + 1));
      await daemon.expect(status, ...call(limit));
    }
    await daemon.expect(422, "POST", "/users", { name: "brief", password: "p".repeat(9) });

    const user = await daemon.addUser("collector");
    for (let count = 1; count < 100; count++) await user.withToken();
    await user.expect(409, "POST", "/tokens", { name: "one too many" });
  }));

test("--max-upload, announced or not", () =>
  withLimits(["--max-upload", "100K"], async (daemon) => {
    await daemon.upload("fits", "x".repeat(102_400));
    const problem = await daemon.expect(413, "POST", "/files", "x".repeat(102_401));
    assert.match(problem.detail, /at most 100\.0.KiB/);
    const head = requestHead(daemon, "POST", "/files", "Transfer-Encoding: chunked");
    assert.match(await exchange(daemon, head, chunked(102_400)), /^\S+ 201/);
    assert.match(await exchange(daemon, head, chunked(102_401)), /^\S+ 413/);
    assert.match(await exchange(daemon, head, chunked(100 << 20)), /^\S+ 413/);
    const asking = ["Content-Length: 102401", "Expect: 100-continue"];
    assert.match(
      await exchange(daemon, requestHead(daemon, "POST", "/files", ...asking)),
      /^\S+ 413/,
    );

    const cut = await openSocket(daemon);
    cut.socket.end(`${requestHead(daemon, "POST", "/files", "Content-Length: 100")}half of it`);
    await cut.reply;
    assert.equal((await daemon.get("/files")).items.length, 2);
  }));

test("--max-storage, for uploads, datasets, specs and results", () =>
  withLimits(["--max-storage", "100K"], async (daemon) => {
    const request = await uploadStudy(daemon);
    const { id } = await daemon.expect(201, "POST", "/datasets", request);
    const room = 102_400 - (await daemon.get("/me")).stored_bytes;
    await daemon.expect(413, "POST", "/files", "x".repeat(room + 1));
    const retry = ["POST", "/files", "x".repeat(room), { "Idempotency-Key": "filler" }];
    const filler = await daemon.expect(201, ...retry);
    assert.equal((await daemon.expect(201, ...retry)).id, filler.id);
    await daemon.expect(413, "POST", "/files", "x");
    await daemon.expect(413, "POST", "/datasets", request);
    await daemon.expect(413, "POST", "/jobs", quickSelect(id));
    await (await daemon.addUser("other")).upload("theirs", "x".repeat(102_400));

    await daemon.expect(204, "DELETE", `/files/${filler.id}`);
    await daemon.upload("nearly", "x".repeat(room - 1000));
    const job = await daemon.finish((await daemon.submit(quickSelect(id))).id);
    assert.deepEqual([job.status, job.error.status], ["failed", 413]);
  }));

test("--max-queued is per user, and frees up with a cancellation", () =>
  withLimits(["--max-queued", "2"], async (daemon) => {
    const spec = endlessSelect((await importStudy(daemon)).id);
    const [first] = [await daemon.submit(spec), await daemon.submit(spec)];
    await assertTooMany(daemon.request("POST", "/jobs", spec));
    await (await daemon.addUser("other")).submit({ type: "simulate" });
    await daemon.expect(200, "POST", `/jobs/${first.id}/cancel`);
    await daemon.submit(spec);
  }));

test("--max-requests is per user, and frees up when a client leaves", () =>
  withLimits(["--max-requests", "3"], async (daemon) => {
    const other = await daemon.addUser("other");
    const { id } = await daemon.submit(endlessSelect((await importStudy(daemon)).id));
    const polls = [];
    for (let i = 0; i < 4; i++) {
      polls.push(await openSocket(daemon));
      polls[i].socket.write(requestHead(daemon, "GET", `/jobs/${id}?wait=3600`));
    }
    assert.match(await Promise.race(polls.map(({ reply }) => reply)), /^\S+ 429/);
    await assertTooMany(daemon.request("GET", "/me"));
    await other.get("/me");
    polls.forEach(({ socket }) => socket.destroy());
    await until(async () => (await daemon.request("GET", "/me")).status === 200);
  }));

test("--max-memory refuses a job before it starts", () =>
  withLimits(["--max-memory", "256M"], async (daemon) => {
    const large = { type: "simulate", subjects: 2000, steps: 100, taxa: 1000 };
    assert.match((await daemon.expect(413, "POST", "/jobs", large)).detail, /of memory/);
    assert.deepEqual((await daemon.get("/jobs")).items, []);
    await daemon.run({ type: "simulate" });
  }));

test("past --max-connections, idle ones make way and a user's long poll does not", () =>
  withLimits(["--max-connections", "8"], async (daemon) => {
    const { id } = await daemon.submit(endlessSelect((await importStudy(daemon)).id));
    const poll = exchange(daemon, requestHead(daemon, "GET", `/jobs/${id}?wait=300`));
    await untilRunning(daemon, id);
    const idle = [];
    for (let i = 0; i < 200; i++) idle.push(await openSocket(daemon));
    assert.match(await exchange(daemon, requestHead(daemon, "GET", "/health")), /^\S+ 200/);
    assert.equal(await idle[0].reply, "");
    await exchange(daemon, requestHead(daemon, "POST", `/jobs/${id}/cancel`));
    assert.match(await poll, /"status":"cancelled"/);
    idle.forEach(({ socket }) => socket.destroy());
  }));

test("stalled sign-ins do not use up their address's requests", () =>
  withLimits(["--max-requests", "2"], async (daemon) => {
    const account = { name: "ada", password: "correct horse battery" };
    await daemon.expect(201, "POST", "/users", account);
    const stalled = [];
    for (let i = 0; i < 4; i++) {
      stalled.push((await openSocket(daemon)).socket);
      stalled[i].write(
        requestHead(daemon, "POST", "/session", "Content-Length: 100", "Expect: 100-continue"),
      );
      await once(stalled[i], "data");
    }
    await daemon.expect(201, "POST", "/session", account);
    await daemon.expect(413, "POST", "/session", JSON.stringify(account).padEnd(2 ** 14 + 1));
    stalled.forEach((socket) => socket.destroy());
  }));

test("--client-timeout drops the silent and the slow, but no long poll", () =>
  withLimits(["--client-timeout", "2s"], async (daemon) => {
    const { id } = await daemon.submit(endlessSelect((await importStudy(daemon)).id));
    const poll = exchange(daemon, requestHead(daemon, "GET", `/jobs/${id}?wait=2.5`));
    const trickle = async (start) => {
      const { socket, reply } = await openSocket(daemon);
      socket.write(start);
      const drip = setInterval(() => socket.write("x"), 100);
      return reply.finally(() => clearInterval(drip));
    };
    const replies = await Promise.all([
      exchange(daemon),
      trickle("GET /api/v1/health HTTP/1.1\r\nX-Slow: "),
      trickle(requestHead(daemon, "POST", "/files", "Content-Length: 100000")),
    ]);
    assert.deepEqual(replies, ["", "", ""]);
    assert.match(await poll, /^\S+ 200/);
  }));

test("--session-lifetime ends a sign-in", () =>
  withLimits(["--session-lifetime", "1s"], async (daemon) => {
    const account = { name: "ada", password: "correct horse battery" };
    await daemon.expect(201, "POST", "/users", account);
    const { token, created, expires } = await daemon.expect(201, "POST", "/session", account);
    assert.equal(Date.parse(expires) - Date.parse(created), 1000);
    const session = new Client(daemon.url, token);
    await until(async () => (await session.request("GET", "/me")).status === 401);
  }));
