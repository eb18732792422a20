// HTTP as unusual clients and proxies speak it.
import assert from "node:assert/strict";
import { networkInterfaces } from "node:os";
import { test } from "node:test";
import { endlessSelect, importStudy, openSocket, requestHead } from "./fixtures.mjs";
import { Client, startDaemon, withDaemon } from "./harness.mjs";

const daemon = await startDaemon();
const account = { name: "ada", password: "correct horse battery" };

async function send(...lines) {
  const { socket, reply } = await openSocket(daemon);
  socket.write(lines.join("\r\n"));
  return reply;
}

test("a client that closes its sending side still gets its reply, whole", async () => {
  await daemon.expect(201, "POST", "/users", account);
  const { id, spec } = await importStudy(daemon, { taxa: 300 });
  const job = await daemon.submit(endlessSelect(id));
  for (const [status, method, path, body = ""] of [
    [200, "GET", `/files/${spec.abundance}/preview`],
    [200, "POST", `/datasets/${id}/table`],
    [201, "POST", "/datasets", JSON.stringify({ revises: id })],
    [201, "POST", "/session", JSON.stringify(account)],
    [200, "GET", `/jobs/${job.id}?wait=0.4`],
  ]) {
    const { socket, reply } = await openSocket(daemon);
    socket.end(requestHead(daemon, method, path, `Content-Length: ${body.length}`) + body);
    const [head, content] = (await reply).split("\r\n\r\n");
    assert.match(head, new RegExp(`^HTTP/1.1 ${status}`), path);
    assert.equal(typeof JSON.parse(content), "object");
  }
  await daemon.expect(200, "POST", `/jobs/${job.id}/cancel`);
});

test("a target may be a whole URL", async () => {
  const line = "GET HTTP://localhost:8080/api/v1/health HTTP/1.1";
  assert.match(await send(line, "Host: localhost", "Connection: close", "\r\n"), /"status":"ok"/);
});

test("a request with no one host or length is refused, and its connection closed", async () => {
  const ask = (version, ...headers) =>
    send(`GET /api/v1/health HTTP/${version}`, ...headers, "", "0\r\n\r\n");
  assert.match(await ask("1.0"), /^\S+ 200/);
  const twice = ["Content-Length: 5", "Content-Length: 5"];
  assert.match(await ask("1.1", "Host: a", "Connection: close", ...twice), /^\S+ 200/);
  for (const headers of [
    [],
    ["Host: a", "Host: b"],
    ["Host: a", "Content-Length: 0", "Content-Length: 5"],
    ["Host: a", "Content-Length: 5", "Transfer-Encoding: chunked"],
  ]) {
    assert.deepEqual(
      (await ask("1.1", ...headers)).match(/HTTP\S+ \d+/g),
      ["HTTP/1.1 400"],
      `${headers}`,
    );
  }
});

test("Allow names HEAD beside GET", async () => {
  const { status, headers } = await daemon.request("PUT", "/jobs");
  assert.deepEqual([status, headers.get("allow")], [405, "GET, HEAD, POST"]);
});

const hasIPv6 = Object.values(networkInterfaces())
  .flat()
  .some(({ address }) => address === "::1");

test("a proxy on 127.0.0.1 is trusted by a socket for IPv6 too", { skip: !hasIPv6 }, () =>
  withDaemon({ args: ["--host", "::ffff:127.0.0.1", "--allow-plain-http"] }, async ({ url }) => {
    const proxy = new Client(`http://127.0.0.1:${new URL(url).port}`);
    const guess = (address) =>
      proxy.request("POST", "/session", account, { "X-Forwarded-For": address });
    const replies = await Promise.all(Array.from({ length: 8 }, () => guess("192.0.2.1")));
    assert.ok(replies.some(({ status }) => status === 429));
    assert.equal((await guess("192.0.2.2")).status, 401);
  }),
);

test("the daemon then stops cleanly", () => daemon.stop());
