// The daemon against a real Slurm. Each element starts through a gate, a script that notes the
// start and waits while the test holds it, so no test races a running job.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { manyMeasurements, smallStudy, uploadStudy } from "../fixtures.mjs";
import { program, startDaemon, temporaryFolder, until, withDaemon } from "../harness.mjs";
import { startSlurm } from "./slurm.mjs";

const MESON_SKIP = 77;
if (process.getuid() !== 0) {
  console.log("Skipped: a Slurm of the test's own needs root.");
  process.exit(MESON_SKIP);
}

const HOSTILE = `a study'; touch pwned; echo "$(touch pwned)`;
const SIMULATION = { type: "simulate", name: HOSTILE, taxa: 12, subjects: 12 };
const trees = (rounds) => ({ learner: "boosted_trees", settings: { rounds } });
const ELEMENTS = 3;

const lines = (file) =>
  (fs.existsSync(file) ? fs.readFileSync(file, "utf8").match(/.+/g) : []) ?? [];
const below = (folder) =>
  fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const full = path.join(folder, entry.name);
    return entry.isDirectory() ? [full, ...below(full)] : [full];
  });

class Site {
  constructor(slurm) {
    this.slurm = slurm;
    this.root = temporaryFolder();
    this.shared = this.file("shared 100%a 'folder'");
    fs.writeFileSync(
      this.file("gate"),
      `#!/bin/sh
cd '${this.root}'
echo "$3" >>starts
while [ -e hold ] || [ -e "hold-$3" ]; do sleep 0.05; done
if [ -e "broken-$3" ]; then echo "the node is broken"; exit 1; fi
exec '${program}' "$@"
`,
      { mode: 0o755 },
    );
  }

  file(name) {
    return path.join(this.root, name);
  }

  set(flag) {
    fs.writeFileSync(this.file(flag), "");
  }

  unset(flag) {
    fs.rmSync(this.file(flag));
  }

  options(...more) {
    const args = ["--workers=1", "--slurm-min-seconds=0", `--slurm-max-elements=${ELEMENTS}`];
    args.push("--slurm-folder", this.shared, "--slurm-program", this.file("gate"), ...more);
    const env = { ...this.slurm.env, PATH: `${this.root}:${process.env.PATH}` };
    return { data: this.file("data"), env, args };
  }

  /** Puts a script before one of Slurm's commands, which then runs unless the script exits. */
  intercept(command, script) {
    const text = `#!/bin/sh\ncd '${this.root}'\n${script}\nPATH=\${PATH#*:} exec ${command} "$@"\n`;
    fs.writeFileSync(this.file(command), text, { mode: 0o755 });
  }

  queue() {
    return this.slurm.queue(this.root);
  }

  starts() {
    return lines(this.file("starts")).sort();
  }

  started(count) {
    return until(() => this.starts().length >= count, `${count} starts`);
  }

  has(name) {
    return below(this.shared).some((file) => path.basename(file) === name);
  }

  /** The queue empties, and only the server's own empty folder is left. */
  async cleaned() {
    await until(() => this.queue().length === 0, "an empty queue");
    const own = path.join(this.shared, fs.readdirSync(this.shared)[0]);
    await until(() => fs.readdirSync(own).length === 0, "an empty folder");
  }

  /** Gives the site a study and a select spec, with the result that the server gets by itself. */
  async prepare() {
    await withDaemon({ data: this.file("data") }, async (local) => {
      const { dataset, treated, horizon } = (await local.run(SIMULATION)).result;
      this.spec = { type: "select", dataset, treated, horizon, splits: 6, model: trees(3) };
      this.expected = (await local.run(this.spec)).result;
    });
    return this;
  }
}

