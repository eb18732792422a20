// What is stored stays stored, and what is deleted goes.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, readdirSync, statSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  endlessSelect,
  importStudy,
  quickSelect,
  smallStudy,
  sql,
  untilRunning,
  uploadStudy,
} from "./fixtures.mjs";
import {
  program,
  runProgram,
  startDaemon,
  temporaryFolder,
  until,
  withDaemon,
} from "./harness.mjs";

const folderHas = (data, text) =>
  readdirSync(data).some((name) => readFileSync(join(data, name)).includes(text));

/** Past this size of a file, the daemon's writes fail as on a full disk. */
const limitFiles = (daemon, bytes) =>
  execFileSync("prlimit", ["--pid", `${daemon.child.pid}`, `--fsize=${bytes}:`]);

async function assertRefused(args, cause) {
  const { code, stderr } = await runProgram(args);
  assert.equal(code, 1, stderr);
  assert.match(stderr, cause);
}

test("a second daemon, a newer database and another program's database are refused", async () => {
  const serve = (data) => ["serve", "--data", data, "--port", "0"];
  const data = await withDaemon({}, async (daemon) => {
    await assertRefused(serve(daemon.data), /already serving/);
    await daemon.upload("still.txt", "works");
    return daemon.data;
  });
  sql(data, "PRAGMA user_version = 1000");
  const bytes = readFileSync(join(data, "taxashift.db"));
  await assertRefused(serve(data), /newer version/);
  await assertRefused(["user", "list", "--data", data], /newer version/);
  assert.ok(bytes.equals(readFileSync(join(data, "taxashift.db"))));

  const foreign = temporaryFolder();
  sql(foreign, "CREATE TABLE recipes (name)");
  await assertRefused(serve(foreign), /not a taxashift database/);
});

test("a job under which the daemon keeps dying fails, and the one beside it does not", async (t) => {
  const args = ["--workers", "2"];
  let daemon = await startDaemon({ args });
  t.after(() => daemon.child.kill("SIGKILL"));
  const dataset = (await importStudy(daemon)).id;
  const killer = (await daemon.submit(endlessSelect(dataset))).id;
  const bystander = (await daemon.submit(endlessSelect(dataset))).id;
  for (let crash = 0; crash < 4; crash++) {
    await untilRunning(daemon, killer);
    if (crash < 2) await untilRunning(daemon, bystander);
    else assert.equal((await daemon.get(`/jobs/${bystander}`)).status, "queued");
    await daemon.kill();
    daemon = await startDaemon({ data: daemon.data, args });
  }
  const failed = await daemon.finish(killer);
  assert.equal(failed.status, "failed");
  assert.match(failed.error.detail, /died 4 times/);
  await untilRunning(daemon, bystander);
  await daemon.expect(200, "POST", `/jobs/${bystander}/cancel`);
  await daemon.run(quickSelect(dataset));
  await daemon.stop();
});

test("deleting a dataset erases all that came from it, and nothing else", async () => {
  const data = await withDaemon({}, async (daemon) => {
    const request = await uploadStudy(daemon, { prefix: "confidential" });
    const doomed = await daemon.expect(201, "POST", "/datasets", request);
    const other = { ...(await uploadStudy(daemon)), samples: request.samples };
    const kept = await daemon.expect(201, "POST", "/datasets", other);
    const fit = await daemon.run({ type: "fit", dataset: doomed.id });
    await daemon.run({ type: "forecast", fit: fit.id, taxa: ["confidential1"] });
    const running = await daemon.submit(endlessSelect(doomed.id));
    const poll = daemon.request("GET", `/jobs/${running.id}?wait=300`);
    await untilRunning(daemon, running.id);
    assert.ok(folderHas(daemon.data, "confidential"));

    await daemon.expect(204, "DELETE", `/datasets/${doomed.id}`);
    assert.equal((await poll).status, 404);
    assert.deepEqual((await daemon.get("/jobs")).items, []);
    await daemon.expect(404, "GET", `/files/${request.abundance}`);
    await daemon.get(`/files/${request.samples}`);
    await until(() => !folderHas(daemon.data, "confidential"), "the erasure");
    await daemon.run(quickSelect(kept.id));
    return daemon.data;
  });
  assert.equal(sql(data, "SELECT count(*) FROM blobs WHERE state <> 'kept'"), "0");
  assert.equal(sql(data, "PRAGMA foreign_key_check"), "");
});

