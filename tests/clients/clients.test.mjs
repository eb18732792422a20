// Usage: clients.test.mjs python|r
// Installs a client package, runs its own tests, and tries what only another process can see.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, readdirSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { reference, startDaemon, temporaryFolder, until, withDaemon } from "../e2e/harness.mjs";
import { copyOfClients, environment, languages, run, source } from "./languages.mjs";

const name = process.argv[2];
const language = languages[name];
const { clean, description, call, caught } = {
  python: {
    clean: /\n\d+ passed in /,
    description: "clients/python/pyproject.toml",
    call: (code) => `import taxashift\nprint(taxashift.${code})`,
    caught: (code) =>
      `import taxashift\ntry: taxashift.${code}\n` +
      `except KeyboardInterrupt: print("interrupted", flush=True); input()`,
  },
  r: {
    clean: /\nStatus: OK\n[^]*FAIL 0 \| WARN 0 \| SKIP 0/,
    description: "clients/r/DESCRIPTION",
    call: (code) => `taxashift::${code}`,
    caught: (code) =>
      `tryCatch(taxashift::${code}, interrupt = function(signal) {` +
      `cat("interrupted\\n"); readLines(file("stdin"), 1) })`,
  },
}[name];

const repository = await copyOfClients();
const installed = await language.install(repository);
const daemon = await startDaemon();
const at = (url, token = daemon.token) => ({ TAXASHIFT_URL: url, TAXASHIFT_TOKEN: token });
const places = { "the program": {}, "a server": at(daemon.url) };
const script = (code, env, cwd) =>
  run(language.script(code), { env: { ...installed, ...env }, cwd });

test("has the program's version", async () => {
  const { version } = await daemon.get("/health");
  assert.equal(/^version\W+([\d.]+)/im.exec(readFileSync(source(description), "utf8"))[1], version);
});

test("the built package passes its own checks", async () => {
  const env = { TAXASHIFT_TEST_URL: daemon.url, TAXASHIFT_TEST_TOKEN: daemon.token };
  assert.match(await language.check(repository, env), clean);
});

test(
  "the manual's example finds what is known of the diet study",
  { skip: !reference },
  async () => {
    const page = readFileSync(source("docs/reference/clients.md"), "utf8");
    const [, code] = new RegExp("```" + name + "\\n([^]*?)```").exec(page);
    assert.ok(code.trim().split("\n").length < 10);
    const outputs = [];
    for (const env of Object.values(places)) {
      outputs.push((await script(code, env, join(reference, "studies/diet"))).stdout);
    }
    assert.equal(outputs[1], outputs[0]);
    assert.match(outputs[0], /Otu000011 +down/);
    assert.match(outputs[0], /Otu000039 +up/);
  },
);

function childrenOf(pid) {
  return readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
}

for (const [place, env] of Object.entries(places)) {
  test(`long work in ${place} shows progress, and an interrupt ends it`, async (t) => {
    const TMPDIR = temporaryFolder();
    const [command, ...args] = language.script(
      caught("plan_study(subjects=200, taxa=2000, repeats=1000, workers=1)"),
    );
    const child = spawn(command, args, { env: { ...environment, ...installed, ...env, TMPDIR } });
    t.after(() => child.kill());
    let said = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (said += text));
    const hear = async (words) => {
      await until(() => words.test(said) || child.exitCode !== null, words);
      assert.match(said, words);
    };
    const folders = () =>
      [TMPDIR, ...readdirSync(TMPDIR).map((one) => join(TMPDIR, one))]
        .filter((path) => statSync(path).isDirectory())
        .flatMap((path) => readdirSync(path).map((one) => join(path, one)))
        .filter((path) => /\/taxashift-[^/]*$/.test(path));

    await hear(/power \[[# ]+\] +\d+%\n/);
    const children = childrenOf(child.pid);
    const modes = folders().map((path) => statSync(path).mode & 0o777);
    assert.deepEqual([children.length, modes], env.TAXASHIFT_URL ? [0, []] : [1, [0o700]]);
    child.kill("SIGINT");
    await hear(/interrupted/);
    assert.deepEqual([children.filter((pid) => existsSync(`/proc/${pid}`)), folders()], [[], []]);
    if (env.TAXASHIFT_URL) {
      const [{ id }] = (await daemon.get("/jobs?type=power")).items;
      assert.equal((await daemon.finish(id)).status, "cancelled");
    }
    child.stdin.end("\n");
    await once(child, "close");
  });
}

/** Gives the address of a stand-in, which lasts as long as the test. */
async function standIn(t, handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

test("waits when told to, and makes one job although a reply is lost", async (t) => {
  let submissions = 0;
  const url = await standIn(t, async (request, response) => {
    const body = request.method === "POST" ? await buffer(request) : undefined;
    const key = body && { "Idempotency-Key": request.headers["idempotency-key"] };
    const reply = await daemon.request(request.method, request.url.slice(7), body, key);
    if (body && ++submissions === 1) {
      response.writeHead(503, { "Content-Type": "application/problem+json", "Retry-After": 0 });
      response.end('{"detail": "Later."}');
    } else {
      response.writeHead(reply.status, { "Content-Type": reply.headers.get("content-type") });
      response.end(reply.text);
    }
  });
  await script(call('simulate_study(taxa=20, name="once")'), at(url));
  const { items } = await daemon.get("/datasets");
  assert.deepEqual([submissions, items.filter((one) => one.name === "once").length], [2, 1]);
});

test("follows no redirect with its token", async (t) => {
  const paths = [];
  const url = await standIn(t, (request, response) => {
    paths.push(request.url);
    response.writeHead(302, { Location: "/elsewhere" }).end();
  });
  await assert.rejects(script(call("simulate_study()"), at(url)), /answered 302/);
  assert.deepEqual(paths, ["/api/v1/me"]);
});

test("names the limit that a file is past", () =>
  withDaemon({ args: ["--max-upload", "1K"] }, (small) =>
    assert.rejects(
      script(call(`import_study("${source("README.md")}")`), at(small.url, small.token)),
      /README.md has [\d,]+ bytes, and the server takes 1,024/,
    ),
  ));

test("the daemon then stops cleanly", () => daemon.stop());