const cases = {
  async "gives the local result, privately, and cleans up"(site) {
    await withDaemon(site.options(), async (daemon) => {
      site.set("hold-2");
      const { id } = await daemon.submit(site.spec);
      await until(async () => (await daemon.get(`/jobs/${id}`)).progress > 0.6, "progress");
      assert.equal((await daemon.get(`/jobs/${id}`)).status, "running");
      for (const file of below(site.shared).filter((name) =>
        /(taxashift-\w+|input|output)$/.test(name),
      )) {
        assert.equal(fs.statSync(file).mode & 0o077, 0, file);
      }
      const [element] = site.queue();
      const told =
        site.slurm.command("scontrol", "show", "job", element) +
        site.slurm.command("scontrol", "write", "batch_script", element, "-");
      assert.match(told, / task /);
      assert.ok(!told.includes("pwned") && !told.includes(id) && !told.includes(site.spec.dataset));
      site.unset("hold-2");
      assert.deepEqual(await daemon.result(id), site.expected);
      assert.deepEqual(site.starts(), ["0", "1", "2"]);
      await site.cleaned();
    });
  },

  async "gives a community as the server finds it alone"(site) {
    const spec = { type: "community", dataset: site.spec.dataset };
    const { result } = await withDaemon({ data: site.file("data") }, (local) => local.run(spec));
    await withDaemon(site.options(), async (daemon) => {
      assert.deepEqual((await daemon.run(spec)).result, result);
      assert.deepEqual(site.starts(), ["0", "1", "2"]);
    });
  },

  async "gives a host job's result as the server finds it alone"(site) {
    const { spec, result } = await withDaemon({ data: site.file("data") }, async (local) => {
      const { id } = await local.expect(201, "POST", "/datasets", {
        ...(await uploadStudy(local)),
        measurements: await local.upload("host.csv", manyMeasurements(smallStudy().samples, 150)),
      });
      const asked = { type: "host", dataset: id };
      return { spec: asked, result: (await local.run(asked)).result };
    });
    await withDaemon(site.options(), async (daemon) => {
      assert.deepEqual((await daemon.run(spec)).result, result);
      assert.deepEqual(site.starts(), ["0", "1", "2"]);
    });
  },

  async "gives all arms as the server finds them alone"(site) {
    const { spec, result } = await withDaemon({ data: site.file("data") }, async (local) => {
      const rows = smallStudy().samples.trim().split("\n").slice(1);
      const subjects = [...new Set(rows.map((row) => row.split(",")[1]))];
      const courses = subjects.map((subject, k) => `diet${k % 3},${subject},1,9`);
      const { id } = await local.expect(201, "POST", "/datasets", {
        ...(await uploadStudy(local)),
        interventions: [],
        schedule: await local.upload(
          "diets.csv",
          ["name,subject,start,end", ...courses].join("\n"),
        ),
      });
      const asked = { type: "compare", dataset: id };
      return { spec: asked, result: (await local.run(asked)).result };
    });
    assert.equal(result.contrasts.length, 3);
    await withDaemon(site.options(), async (daemon) => {
      assert.deepEqual((await daemon.run(spec)).result, result);
      assert.deepEqual(site.starts(), ["0", "1", "2"]);
    });
  },

  async "gives a network as the server finds it alone"(site) {
    const { spec, result } = await withDaemon({ data: site.file("data") }, async (local) => {
      const { dataset } = (await local.run({ type: "simulate_network", taxa: 25 })).result;
      const asked = { type: "network", dataset };
      return { spec: asked, result: (await local.run(asked)).result };
    });
    await withDaemon(site.options(), async (daemon) => {
      assert.deepEqual((await daemon.run(spec)).result, result);
      assert.deepEqual(site.starts(), ["0", "1", "2"]);
    });
  },

  async "runs only a killed element again"(site) {
    await withDaemon(site.options(), async (daemon) => {
      site.set("hold-1");
      const { id } = await daemon.submit(site.spec);
      await site.started(ELEMENTS);
      const victim = site.queue().find((element) => element.endsWith("_1"));
      site.slurm.command("scancel", "--signal=KILL", "--full", victim);
      await site.started(ELEMENTS + 1);
      site.unset("hold-1");
      assert.deepEqual(await daemon.result(id), site.expected);
      assert.deepEqual(site.starts(), ["0", "1", "1", "2"]);
    });
  },

  async "picks up its array after a crash and after a clean stop"(site) {
    site.set("hold-2");
    const crashing = await startDaemon(site.options());
    const { id } = await crashing.submit(site.spec);
    await site.started(ELEMENTS);
    await until(() => site.has("0.output"), "an output");
    await crashing.kill();
    await withDaemon(site.options(), (daemon) =>
      until(async () => (await daemon.get(`/jobs/${id}`)).progress > 0.6, "the earlier outputs"),
    );
    site.unset("hold-2");
    await withDaemon(site.options(), async (daemon) => {
      assert.deepEqual(await daemon.result(id), site.expected);
      assert.deepEqual(site.starts(), ["0", "1", "2"]);
      await site.cleaned();
    });
  },

  async "gives up on an element after its attempts"(site) {
    site.set("broken-0");
    site.set("hold-0");
    site.set("hold-2");
    await withDaemon(site.options("--slurm-attempts=2"), async (daemon) => {
      const { id } = await daemon.submit(site.spec);
      await site.started(ELEMENTS);
      site.unset("hold-0");
      const job = await daemon.finish(id);
      assert.equal(job.status, "failed");
      assert.deepEqual(site.starts(), ["0", "0", "1", "2"]);
      await until(() => daemon.log.some((line) => line.includes("the node is broken")));
      await site.cleaned();
    });
  },

  async "fails a job that sbatch refuses, and says why"(site) {
    const options = site.options("--slurm-attempts=1", "--slurm-options=--partition='no such'");
    await withDaemon(options, async (daemon) => {
      const job = await daemon.finish((await daemon.submit(site.spec)).id);
      assert.match(job.error.detail, /invalid partition/i);
      await site.cleaned();
    });
  },

  async "fails at once on any refusal that waiting cannot mend"(site) {
    site.intercept("sbatch", "cat complaint >&2; exit 1");
    await withDaemon(site.options(), async (daemon) => {
      for (const complaint of [
        "No partition specified or system default partition",
        "User's group not permitted to use this partition",
        "Time limit specification required, but not provided",
        "QOSMaxWallDurationPerJobLimit Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)",
      ]) {
        fs.writeFileSync(site.file("complaint"), `sbatch: error: ${complaint}`);
        const { id } = await daemon.submit(site.spec);
        const job = await until(async () => {
          const now = await daemon.get(`/jobs/${id}`);
          return (now.finished || now.waiting) && now;
        });
        assert.ok(job.error?.detail.includes(complaint), job.waiting);
      }
    });
  },

  async "waits for a partition that is closed for now"(site) {
    await withDaemon(site.options("--slurm-options=--partition=closed"), async (daemon) => {
      const { id } = await daemon.submit(site.spec);
      const job = await until(async () => {
        const now = await daemon.get(`/jobs/${id}`);
        return (now.finished || now.waiting) && now;
      });
      assert.match(job.waiting, /not take the job for now/);
    });
  },

  // A failed prolog does the same, but would also close the node to the other cases.
  async "submits an element again that Slurm has requeued and holds"(site) {
    await withDaemon(site.options(), async (daemon) => {
      site.set("hold-1");
      const { id } = await daemon.submit(site.spec);
      await site.started(ELEMENTS);
      site.slurm.command(
        "scontrol",
        "requeuehold",
        site.queue().find((element) => element.endsWith("_1")),
      );
      await site.started(ELEMENTS + 1);
      site.unset("hold-1");
      assert.deepEqual(await daemon.result(id), site.expected);
      await site.cleaned();
    });
  },

  async "waits out a limit on submitted jobs, and says so"(site) {
    const complaint = "sbatch: error: QOSMaxSubmitJobPerUserLimit";
    site.intercept(
      "sbatch",
      `if [ -e full ]; then echo x >>refusals; echo ${complaint} >&2; exit 1; fi`,
    );
    site.set("full");
    await withDaemon(site.options("--slurm-attempts=1"), async (daemon) => {
      const { id } = await daemon.submit(site.spec);
      await until(() => lines(site.file("refusals")).length >= 3, "three refusals");
      assert.match((await daemon.get(`/jobs/${id}`)).waiting, /MaxSubmitJob/);
      site.unset("full");
      assert.deepEqual(await daemon.result(id), site.expected);
      assert.equal((await daemon.get(`/jobs/${id}`)).waiting, null);
    });
  },

  async "fails an array that can never start, and says why"(site) {
    await withDaemon(site.options("--slurm-options=--time=2-0"), async (daemon) => {
      const job = await daemon.finish((await daemon.submit(site.spec)).id);
      assert.match(job.error.detail, /never start.*PartitionTimeLimit/);
      await site.cleaned();
    });
  },

  // A second cluster needs an accounting database, so the scripts note the option and drop it.
  async "asks and cancels on the cluster that it submits to"(site) {
    for (const command of ["sbatch", "squeue", "scancel"]) {
      site.intercept(
        command,
        `case " $* " in *" --clusters far "*) echo ${command} >>far;; *) exit 1;; esac
for word; do shift; case $word in --clusters|far) ;; *) set -- "$@" "$word";; esac; done`,
      );
    }
    await withDaemon(site.options("--slurm-options=--clusters far --hold"), async (daemon) => {
      const { id } = await daemon.submit(site.spec);
      await until(
        async () => /JobHeld/.test((await daemon.get(`/jobs/${id}`)).waiting),
        "the reason",
      );
      await daemon.expect(200, "POST", `/jobs/${id}/cancel`);
      await site.cleaned();
      assert.equal(new Set(lines(site.file("far"))).size, 3);
    });
  },

  async "keeps small jobs local while a large one runs, and cancels that"(site) {
    await withDaemon(site.options("--slurm-min-seconds=5"), async (daemon) => {
      site.set("hold");
      const large = await daemon.submit({ ...site.spec, splits: 400, model: trees(2000) });
      await site.started(ELEMENTS);
      assert.deepEqual((await daemon.run(site.spec)).result, site.expected);
      site.unset("hold");
      await until(() => site.has("0.progress"), "an element at work");
      await daemon.request("POST", `/jobs/${large.id}/cancel`);
      assert.equal((await daemon.finish(large.id)).status, "cancelled");
      await site.cleaned();
      assert.equal(site.starts().length, ELEMENTS);
    });
  },

  async "removes at its start the array of a job that is gone"(site) {
    site.set("hold");
    await withDaemon(site.options(), async (daemon) => {
      await daemon.submit(site.spec);
      await site.started(ELEMENTS);
    });
    fs.rmSync(site.file("data"), { recursive: true });
    await withDaemon(site.options(), () => site.cleaned());
  },
};

// The cases spend their time waiting, so they share the cluster, as several servers may.
test("a daemon with a cluster", { concurrency: true }, async (suite) => {
  const slurm = await startSlurm();
  try {
    const run = ([name, body]) =>
      suite.test(name, async () => body(await new Site(slurm).prepare()));
    await Promise.all(Object.entries(cases).map(run));
    await slurm.drain();
  } finally {
    await slurm.stop();
  }
});
