// --max-memory bounds the whole process, whatever its users ask for.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { trial } from "../bench/trial.mjs";
import {
  endlessSelect,
  importStudy,
  manyMeasurements,
  openSocket,
  quickSelect,
  requestHead,
  smallStudy,
  sql,
  untilRunning,
  uploadStudy,
} from "./fixtures.mjs";
import { runProgram, until, withDaemon } from "./harness.mjs";
import { analyses, denseStudy, formats, range, uploadCourses, uploadDense } from "./heavy.mjs";
import { childrenOf, mebibytesOf, peakDuring } from "./usage.mjs";

const uploadLines = (user, lines) =>
  user.upload("table.csv.gz", gzipSync(lines.join("\n"), { level: 1 }));
const create = async (user, request) => (await user.expect(201, "POST", "/datasets", request)).id;

/** Runs `body`, and holds the daemon's peak to the limit and what lies outside it. */
function within(mebibytes, body, args = [], wrapper = []) {
  return withDaemon(
    { args: ["--max-memory", `${mebibytes}M`, ...args], wrapper },
    async (daemon) => {
      const peak = await peakDuring(daemon, () => body(daemon));
      console.log(`peak ${Math.round(peak)} MiB of ${mebibytes}`);
      assert.ok(peak <= mebibytes + 128, `the peak was ${peak} MiB`);
      await until(
        async () => (await daemon.metrics()).taxashift_taken_bytes === 0,
        "all memory back",
      );
    },
  );
}

async function post(user, path, body = "") {
  const { socket } = await openSocket(user);
  socket.write(requestHead(user, "POST", path, `Content-Length: ${body.length}`) + body);
  return socket;
}

/** Asks, and reads only the start of the reply. */
async function leaveUnread(user, path) {
  const socket = await post(user, path);
  const [start] = await once(socket, "data");
  socket.pause();
  assert.match(start.toString(), /^\S+ 200/);
  return socket;
}

test("small files that unpack to much get the memory that there is, or 413", () =>
  within(128, async (daemon) => {
    const fits = await uploadDense(daemon, { subjects: 40, visits: 20, taxa: 2000 });
    const huge = await uploadDense(daemon, { subjects: 150, visits: 20, taxa: 2000 });
    const both = (request) => [
      daemon.request("GET", `/files/${request.abundance}/preview`),
      daemon.request("POST", "/datasets", request),
    ];
    const replies = await Promise.all([fits, fits, huge, huge].flatMap(both));
    assert.deepEqual(
      replies.map(({ status }) => status),
      [200, 201, 200, 201, 413, 413, 413, 413],
    );
    for (const { body } of replies.slice(4))
      assert.match(body.detail, /^counts .* 112\.0.MiB .*--max-memory/);
    const job = await daemon.submit({ type: "import", ...fits });
    assert.equal((await daemon.result(job.id)).facts.num_taxa, 2000);
  }));

test("imports and previews wait for the memory that a job holds, unless their client leaves", () =>
  within(
    64,
    async (daemon) => {
      // Reading so large a file starts with all the memory.
      const abundance = await daemon.upload(
        "padded.csv",
        smallStudy().abundance.padEnd(6 << 20, "\n"),
      );
      const request = { ...(await uploadStudy(daemon)), abundance };
      const holder = await daemon.submit(endlessSelect(await create(daemon, request)));
      await untilRunning(daemon, holder.id);
      const queued = async () => (await daemon.metrics()).taxashift_queued_jobs;
      const { id } = await daemon.submit({ type: "import", ...request });
      await daemon.expect(503, "GET", `/files/${request.abundance}/preview`);
      assert.equal(await queued(), 1);

      const socket = await post(daemon, "/datasets", JSON.stringify(request));
      await until(async () => (await queued()) === 2, "the second import");
      socket.destroy();
      await until(async () => (await queued()) === 1, "its end");
      await daemon.expect(200, "POST", `/jobs/${holder.id}/cancel`);
      await daemon.result(id);
      assert.equal((await daemon.get("/datasets")).items.length, 2);
    },
    ["--client-timeout=5s"],
  ));

