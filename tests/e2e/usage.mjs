// What a daemon uses, together with the processes in which it runs its analyses.
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";

const ticksPerSecond = Number(execFileSync("getconf", ["CLK_TCK"], { encoding: "utf8" }));

/** Empty if the process or thread has ended. */
function read(path) {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

export const childrenOf = (pid) =>
  readdirSync(`/proc/${pid}/task`).flatMap(
    (thread) => read(`${pid}/task/${thread}/children`).match(/\d+/g) ?? [],
  );

/** From the two fields of /proc/PID/stat that begin at `first`, counted from 1. */
function seconds(pid, first) {
  const fields = read(`${pid}/stat`).split(") ")[1]?.split(" ");
  return fields ? (Number(fields[first - 3]) + Number(fields[first - 2])) / ticksPerSecond : 0;
}

/** The processor time of a process's children that have ended. */
export const secondsOfEnded = (pid) => seconds(pid, 16);

export const secondsOf = ({ child: { pid } }) =>
  [pid, ...childrenOf(pid)].reduce((sum, one) => sum + seconds(one, 14), secondsOfEnded(pid));

const mebibytes = (pid, field) =>
  (new RegExp(`${field}:\\s*(\\d+)`).exec(read(`${pid}/status`))?.[1] ?? 0) / 1024;

/** The children map only files that the daemon maps too. */
export const mebibytesOf = ({ child: { pid } }) =>
  childrenOf(pid).reduce((sum, one) => sum + mebibytes(one, "RssAnon"), mebibytes(pid, "VmRSS"));

/** The most memory in use while `body` ran, in MiB: sampled, or else the daemon's own peak. */
export async function peakDuring(daemon, body) {
  let peak = 0;
  const timer = setInterval(() => (peak = Math.max(peak, mebibytesOf(daemon))), 2);
  try {
    await body();
  } finally {
    clearInterval(timer);
  }
  return Math.max(peak, mebibytes(daemon.child.pid, "VmHWM"));
}
