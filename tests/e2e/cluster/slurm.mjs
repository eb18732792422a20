// A one-node Slurm of the test's own, in a temporary folder and on loopback.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { until } from "../harness.mjs";

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => net.createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

const configuration = (folder, [controllerPort, nodePort]) => `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=${controllerPort}
SlurmdPort=${nodePort}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=${folder}/munge.sock
StateSaveLocation=${folder}/state
SlurmdSpoolDir=${folder}/spool
SlurmctldPidFile=${folder}/controller.pid
SlurmdPidFile=${folder}/node.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
ReturnToService=2
KillWait=1
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
NodeName=localhost NodeAddr=127.0.0.1 CPUs=32 State=UNKNOWN
PartitionName=test Nodes=localhost Default=YES MaxTime=1-0 State=UP
PartitionName=closed Nodes=localhost State=DRAIN
`;

// Slurm listens on the address of the host's name. Where that is not 127.0.0.1, its daemons get a
// host name of their own.
async function loopbackPrefix() {
  const found = await lookup(os.hostname(), { family: 4, all: true }).catch(() => []);
  return found.length > 0 && found.every(({ address }) => address === "127.0.0.1")
    ? []
    : ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"];
}

export async function startSlurm() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "taxashift-slurm-"));
  const file = (name) => path.join(folder, name);
  const env = { ...process.env, SLURM_CONF: file("slurm.conf") };
  env.PATH += ":/usr/sbin";
  const daemons = [];
  const launch = ([command, ...args]) => {
    const log = fs.openSync(file("daemons.log"), "a");
    daemons.push(spawn(command, args, { env, stdio: ["ignore", log, log] }));
    fs.closeSync(log);
  };
  process.on("exit", () => daemons.forEach((daemon) => daemon.kill()));
  const alive = (daemon) => daemon.exitCode === null && daemon.signalCode === null;
  const ask = (command, ...args) => spawnSync(command, args, { env, encoding: "utf8" }).stdout;

  const slurm = {
    env: { SLURM_CONF: env.SLURM_CONF },
    command: (command, ...args) => execFileSync(command, args, { env, encoding: "utf8" }),
    /** The elements that wait or run in a folder below `root`, as JOB_INDEX. */
    queue: (root = "") =>
      slurm
        .command("squeue", "-h", "-r", "-o", "%i %Z")
        .split("\n")
        .filter((line) => line.includes(` ${root}`))
        .map((line) => line.split(" ")[0]),
    listeners: () =>
      ask("ss", "-Hltunp")
        .split("\n")
        .filter((line) => daemons.some(({ pid }) => line.includes(`pid=${pid},`)))
        .map((line) => line.split(/\s+/)[4]),
    async drain() {
      slurm.command("scancel", "--partition=test");
      await until(() => slurm.queue().length === 0, "an empty queue");
    },
    async stop() {
      for (const daemon of daemons.reverse().filter(alive)) {
        daemon.kill();
        await once(daemon, "exit");
      }
      fs.rmSync(folder, { recursive: true });
    },
  };
  const ready = (what, condition) =>
    until(() => {
      assert.ok(daemons.every(alive), fs.readFileSync(file("daemons.log"), "utf8"));
      return condition();
    }, what);

  try {
    fs.chmodSync(folder, 0o755);
    for (const name of ["state", "spool"]) fs.mkdirSync(file(name));
    fs.writeFileSync(file("munge.key"), randomBytes(1024), { mode: 0o600 });
    fs.writeFileSync(env.SLURM_CONF, configuration(folder, await freePorts(2)));
    assert.ok(ask("sbatch", "--version") !== null, "Slurm is missing: run scripts/install-slurm.");
    const prefix = await loopbackPrefix();
    launch([
      "munged",
      "--foreground",
      `--key-file=${file("munge.key")}`,
      `--socket=${file("munge.sock")}`,
      `--pid-file=${file("munge.pid")}`,
      `--seed-file=${file("munge.seed")}`,
    ]);
    await ready("munged", () => fs.existsSync(file("munge.sock")));
    launch([...prefix, "slurmctld", "-D"]);
    await ready("the controller", () => slurm.listeners().length > 0);
    launch([...prefix, "slurmd", "-D", "-N", "localhost"]);
    await ready("an idle node", () => ask("sinfo", "-h", "-o", "%t").trim() === "idle");
    const addresses = slurm.listeners().map((listener) => listener.replace(/:\d+$/, ""));
    assert.deepEqual(addresses, ["127.0.0.1", "127.0.0.1"]);
  } catch (error) {
    await slurm.stop();
    throw error;
  }
  return slurm;
}