test("deleting a dataset also erases its failed imports and the uploads that were replaced", () =>
  withDaemon({}, async (daemon) => {
    const later = { Prefer: "respond-async" };
    const faulty = (name) =>
      daemon.upload("samples.csv", `sample,subject,time,drug\ns1t0,${name},${name},0\n`);
    const fail = async (request) => {
      const job = await daemon.finish(
        (await daemon.expect(202, "POST", "/datasets", request, later)).id,
      );
      assert.equal(job.status, "failed");
      return job.id;
    };
    const request = await uploadStudy(daemon);
    await daemon.expect(422, "POST", "/datasets", {
      ...request,
      samples: await faulty("patient-1"),
    });
    await fail({ ...request, samples: await faulty("patient-2") });
    const unrelated = { ...(await uploadStudy(daemon)), samples: await faulty("other") };
    const kept = await fail(unrelated);
    const { id } = await daemon.expect(201, "POST", "/datasets", request);
    await fail({ revises: id, samples: await faulty("patient-3") });
    const { abundance } = smallStudy();
    await fail({
      revises: id,
      abundance: await daemon.upload("again.csv", abundance),
      samples: await faulty("patient-4"),
    });

    await daemon.expect(204, "DELETE", `/datasets/${id}`);
    assert.deepEqual(
      (await daemon.get("/jobs")).items.map((job) => job.id),
      [kept],
    );
    await daemon.get(`/files/${unrelated.samples}`);
    await until(() => !folderHas(daemon.data, "patient-"), "the erasure");
  }));

test("deleting a study that is being revised erases the uploads of both", () =>
  withDaemon({}, async (daemon) => {
    const { id } = await importStudy(daemon);
    // So long a file keeps the revision from ending first.
    const samples = await daemon.upload("again.csv", smallStudy().samples.padEnd(30 << 20, "\n"));
    await daemon.submit({ type: "import", revises: id, samples });
    await daemon.expect(204, "DELETE", `/datasets/${id}`);
    for (const list of ["/files", "/jobs"]) assert.deepEqual((await daemon.get(list)).items, []);
  }));

test("deleting a study keeps other abundances that were tried with its samples table", () =>
  withDaemon({}, async (daemon) => {
    const request = await uploadStudy(daemon);
    const { id } = await daemon.expect(201, "POST", "/datasets", request);
    const abundance = await daemon.upload("fungi.csv", "sample,a\ns1t0,many\n");
    await daemon.expect(422, "POST", "/datasets", { ...request, abundance });
    await daemon.expect(204, "DELETE", `/datasets/${id}`);
    assert.deepEqual(
      (await daemon.get("/files")).items.map((file) => file.id),
      [abundance],
    );
  }));

test("unused uploads expire, and used ones do not", async () => {
  const { data, study, unused } = await withDaemon({}, async (daemon) => ({
    data: daemon.data,
    study: await importStudy(daemon),
    unused: await daemon.upload("forgotten.txt", "forgotten bytes ".repeat(200_000)),
  }));
  await withDaemon({ data, args: ["--upload-lifetime", "1s"] }, async (daemon) => {
    await until(() => !folderHas(data, "forgotten"), "the expiry");
    await daemon.expect(404, "GET", `/files/${unused}`);
    assert.equal((await daemon.get(`/files/${study.spec.samples}`)).expires, null);
  });
  assert.ok(statSync(join(data, "taxashift.db")).size < 1e6, "the space went back to the disk");
});

test("a full disk gives a clear error, harms nothing, and ends when there is room", async () => {
  const data = await withDaemon({}, async (daemon) => {
    const dataset = (await importStudy(daemon)).id;
    const earlier = await daemon.run(quickSelect(dataset));
    limitFiles(daemon, 2 << 20);
    const stored = [];
    const content = "x".repeat(900_000);
    let reply;
    while ((reply = await daemon.request("POST", "/files", content)).status === 201) {
      assert.ok(stored.push(reply.body.id) < 10);
    }
    assert.equal(reply.status, 507);
    assert.match(reply.body.detail, /disk is full/);
    await daemon.expect(507, "POST", "/files", "x".repeat(3 << 20));
    limitFiles(daemon, 1);
    await daemon.expect(507, "POST", "/jobs", quickSelect(dataset));
    assert.deepEqual(await daemon.result(earlier.id), earlier.result);

    limitFiles(daemon, "unlimited");
    for (const id of stored) assert.equal(await daemon.get(`/files/${id}/content`), content);
    assert.equal((await daemon.get("/files")).items.length, stored.length + 2);
    assert.deepEqual((await daemon.run(quickSelect(dataset))).result, earlier.result);
    return daemon.data;
  });
  assert.equal(sql(data, "PRAGMA integrity_check"), "ok");
  // The reserve refuses what is new, and keeps room for reading and deleting.
  await withDaemon({ data, args: ["--min-free-disk", "4000T"] }, async (daemon) => {
    await daemon.expect(507, "POST", "/files", "x");
    await daemon.expect(507, "POST", "/jobs", { type: "simulate" });
    await daemon.expect(204, "DELETE", `/datasets/${(await daemon.get("/datasets")).items[0].id}`);
  });
});

