// Made-up studies and jobs, and raw HTTP for what fetch will not send.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { until } from "./harness.mjs";

/** Uniform numbers in [0, 1), from a seed. */
export function randomStream(seed) {
  let state = BigInt(seed);
  return () => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 11n) / 2 ** 53;
  };
}

/** Two CSV files. Half of the subjects get `drug` from time 4 on, which triples taxon 1. */
export function smallStudy({ prefix = "taxon", taxa = 8 } = {}) {
  const random = randomStream(1);
  const names = Array.from({ length: taxa }, (_, j) => `${prefix}${j + 1}`);
  const counts = [["sample", ...names]];
  const samples = [["sample", "subject", "time", "drug"]];
  for (let subject = 1; subject <= 16; subject++) {
    for (let time = 0; time < 8; time++) {
      const drug = subject % 2 === 0 && time >= 4 ? 1 : 0;
      const row = names.map((_, j) => Math.round((200 + 100 * random()) * (drug && !j ? 3 : 1)));
      counts.push([`s${subject}t${time}`, ...row]);
      samples.push([`s${subject}t${time}`, `host${subject}`, time, drug]);
    }
  }
  return { abundance: `${counts.join("\n")}\n`, samples: `${samples.join("\n")}\n` };
}

/** For the small study: the drug lowers `weight`, and `acid` follows taxon 2. */
export function smallMeasurements() {
  const random = randomStream(3);
  const { abundance, samples } = smallStudy();
  const rowsOf = (text) => text.match(/.+/g).map((line) => line.split(","));
  const counts = rowsOf(abundance);
  const rows = rowsOf(samples).map(([sample, , , drug], i) =>
    i === 0
      ? [sample, "acid", "weight"]
      : [sample, counts[i][2] / 10 + 4 * random(), 70 - 3 * drug + random()],
  );
  return `${rows.join("\n")}\n`;
}

/** A table of random measurements for each row of a samples table, with a tenth of them missing. */
export function manyMeasurements(samples, count) {
  const random = randomStream(4);
  const row = (first, cell) => [first, ...Array.from({ length: count }, (_, k) => cell(k))];
  const [, ...ids] = samples.match(/^[^,\n]+/gm);
  return [
    row("sample", (k) => `m${k}`),
    ...ids.map((id) => row(id, () => (random() < 0.1 ? "" : (100 * random()).toFixed(1)))),
  ].join("\n");
}

/** Uploads a small study, and gives the request that would import it. */
export async function uploadStudy(client, options) {
  const { abundance, samples } = smallStudy(options);
  return {
    name: "small",
    abundance: await client.upload("counts.csv", abundance),
    samples: await client.upload("samples.csv", samples),
    interventions: ["drug"],
  };
}

export async function importStudy(client, options) {
  return client.expect(201, "POST", "/datasets", await uploadStudy(client, options));
}

export const quickSelect = (dataset, more) => ({
  type: "select",
  dataset,
  treated: { drug: 1 },
  horizon: 2,
  splits: 6,
  ...more,
});

/** Boosted trees for far longer than any test runs. */
export const endlessSelect = (dataset) =>
  quickSelect(dataset, {
    splits: 1000,
    model: { learner: "boosted_trees", settings: { rounds: 2000 } },
  });

export function untilRunning(client, id) {
  return until(async () => (await client.get(`/jobs/${id}`)).status === "running", "the start");
}

/** Asks a database that no daemon is writing to. */
export function sql(data, statement) {
  return execFileSync("sqlite3", [join(data, "taxashift.db"), statement])
    .toString()
    .trim();
}

/** A connection to the daemon. `reply` resolves to all that it sends before it closes. */
export async function openSocket(daemon) {
  const socket = connect(Number(new URL(daemon.url).port), "127.0.0.1");
  let received = "";
  socket.on("data", (data) => (received += data)).on("error", () => {});
  const reply = new Promise((done) => socket.on("close", () => done(received)));
  await once(socket, "connect");
  return { socket, reply };
}

export function requestHead(client, method, path, ...headers) {
  return [
    `${method} /api/v1${path} HTTP/1.1`,
    "Host: localhost",
    "Connection: close",
    `Authorization: Bearer ${client.token}`,
    ...headers,
    "\r\n",
  ].join("\r\n");
}
