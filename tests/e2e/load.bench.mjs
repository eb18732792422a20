// 200 clients ask for a job's status without pause: first of an idle daemon, then with every worker
// busy. The rounds alternate, so that other load on the machine falls on both alike.
import assert from "node:assert/strict";
import { Agent, get } from "node:http";
import { endlessSelect, importStudy, quickSelect } from "./fixtures.mjs";
import { until, withDaemon } from "./harness.mjs";

const clients = 200;
const rounds = 3;
const roundMilliseconds = 3000;
const agent = new Agent({ keepAlive: true, maxFreeSockets: clients });

function statusOf(daemon, id) {
  const options = { agent, headers: { Authorization: `Bearer ${daemon.token}` } };
  return new Promise((done) => {
    get(`${daemon.url}/api/v1/jobs/${id}`, options, (response) =>
      response.resume().on("close", () => done(response.complete ? response.statusCode : 0)),
    ).on("error", () => done(0));
  });
}

async function measure(daemon, id, tally) {
  const end = performance.now() + roundMilliseconds;
  const client = async () => {
    for (let start = performance.now(); start < end; start = performance.now()) {
      if ((await statusOf(daemon, id)) !== 200) tally.failures++;
      tally.times.push(performance.now() - start);
    }
  };
  await Promise.all(Array.from({ length: clients }, client));
}

function report(name, { times, failures }) {
  times.sort((a, b) => a - b);
  const [median, p99] = [0.5, 0.99].map((share) => times[Math.floor(share * times.length)]);
  const rate = (1000 * times.length) / (rounds * roundMilliseconds);
  console.log(
    `${name}: ${rate.toFixed(0)} requests/s, ${failures} failed,`,
    `median ${median.toFixed(1)} ms, 99th percentile ${p99.toFixed(1)} ms`,
  );
  return p99;
}

await withDaemon({}, async (daemon) => {
  const dataset = (await importStudy(daemon)).id;
  const finished = (await daemon.run(quickSelect(dataset))).id;
  const workers = (await daemon.metrics()).taxashift_workers;
  const untilBusy = (count) =>
    until(async () => (await daemon.metrics()).taxashift_busy_workers === count);
  const [warmUp, idle, busy] = [1, 2, 3].map(() => ({ times: [], failures: 0 }));
  await measure(daemon, finished, warmUp);
  for (let round = 0; round < rounds; round++) {
    await untilBusy(0);
    await measure(daemon, finished, idle);
    const { id } = await daemon.submit(endlessSelect(dataset));
    await untilBusy(workers);
    await measure(daemon, id, busy);
    assert.equal((await daemon.expect(200, "POST", `/jobs/${id}/cancel`)).status, "cancelled");
  }
  const idleP99 = report("idle", idle);
  const ratio = report("busy", busy) / idleP99;
  console.log(`99th percentile, busy to idle: ${ratio.toFixed(2)} (at most 10)`);
  agent.destroy();
  assert.equal(warmUp.failures + idle.failures + busy.failures, 0);
  assert.ok(ratio <= 10);
});
