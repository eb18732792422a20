// Starts real daemons on free loopback ports, and talks to them. The program is $TAXASHIFT_PROGRAM.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const program = resolve(process.env.TAXASHIFT_PROGRAM ?? "build/taxashift");

/** The folder of real studies, or undefined. */
export const reference = process.env.TAXASHIFT_REFERENCE || undefined;

const suppressions = fileURLToPath(new URL("tsan-suppressions.txt", import.meta.url));
const sanitizerSettings = {
  G_SLICE: "always-malloc",
  UBSAN_OPTIONS: "halt_on_error=1:print_stacktrace=1",
  TSAN_OPTIONS: `suppressions='${suppressions}':atexit_sleep_ms=0:halt_on_error=1`,
};

const running = new Set();
const folders = [];

process.on("exit", () => {
  running.forEach((child) => child.kill("SIGKILL"));
  folders.forEach((folder) => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
});
process.on("SIGTERM", () => process.exit(1));

/** A new folder, removed when the test's process ends. */
export function temporaryFolder() {
  folders.push(mkdtempSync(join(tmpdir(), "taxashift-test-")));
  return folders.at(-1);
}

/** Polls until `probe` gives something true, and returns that. */
export async function until(probe, what = "a condition") {
  const deadline = Date.now() + 120_000;
  for (;;) {
    const value = await probe();
    if (value) return value;
    assert.ok(Date.now() < deadline, `timed out waiting for ${what}`);
    await sleep(10);
  }
}

/** Runs a command of the program to its end. */
export function runProgram(args, { input = "", env = {}, wrapper = [] } = {}) {
  return new Promise((done) => {
    const options = { env: { ...process.env, ...env }, timeout: 120_000, maxBuffer: 1 << 28 };
    const [command, ...rest] = [...wrapper, program, ...args];
    const child = execFile(command, rest, options, (error, stdout, stderr) =>
      done({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}

/** One token's view of a daemon. Paths are those below /api/v1. */
export class Client {
  constructor(url, token) {
    this.url = url;
    this.token = token;
  }

  /** A body that is not text or bytes is sent as JSON. Gives {status, headers, text, body}. */
  async request(method, path, body, headers = {}) {
    const raw = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: { ...(this.token && { Authorization: `Bearer ${this.token}` }), ...headers },
      body: raw ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = text !== "" && /json/.test(response.headers.get("content-type"));
    return {
      status: response.status,
      headers: response.headers,
      text,
      body: isJson ? JSON.parse(text) : text,
    };
  }

  /** The body of a reply that must have this status. */
  async expect(status, method, path, body, headers) {
    const reply = await this.request(method, path, body, headers);
    assert.equal(reply.status, status, `${method} ${path}: ${reply.text.slice(0, 2000)}`);
    return reply.body;
  }

  get(path) {
    return this.expect(200, "GET", path);
  }

  /** Returns the file's id. */
  async upload(name, content) {
    return (await this.expect(201, "POST", `/files?name=${encodeURIComponent(name)}`, content)).id;
  }

  uploadPath(path) {
    return this.upload(basename(path), readFileSync(path));
  }

  /** Uploads `paths`, such as {abundance, samples}, and imports them. Returns the dataset. */
  async importPaths(paths, settings) {
    const request = { ...settings };
    for (const [role, path] of Object.entries(paths)) request[role] = await this.uploadPath(path);
    return this.expect(201, "POST", "/datasets", request);
  }

  submit(spec) {
    return this.expect(202, "POST", "/jobs", spec);
  }

  /** The job, once it has ended. */
  finish(id) {
    return until(async () => {
      const job = await this.get(`/jobs/${id}?wait=60`);
      return job.finished && job;
    }, `job ${id}`);
  }

  /** The result of a job that must succeed. */
  async result(id) {
    const job = await this.finish(id);
    assert.equal(job.status, "succeeded", JSON.stringify(job.error));
    return this.get(`/jobs/${id}/result`);
  }

  /** Runs a job that must succeed. Gives {id, result}. */
  async run(spec) {
    const { id } = await this.submit(spec);
    return { id, result: await this.result(id) };
  }

  /** A client for a new named token; an administrator may name another `user`. */
  async withToken(fields = {}) {
    const { token } = await this.expect(201, "POST", "/tokens", { name: "test", ...fields });
    return new Client(this.url, token);
  }

  /** A client for a new user. */
  async addUser(name, fields = {}) {
    await this.expect(201, "POST", "/users", { name, ...fields });
    return this.withToken({ user: name });
  }

  /** The metrics, by name with labels. */
  async metrics() {
    const lines = (await this.get("/metrics")).split("\n").filter((line) => /^[a-z]/.test(line));
    return Object.fromEntries(
      lines.map((line) => line.split(" ")).map(([name, value]) => [name, Number(value)]),
    );
  }
}

/** A running daemon, which is also the administrator's client. `log` holds its standard error. */
class Daemon extends Client {
  /** Sends SIGTERM. A sanitizer's finding makes the exit status, and so this, fail. */
  async stop() {
    this.child.kill("SIGTERM");
    const [code, signal] = await this.closed;
    assert.equal(code ?? signal, 0, unstructured(this.log));
  }

  async kill() {
    this.child.kill("SIGKILL");
    const [, signal] = await this.closed;
    assert.equal(signal, "SIGKILL", unstructured(this.log));
  }
}

function unstructured(log) {
  return log.filter((line) => !line.startsWith("{")).join("\n");
}

/**
 * Starts `taxashift serve`, by default on a new folder. `wrapper` is a command that execs the rest,
 * such as prlimit; `token` stands in for admin.token.
 */
export async function startDaemon({ data, args = [], env = {}, wrapper = [], token } = {}) {
  data ??= join(temporaryFolder(), "data");
  const [command, ...rest] = [...wrapper, program, "serve", "--data", data, "--port", "0", ...args];
  const child = spawn(command, rest, {
    env: { ...process.env, ...sanitizerSettings, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  running.add(child);
  const closed = once(child, "close").finally(() => running.delete(child));
  const log = [];
  createInterface({ input: child.stderr }).on("line", (line) => {
    log.push(line);
    // Whatever is not a log line is a crash or a sanitizer's report.
    if (!line.startsWith("{")) console.error(line);
  });
  const [line] = await Promise.race([
    once(createInterface({ input: child.stdout }), "line"),
    closed.then(() => [""]),
  ]);
  const url = /https?:\S+/.exec(line)?.[0];
  assert.ok(url, `the daemon did not start: ${log.join("\n")}`);
  token ??= readFileSync(join(data, "admin.token"), "utf8").trim();
  return Object.assign(new Daemon(url, token), { data, child, closed, log });
}

/** Runs `body` with a daemon that must then stop cleanly, and returns what it returns. */
export async function withDaemon(options, body) {
  const daemon = await startDaemon(options);
  let value;
  try {
    value = await body(daemon);
  } catch (error) {
    daemon.child.kill("SIGKILL");
    throw error;
  }
  await daemon.stop();
  return value;
}