test("a design check ends, with no reply, when its client leaves", () =>
  within(2048, async (daemon) => {
    const dataset = await create(
      daemon,
      await uploadDense(daemon, { subjects: 100, visits: 400, taxa: 8 }),
    );
    const taken = async () => (await daemon.metrics()).taxashift_taken_bytes;
    await until(async () => (await taken()) === 0, "the import's end");
    const socket = await post(daemon, `/datasets/${dataset}/design`);
    await until(taken, "the start");
    socket.destroy();
    const line = await until(() => daemon.log.find((text) => text.includes("/design")), "the end");
    assert.equal(JSON.parse(line).status, 0);
  }));

test("every format of abundances draws on the limit", () =>
  within(32, async (daemon) => {
    for (const format of Object.keys(formats)) {
      const fits = await uploadDense(daemon, { subjects: 10, visits: 20, taxa: 500 }, format);
      const large = await uploadDense(daemon, { subjects: 30, visits: 20, taxa: 1000 }, format);
      const dataset = await create(daemon, fits);
      await daemon.expect(413, "GET", `/files/${large.abundance}/preview`);
      await daemon.expect(413, "POST", "/datasets", large);
      await daemon.expect(413, "POST", "/datasets", { revises: dataset, ...large });
    }
  }));

test("the tables of one import share the limit, and cells that hold no number count", () =>
  within(64, async (daemon) => {
    const study = await uploadDense(daemon, { subjects: 4, visits: 2, taxa: 2 });
    const table = (key, id) =>
      uploadLines(daemon, [`${key},note`, ...range(40, (i) => `${id}${i},${"x".repeat(1e5)}${i}`)]);
    const [subjects, taxonomy] = [await table("subject", "host"), await table("taxon", "t")];
    await create(daemon, { ...study, subjects });
    await daemon.expect(413, "POST", "/datasets", { ...study, subjects, taxonomy });

    const rows = range(900, (i) => `s${i}${(",1" + ",".repeat(49)).repeat(20)}`);
    const abundance = await uploadLines(daemon, [`sample,${range(1000, (j) => `t${j}`)}`, ...rows]);
    await daemon.expect(413, "POST", "/datasets", { ...study, abundance });
  }));

test("cached datasets count with their names and courses", () =>
  within(512, async (daemon) => {
    const small = await uploadDense(daemon, { subjects: 4, visits: 2, taxa: 2 });
    const named = range(100, (j) => `${"x".repeat(1e5)}${j},1,1`);
    const cached = async () => (await daemon.metrics()).taxashift_cache_bytes;
    await create(daemon, { ...small, schedule: await uploadCourses(daemon, 10_000) });
    assert.ok((await cached()) > 40_000 * 32);
    await create(daemon, {
      ...small,
      abundance: await uploadLines(daemon, ["taxon,s0,s1", ...named]),
    });
    assert.ok((await cached()) > 100 * 1e5);
  }));

test("ids, long names and courses count too, though they are no abundances", () =>
  within(128, async (daemon) => {
    const study = await uploadDense(daemon, { subjects: 2000, visits: 2, taxa: 2 });
    const gzipped = (lines) => uploadLines(daemon, lines);
    const ids = range(500_000, (j) => `k__Bacteria;g__G${j};s__S${j}`);
    for (const change of [
      { abundance: await gzipped(["taxon,s0,s1", ...ids.map((id) => `${id},1,1`)]) },
      {
        abundance: await gzipped([
          `sample,${ids}`,
          ...["s0", "s1"].map((id) => id + ",1".repeat(ids.length)),
        ]),
      },
      {
        abundance: await gzipped([
          "taxon,s0,s1",
          ...range(600, (j) => `${"x".repeat(1e5)}${j},1,1`),
        ]),
      },
      {
        abundance: await gzipped([
          "taxon,s0,s1",
          ...range(60_000, (j) => `${range(16, (rank) => `N${rank}x${j}`).join(";")},1,1`),
        ]),
      },
      { schedule: range(2400, (start) => ({ name: "dose", start, end: start + 0.5 })) },
    ]) {
      await daemon.expect(413, "POST", "/datasets", { ...study, ...change });
    }
  }));