test("the daemon starts on a full disk, serves what it has, and writes once there is room", async () => {
  const { data, dataset, earlier, table } = await withDaemon({}, async (daemon) => {
    const { id } = await importStudy(daemon, { taxa: 100 });
    const prepared = await daemon.expect(200, "POST", `/datasets/${id}/table?format=tsv`);
    return {
      data: daemon.data,
      dataset: id,
      earlier: await daemon.run(quickSelect(id)),
      table: prepared,
    };
  });
  await withDaemon({ data, wrapper: ["prlimit", "--fsize=1:"] }, async (daemon) => {
    assert.deepEqual(await daemon.result(earlier.id), earlier.result);
    assert.equal(await daemon.expect(200, "POST", `/datasets/${dataset}/table?format=tsv`), table);
    await daemon.expect(507, "POST", "/jobs", quickSelect(dataset));
    limitFiles(daemon, "unlimited");
    await daemon.run(quickSelect(dataset));
  });
  assert.equal(sql(data, "PRAGMA integrity_check; SELECT count(*) FROM jobs"), "ok\n2");
});

test("the daemon starts on a full disk after a crash under a job", async () => {
  const crashing = await startDaemon();
  const dataset = (await importStudy(crashing)).id;
  const { id } = await crashing.submit(endlessSelect(dataset));
  await untilRunning(crashing, id);
  await crashing.kill();
  await withDaemon({ data: crashing.data, wrapper: ["prlimit", "--fsize=1:"] }, (daemon) =>
    daemon.expect(200, "POST", `/datasets/${dataset}/series`),
  );
});

test("a signal leaves no part of a backup", () =>
  withDaemon({}, async (daemon) => {
    await daemon.upload("large", Buffer.alloc(64 << 20));
    for (const signal of ["SIGTERM", "SIGHUP"]) {
      const folder = temporaryFolder();
      const watcher = watch(folder);
      const backup = spawn(program, ["backup", "--data", daemon.data, join(folder, "copy.db")]);
      const ended = once(backup, "exit");
      await once(watcher, "change");
      backup.kill(signal);
      watcher.close();
      const [code] = await ended;
      assert.deepEqual(readdirSync(folder), code === 0 ? ["copy.db"] : []);
    }
  }));

test("a job that ends on a full disk is marked failed once there is room", () =>
  // The short lifetime makes the daemon tidy up every second.
  withDaemon({ args: ["--upload-lifetime", "1s"] }, async (daemon) => {
    const job = await until(async () => {
      const { id } = await daemon.submit({ type: "simulate", taxa: 200 });
      limitFiles(daemon, 1);
      await until(() => daemon.log.some((line) => line.includes(`"job","id":"${id}"`)), "its end");
      limitFiles(daemon, "unlimited");
      // One that was stored before the limit came shows nothing, and another is tried.
      const ended = await daemon.finish(id);
      return ended.status !== "succeeded" && ended;
    });
    assert.deepEqual([job.status, job.error.status, job.dataset], ["failed", 507, null]);
  }));

test("a backup made while serving restores users, data, models and unfinished jobs", async () => {
  const backup = join(temporaryFolder(), "backup.db");
  const original = await withDaemon({}, async (daemon) => {
    const study = await importStudy(daemon);
    const fit = await daemon.run({ type: "fit", dataset: study.id });
    const forecast = await daemon.run({ type: "forecast", fit: fit.id });
    const running = await daemon.submit(endlessSelect(study.id));
    let outcome;
    const command = ["backup", "--data", daemon.data, backup];
    runProgram(command).then((ended) => (outcome = ended));
    while (!outcome) await daemon.upload("meanwhile.txt", "x".repeat(10_000));
    assert.equal(outcome.code, 0, outcome.stderr);
    await assertRefused(command, /already exists/);
    await assertRefused(["restore", "--data", daemon.data, backup], /already exists/);
    return { token: daemon.token, study, fit, forecast, running };
  });
  assert.equal(statSync(backup).mode & 0o077, 0);

  const data = join(temporaryFolder(), "restored");
  const cut = `${backup}.cut`;
  writeFileSync(cut, readFileSync(backup).subarray(0, 100_000));
  await assertRefused(["restore", "--data", data, cut], /malformed|damaged/);
  assert.ok(!existsSync(join(data, "taxashift.db")));
  assert.equal((await runProgram(["restore", "--data", data, backup])).code, 0);
  await withDaemon({ data, token: original.token }, async (daemon) => {
    assert.deepEqual(await daemon.get(`/datasets/${original.study.id}`), original.study);
    assert.deepEqual(await daemon.result(original.forecast.id), original.forecast.result);
    await untilRunning(daemon, original.running.id);
    await daemon.expect(200, "POST", `/jobs/${original.running.id}/cancel`);
    const again = await daemon.run({ type: "forecast", fit: original.fit.id });
    assert.deepEqual(again.result, original.forecast.result);
  });
});
