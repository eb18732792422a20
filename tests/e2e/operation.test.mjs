// The command line, the settings, TLS, other origins and the front end's headers.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get } from "node:https";
import { join } from "node:path";
import { test } from "node:test";
import { runProgram, temporaryFolder, withDaemon } from "./harness.mjs";

test("--help lists the commands, and each has help of its own", async () => {
  assert.match((await runProgram(["--version"])).stdout, /^taxashift \d+\.\d+\.\d+\n$/);
  const { stdout } = await runProgram(["--help"]);
  const commands = [...stdout.matchAll(/^ {2}([a-z]+) {2,}/gm)].map((match) => match[1]);
  assert.deepEqual(commands, [
    "serve",
    "run",
    "openapi",
    "user",
    "token",
    "backup",
    "restore",
    "task",
  ]);
  for (const command of commands) {
    const help = await runProgram([command, "--help"]);
    assert.equal(help.code, 0);
    assert.match(help.stdout, new RegExp(`Usage:\\s+taxashift ${command}`));
  }
});

test("the manual lists every setting with its default", async () => {
  const { stdout } = await runProgram(["serve", "--help"]);
  const manual = readFileSync(new URL("../../docs/server/operations.md", import.meta.url), "utf8");
  const settings = [...stdout.matchAll(/^ +(--[a-z-]+).*\((?:default (\S+); )?TAXASHIFT_\w+\)$/gm)];
  assert.ok(settings.length > 20);
  for (const [, flag, fallback = ""] of settings) {
    assert.match(manual, new RegExp(`^\\| \`${flag}[ \`].*?\\| *${fallback} *\\|`, "m"), flag);
  }
});

test("a mistake on the command line is named, with status 2", async () => {
  const data = temporaryFolder();
  const cases = [
    [["sevre"], /no command "sevre"/],
    [["serve"], /--data/],
    [["serve", "--data", data, "--prot", "1"], /--prot/],
    [["serve", "--data", data, "--max-upload", "lots"], /--max-upload takes/],
    [["user", "--data", data, "add"], /add NAME/],
    [["backup", "--data", data], /FILE/],
  ];
  for (const [args, cause] of cases) {
    const { code, stderr } = await runProgram(args);
    assert.equal(code, 2, stderr);
    assert.match(stderr, cause);
  }
});

test("a flag wins over a variable, and a variable over the default", () => {
  const env = { TAXASHIFT_MAX_UPLOAD: "2K", TAXASHIFT_MAX_QUEUED: "7" };
  return withDaemon({ env, args: ["--max-queued", "9"] }, async (daemon) => {
    const { limits } = await daemon.get("/me");
    assert.deepEqual([limits.upload_bytes, limits.queued_jobs], [2048, 9]);
    assert.equal(limits.request_bytes, 1 << 20);
    const port = new URL(daemon.url).port;
    const taken = await runProgram(["serve", "--data", temporaryFolder(), "--port", port]);
    assert.equal(taken.code, 1);
    assert.match(taken.stderr, /already in use/);
  });
});

test("other origins are let in only if they are listed", async () => {
  const allowed = (reply) => reply.headers.get("access-control-allow-origin");
  const listed = { Origin: "https://dashboard.test" };
  await withDaemon({}, async (daemon) => {
    assert.equal(allowed(await daemon.request("GET", "/me", undefined, listed)), null);
    await daemon.expect(403, "OPTIONS", "/jobs", undefined, listed);
  });
  const args = ["--allow-origin", "https://Dashboard.test/", "--allow-origin", "http://other.test"];
  await withDaemon({ args }, async (daemon) => {
    const preflight = await fetch(`${daemon.url}/api/v1/jobs`, {
      method: "OPTIONS",
      headers: listed,
    });
    assert.deepEqual([preflight.status, allowed(preflight)], [204, listed.Origin]);
    assert.match(preflight.headers.get("access-control-allow-headers"), /Authorization/);
    assert.equal(allowed(await daemon.request("GET", "/jobs/0", undefined, listed)), listed.Origin);
    const unlisted = { Origin: "https://dashboard.test.example" };
    assert.equal(allowed(await daemon.request("GET", "/me", undefined, unlisted)), null);
  });
});

test("the page has a strict policy, and its files are cached by tag", () =>
  withDaemon({}, async (daemon) => {
    const page = await fetch(daemon.url);
    const text = await page.text();
    assert.match(page.headers.get("content-security-policy"), /default-src 'self'/);
    assert.doesNotMatch(page.headers.get("content-security-policy"), /unsafe-/);
    assert.equal((await fetch(`${daemon.url}/..%2fmigrations/0001_initial.sql`)).status, 404);
    if (process.env.TAXASHIFT_WEB !== "true") return assert.match(text, /no front end/);
    assert.match(page.headers.get("content-type"), /^text\/html/);
    const headers = { "If-None-Match": page.headers.get("etag") };
    assert.equal((await fetch(daemon.url, { headers })).status, 304);
    assert.equal((await fetch(`${daemon.url}/app.js`, { headers, method: "HEAD" })).status, 200);
  }));

test("with a certificate it speaks TLS", async () => {
  const [certificate, key] = ["cert.pem", "key.pem"].map((name) => join(temporaryFolder(), name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test";
  const names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate];
  execFileSync("openssl", [...request.split(" "), ...names], { stdio: "ignore" });
  await withDaemon({ args: ["--tls-cert", certificate, "--tls-key", key] }, async (daemon) => {
    const headers = { Authorization: `Bearer ${daemon.token}` };
    const options = { ca: readFileSync(certificate), headers, agent: false };
    const [response] = await once(get(`${daemon.url}/api/v1/me`, options), "response");
    assert.equal(response.resume().statusCode, 200);
  });
  const swapped = ["--tls-cert", key, "--tls-key", certificate, "--port", "0"];
  const { code, stderr } = await runProgram(["serve", "--data", temporaryFolder(), ...swapped]);
  assert.equal(code, 1, stderr);
  assert.match(stderr, /PEM files/);
});