test("large specs take no memory while they are queued, nor in a list", () =>
  within(128, async (daemon) => {
    const request = await uploadStudy(daemon);
    const spec = endlessSelect((await importStudy(daemon)).id);
    spec.prepare = { exclude: { taxa: range(40_000, () => "taxon8") } };
    const jobs = [];
    for (let i = 0; i < 30; i++) jobs.push(await daemon.submit(spec));
    assert.equal((await daemon.get("/jobs?limit=60")).items.length, 30);
    for (const { id } of jobs.reverse()) await daemon.expect(204, "DELETE", `/jobs/${id}`);
    await daemon.expect(413, "POST", "/datasets", {
      ...request,
      schedule: range(340_000, () => ({})),
    });
  }));

test("a tiny step, a sparse table kept whole and huge names are refused before they run", () =>
  within(128, async (daemon) => {
    const refuse = async (path, body) =>
      assert.match((await daemon.expect(413, "POST", path, body)).detail, /of memory/);

    const schedule = range(30, (i) => ({ name: `dose${i}`, start: i / 10, end: 3 }));
    const small = await uploadDense(daemon, { subjects: 40, visits: 4, taxa: 4 });
    const dosed = await create(daemon, { ...small, schedule });
    const prepare = { step: 4e-5 };
    await refuse("/jobs", {
      type: "fit",
      dataset: dosed,
      prepare,
      model: { learner: "boosted_trees" },
    });
    for (const view of ["table", "series"]) await refuse(`/datasets/${dosed}/${view}`, { prepare });

    const { samples } = await uploadDense(daemon, { subjects: 500, visits: 10, taxa: 1 });
    const biom = {
      matrix_type: "sparse",
      shape: [20_000, 5000],
      rows: range(20_000, (j) => ({ id: `t${j}` })),
      columns: range(5000, (i) => ({ id: `s${i}` })),
      data: range(40_000, (k) => [k >> 1, k % 5000, 1 + (k % 7)]),
    };
    const sparse = await create(daemon, {
      ...small,
      samples,
      abundance: await daemon.upload("table.biom", JSON.stringify(biom)),
    });
    await refuse(`/datasets/${sparse}/design`, { prepare: { min_prevalence: 0 } });

    const named = await importStudy(daemon, { prefix: "x".repeat(120_000), taxa: 4 });
    await refuse("/jobs", { type: "select", dataset: named.id, horizon: 500 });
  }));

test("a fit with 100,000 courses and a small step ends when it is cancelled", () =>
  within(
    1024,
    async (daemon) => {
      const small = await uploadDense(daemon, { subjects: 12, visits: 4, taxa: 4 });
      const schedule = await uploadCourses(daemon, 100_000);
      const dataset = (await daemon.expect(201, "POST", "/datasets", { ...small, schedule })).id;
      for (const learner of ["linear", "boosted_trees"]) {
        const { id } = await daemon.submit({
          type: "fit",
          dataset,
          prepare: { step: 4e-5 },
          model: { learner },
        });
        await daemon.get(`/jobs/${id}?wait=0.5`);
        await daemon.expect(200, "POST", `/jobs/${id}/cancel`);
        await until(async () => (await daemon.metrics()).taxashift_running_jobs === 0, "the stop");
      }
      // Courses times steps, with no checkpoint, would use up the cap on processor time.
      const model = { learner: "boosted_trees", settings: { rounds: 1 } };
      await daemon.run({ type: "fit", dataset, prepare: { step: 4e-5 }, model });
      const many = await uploadDense(daemon, { subjects: 2, visits: 120, taxa: 4 });
      const { id } = await daemon.expect(201, "POST", "/datasets", { ...many, schedule });
      assert.match(
        (await daemon.expect(413, "POST", "/jobs", { type: "fit", dataset: id })).detail,
        /as one course/,
      );
    },
    [],
    ["prlimit", "--cpu=30"],
  ));

