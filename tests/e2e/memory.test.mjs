// --max-memory bounds the whole process, whatever its users ask for.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import {
  endlessSelect,
  importStudy,
  openSocket,
  randomStream,
  requestHead,
  uploadStudy,
} from "./fixtures.mjs";
import { until, withDaemon } from "./harness.mjs";

const range = (count, item) => Array.from({ length: count }, (_, i) => item(i));

/** Runs `body`, and holds the daemon's peak to the limit and what lies outside it. */
function within(mebibytes, body, args = []) {
  return withDaemon({ args: ["--max-memory", `${mebibytes}M`, ...args] }, async (daemon) => {
    await body(daemon);
    const status = readFileSync(`/proc/${daemon.child.pid}/status`, "utf8");
    const peak = Number(/VmHWM:\s*(\d+)/.exec(status)[1]) / 1024;
    console.log(`peak ${Math.round(peak)} MiB of ${mebibytes}`);
    assert.ok(peak <= mebibytes + 128, `the peak was ${peak} MiB`);
    await until(
      async () => (await daemon.metrics()).taxashift_taken_bytes === 0,
      "all memory back",
    );
  });
}

/** Uploads a table in which no count is zero, gzipped, and gives the request that imports it. */
async function uploadDense(user, { subjects, visits, taxa }) {
  const random = randomStream(2);
  const rows = range(7, () => range(taxa, () => 1 + Math.floor(9 * random())).join());
  const samples = range(subjects * visits, (i) => [
    `s${i}`,
    `host${Math.floor(i / visits)}`,
    i % visits,
    Number(Math.floor(i / visits) % 2 === 1 && i % visits >= visits / 2),
  ]);
  const counts = [
    `sample,${range(taxa, (j) => `t${j}`)}`,
    ...samples.map(([id], i) => `${id},${rows[i % 7]}`),
  ];
  return {
    abundance: await user.upload("counts.csv.gz", gzipSync(counts.join("\n"))),
    samples: await user.upload("samples.csv", ["sample,subject,time,drug", ...samples].join("\n")),
    interventions: ["drug"],
  };
}

/** Asks, and reads only the start of the reply. */
async function leaveUnread(user, path) {
  const { socket } = await openSocket(user);
  socket.write(requestHead(user, "POST", path, "Content-Length: 0"));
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
    const job = await daemon.submit({ type: "import", ...fits });
    assert.equal((await daemon.result(job.id)).facts.num_taxa, 2000);
  }));

test("ids, long names and courses count too, though they are no abundances", () =>
  within(128, async (daemon) => {
    const study = await uploadDense(daemon, { subjects: 2000, visits: 2, taxa: 2 });
    const gzipped = (lines) => daemon.upload("counts.csv.gz", gzipSync(lines.join("\n")));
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
    const create = async (request) => (await daemon.expect(201, "POST", "/datasets", request)).id;

    const schedule = range(30, (i) => ({ name: `dose${i}`, start: i / 10, end: 3 }));
    const small = await uploadDense(daemon, { subjects: 40, visits: 4, taxa: 4 });
    const dosed = await create({ ...small, schedule });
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
    const sparse = await create({
      ...small,
      samples,
      abundance: await daemon.upload("table.biom", JSON.stringify(biom)),
    });
    await refuse(`/datasets/${sparse}/design`, { prepare: { min_prevalence: 0 } });

    const named = await importStudy(daemon, { prefix: "x".repeat(120_000), taxa: 4 });
    await refuse("/jobs", { type: "select", dataset: named.id, horizon: 500 });
  }));

test("a fit with 100,000 courses and a small step ends when it is cancelled", () =>
  within(1024, async (daemon) => {
    const small = await uploadDense(daemon, { subjects: 4, visits: 4, taxa: 4 });
    const courses = range(100_000, (i) => `dose,${i * 3e-5},${i * 3e-5 + 1e-5}`);
    const schedule = await daemon.upload("schedule.csv", ["name,start,end", ...courses].join("\n"));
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
    const many = await uploadDense(daemon, { subjects: 2, visits: 120, taxa: 4 });
    const { id } = await daemon.expect(201, "POST", "/datasets", { ...many, schedule });
    assert.match(
      (await daemon.expect(413, "POST", "/jobs", { type: "fit", dataset: id })).detail,
      /as one course/,
    );
  }));

test("several users' large requests at once", () =>
  within(256, async (daemon) => {
    const work = async (name) => {
      const user = await daemon.addUser(name, { password: "correct horse battery" });
      const request = await uploadDense(user, { subjects: 30, visits: 12, taxa: 1000 });
      const { id: dataset } = await user.expect(201, "POST", "/datasets", request);
      const unread = Promise.all(range(8, () => leaveUnread(user, `/datasets/${dataset}/table`)));
      const tabulate = async (spec, query = "") => {
        const { id } = await user.submit(spec);
        assert.equal((await user.finish(id)).status, "succeeded");
        return user.get(`/jobs/${id}/result?format=tsv${query}`);
      };
      const [forecast] = await Promise.all([
        tabulate({ type: "forecast", fit: { dataset }, horizon: 4 }),
        tabulate({ type: "select", dataset, treated: { drug: 1 } }, "&mirrors=true"),
        user.get(`/files/${request.abundance}/preview`),
        user.expect(200, "POST", `/datasets/${dataset}/design`),
        user.expect(201, "POST", "/datasets", { revises: dataset }),
        user.expect(201, "POST", "/session", { name, password: "correct horse battery" }),
      ]);
      assert.equal(forecast.trim().split("\n").length, 1 + 30 * 4 * 1000);
      return unread;
    };
    const sockets = await Promise.all(["ada", "grace", "mary"].map(work));
    sockets.flat().forEach((socket) => socket.destroy());
  }));