test("a forecast's TSV of five million rows is streamed", () =>
  within(320, async (daemon) => {
    const dataset = await create(
      daemon,
      await uploadDense(daemon, { subjects: 100, visits: 4, taxa: 2000 }),
    );
    const { id } = await daemon.submit({ type: "forecast", fit: { dataset }, horizon: 25 });
    assert.equal((await daemon.finish(id)).status, "succeeded");
    const reply = await fetch(`${daemon.url}/api/v1/jobs/${id}/result?format=tsv`, {
      headers: { Authorization: `Bearer ${daemon.token}` },
    });
    let lines = 0;
    for await (const part of reply.body) {
      for (let at = -1; (at = part.indexOf(10, at + 1)) >= 0;) lines++;
    }
    assert.equal(lines, 1 + 100 * 25 * 2000);
  }));

test("a refusal suggests only what the job has", () =>
  within(1, async (daemon) => {
    const { id: dataset } = await importStudy(daemon);
    const amounts = await create(daemon, { revises: dataset, scale: "absolute" });
    const { network, fit } = analyses({ dataset, amounts });
    const advice = async (spec) => (await daemon.expect(413, "POST", "/jobs", spec)).detail;
    const boosted = { dataset, model: { learner: "boosted_trees" } };
    for (const spec of [network, fit])
      assert.match(await advice(spec), /least prevalence.*times\.$/);
    assert.match(await advice({ type: "forecast", fit: boosted }), /take the response curves/);
    assert.match(
      await advice({ type: "simulate", taxa: 5000 }),
      /fewer taxa, subjects or times\.$/,
    );
  }));

// Each study makes another part of the estimates the largest.
for (const [what, shape, jobs] of [
  [
    "values",
    { subjects: 40, visits: 20, taxa: 4000 },
    "select presence compare community sensitivity fit forecast counterfactual evaluate power",
  ],
  ["measurements", { subjects: 40, visits: 5, taxa: 2000, measurements: 1000 }, "host"],
  ["subjects", { subjects: 6000, visits: 2, taxa: 1000, batches: 10 }, "select presence"],
  ["visits", { subjects: 30, visits: 400, taxa: 8 }, "select"],
  ["batches", { subjects: 400, visits: 20, taxa: 8, batches: 400 }, "select network"],
  ["courses", { subjects: 10, visits: 9, taxa: 8, courses: 100_000 }, "network power"],
]) {
  test(`jobs on a study with many ${what} take no more than their estimates`, async () => {
    // With the limit low, what is freed goes back to the system at once.
    const args = ["--workers=1", "--max-memory=1G"];
    const { data, specs } = await withDaemon({}, async (daemon) => {
      const request = await uploadDense(daemon, { zeros: 0.2, ...shape });
      if (shape.courses) request.schedule = await uploadCourses(daemon, shape.courses);
      if (shape.measurements) {
        const table = manyMeasurements(denseStudy(shape).samples, shape.measurements);
        request.measurements = await daemon.upload("host.csv", table);
      }
      const dataset = await create(daemon, request);
      const amounts = await create(daemon, { ...request, scale: "absolute" });
      return { data: daemon.data, specs: analyses({ dataset, amounts }) };
    });
    for (const name of jobs.split(" ")) {
      const { id, used } = await withDaemon({ data, args }, async (daemon) => {
        const idle = mebibytesOf(daemon);
        let job;
        const peak = await peakDuring(daemon, async () => {
          job = await daemon.finish((await daemon.submit(specs[name])).id);
        });
        // Made-up counts owe nothing to the visit before, which a network finds out only late.
        if (job.error) assert.match(job.error.detail, /too far apart for links/);
        return { id: job.id, used: peak - idle };
      });
      const estimate = sql(data, `SELECT cost_bytes FROM jobs WHERE id = '${id}'`) / 2 ** 20;
      const figures = `${name}: ${Math.round(used)} MiB of an estimated ${Math.round(estimate)}`;
      console.log(figures);
      // The program's own code and buffers come on top.
      assert.ok(used <= estimate + 24, figures);
    }
  });
}

test("a network on a long study is not refused for memory that it would never use", () =>
  within(128, async (daemon) => {
    const { abundance, samples, interventions } = trial({
      subjects: 10,
      visits: 200,
      taxa: 20,
      interventions: 3,
    });
    const dataset = await create(daemon, {
      abundance: await daemon.upload("counts.csv", abundance),
      samples: await daemon.upload("samples.csv", samples),
      interventions,
      scale: "absolute",
    });
    await daemon.run({ type: "network", dataset });
  }));

/** A job that needs hundreds of MiB for its result, and expects a few. */
async function longNamed(user, length) {
  const study = await importStudy(user, { prefix: "x".repeat(length), taxa: 100 });
  return { type: "evaluate", dataset: study.id };
}

test("a job that outgrows its estimate and the limit fails alone", () =>
  within(
    512,
    async (daemon) => {
      const bystander = await daemon.submit(endlessSelect((await importStudy(daemon)).id));
      const request = await uploadDense(daemon, { subjects: 40, visits: 120, taxa: 8 });
      const interventions = [{ name: "x".repeat(200_000), column: "drug" }];
      for (const spec of [
        { type: "community", dataset: await create(daemon, { ...request, interventions }) },
        await longNamed(daemon, 120_000),
      ]) {
        const { error } = await daemon.finish((await daemon.submit(spec)).id);
        assert.equal(error?.status, 413, spec.type);
        assert.match(error.detail, /stopped when it needed more than 384\.0.MiB.*--max-memory/);
      }
      assert.equal((await daemon.expect(200, "POST", `/jobs/${bystander.id}/cancel`)).error, null);
    },
    ["--workers=1"],
  ));

test("a job that outgrows its estimate waits if it must, and then succeeds", () =>
  within(512, async (daemon) => {
    const spec = await longNamed(daemon, 30_000);
    const hog = await fillMemory(await daemon.addUser("hog"));
    const { id } = await daemon.submit(spec);
    const waiting = await until(async () => (await daemon.get(`/jobs/${id}`)).waiting, "its wait");
    assert.match(waiting, /more memory than was expected/);
    await daemon.expect(204, "POST", `/jobs/${hog}/cancel`);
    assert.equal((await daemon.finish(id)).status, "succeeded");
  }));

test("a job whose process dies fails alone, and one that hangs can be cancelled", () =>
  within(256, async (daemon) => {
    const dataset = (await importStudy(daemon)).id;
    for (const [signal, detail] of [
      ["SIGSEGV", /crashed \(signal 11/],
      ["SIGKILL", /memory runs out/],
      ["SIGSTOP"],
    ]) {
      const { id } = await daemon.submit(endlessSelect(dataset));
      await until(async () => (await daemon.get(`/jobs/${id}`)).progress > 0, "progress");
      process.kill(Number(childrenOf(daemon.child.pid)[0]), signal);
      if (detail) assert.match((await daemon.finish(id)).error.detail, detail);
      else await daemon.expect(200, "POST", `/jobs/${id}/cancel`);
      await until(async () => (await daemon.metrics()).taxashift_running_jobs === 0, "the end");
    }
    await daemon.run(quickSelect(dataset));
  }));

/** Starts the largest plan that the server takes, and gives its id. */
async function fillMemory(user) {
  for (let taxa = 2000; ; taxa -= 10) {
    const spec = { type: "power", subjects: [2000], taxa, repeats: 10000 };
    const { status, body } = await user.request("POST", "/jobs", spec);
    if (status === 413) continue;
    await untilRunning(user, body.id);
    return body.id;
  }
}

test("the largest job leaves room for others' quick work", () =>
  within(
    512,
    async (daemon) => {
      const request = await uploadDense(daemon, { subjects: 20, visits: 10, taxa: 1000 });
      const dataset = await create(daemon, request);
      const { id } = await daemon.run({ type: "select", dataset });
      const hog = await fillMemory(await daemon.addUser("hog"));
      await daemon.get(`/files/${request.abundance}/preview`);
      await daemon.get(`/jobs/${id}/result?format=tsv&fdr=0.05`);
      await daemon.expect(200, "POST", `/datasets/${dataset}/design`);
      await daemon.run(quickSelect((await importStudy(daemon)).id));
      await daemon.expect(204, "POST", `/jobs/${hog}/cancel`);
    },
    ["--client-timeout=5s"],
  ));

test("design checks hold up no preview, and one that was made before waits for none", () =>
  within(4096, async (daemon) => {
    const request = await uploadDense(daemon, { subjects: 100, visits: 400, taxa: 8 });
    const [slow, quick] = [await create(daemon, request), (await importStudy(daemon)).id];
    await daemon.expect(200, "PUT", `/datasets/${slow}/sharing`, { everyone: true });
    const check = () => daemon.expect(200, "POST", `/datasets/${quick}/design`);
    const first = await check();
    const sockets = [];
    for (const user of [daemon, await daemon.addUser("other")]) {
      for (let i = 0; i < 2; i++) sockets.push(await post(user, `/datasets/${slow}/design`));
    }
    await daemon.get(`/files/${request.samples}/preview`);
    assert.deepEqual(await check(), first);
    assert.ok(sockets.every((socket) => socket.bytesRead === 0));
    sockets.forEach((socket) => socket.destroy());
  }));

test("under a ulimit, work that is too large is refused by the limit's name", () =>
  withDaemon(
    { wrapper: ["prlimit", `--as=${1200 << 20}`], env: { OPENBLAS_NUM_THREADS: "2" } },
    async (daemon) => {
      assert.ok(daemon.log.some((line) => /ulimit.*--max-memory is \d+ MiB/.test(line)));
      const shape = { subjects: 20, visits: 20, taxa: 2000 };
      const dataset = await create(daemon, await uploadDense(daemon, shape, "biom"));
      await Promise.all([
        daemon.run({ type: "select", dataset }),
        ...range(4, (i) =>
          daemon.expect(200, "POST", `/datasets/${dataset}/design`, {
            prepare: { min_prevalence: i / 10 },
          }),
        ),
      ]);
      const large = { type: "simulate", subjects: 2000, steps: 100, taxa: 1000 };
      assert.match((await daemon.expect(413, "POST", "/jobs", large)).detail, /--max-memory/);
      const local = await runProgram(["run", "-"], {
        input: JSON.stringify(large),
        wrapper: ["prlimit", `--as=${1200 << 20}`],
      });
      assert.match(local.stderr, /of memory.*\n.*ulimit/);
    },
  ));

test("many workers in one job stay within the limit", () =>
  within(
    768,
    async (daemon) => {
      const shape = { subjects: 650, visits: 20, taxa: 8, batches: 700 };
      await daemon.run(
        analyses({ dataset: await create(daemon, await uploadDense(daemon, shape)) }).select,
      );
    },
    ["--workers=32"],
  ));

test("several users' large requests at once", () =>
  within(
    192,
    async (daemon) => {
      const work = async (name, format) => {
        const user = await daemon.addUser(name, { password: "correct horse battery" });
        const shape = { subjects: 30, visits: 12, taxa: 3000, zeros: 0.2 };
        const request = await uploadDense(user, shape, format);
        const dataset = await create(user, request);
        const unread = Promise.all(range(8, () => leaveUnread(user, `/datasets/${dataset}/table`)));
        const tabulate = async (spec, query = "") => {
          const { id } = await user.submit(spec);
          assert.equal((await user.finish(id)).status, "succeeded");
          return user.get(`/jobs/${id}/result?format=tsv${query}`);
        };
        const specs = analyses({ dataset });
        const [forecast] = await Promise.all([
          tabulate(specs.forecast),
          tabulate(specs.select, "&mirrors=true"),
          ...[specs.presence, specs.community, specs.power].map((spec) => tabulate(spec)),
          user.get(`/files/${request.abundance}/preview`),
          user.expect(200, "POST", `/datasets/${dataset}/design`),
          create(user, { revises: dataset }),
          user.expect(201, "POST", "/session", { name, password: "correct horse battery" }),
        ]);
        assert.equal(forecast.trim().split("\n").length, 1 + 30 * 2 * 3000);
        return unread;
      };
      const sockets = await Promise.all([
        work("ada", "wide"),
        work("grace", "long"),
        work("mary", "phyloseq"),
      ]);
      sockets.flat().forEach((socket) => socket.destroy());
      // Enough workers to start all jobs at once, and patience for a slow machine.
    },
    ["--workers=8", "--client-timeout=10m"],
  ));
