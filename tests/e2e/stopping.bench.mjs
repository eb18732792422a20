// How long work goes on after a cancel, a stop or its client leaving, in processor time. Each kind
// of work is interrupted at several moments, on large and on oddly shaped input.
// Usage: node stopping.bench.mjs [PATTERN], to try only the input whose name matches.
import assert from "node:assert/strict";
import { startDaemon, until } from "./harness.mjs";
import { analyses, formats, uploadCourses, uploadDense } from "./heavy.mjs";
import { secondsOf, secondsOfEnded } from "./usage.mjs";

const moments = [0.1, 0.3, 0.5, 0.7, 0.9];
/** Work that takes longer is interrupted within its first seconds. */
const mostSeconds = 4;
const targetSeconds = 1;

const options = { args: ["--workers=1", "--max-memory=8G", "--client-timeout=1h"] };
let daemon = await startDaemon(options);

const processorTime = () => secondsOf(daemon);

const untilIdle = () =>
  until(async () => {
    const metrics = await daemon.metrics();
    return metrics.taxashift_running_jobs + metrics.taxashift_taken_bytes === 0;
  });

// Each of these starts a piece of work, and gives its `ended` and a way to `interrupt` it.

const job = (spec) => async () => {
  const { id } = await daemon.submit(spec);
  const ended = daemon.finish(id).then(({ error }) => assert.equal(error, null));
  return { ended, interrupt: () => daemon.request("POST", `/jobs/${id}/cancel`) };
};

const request = (method, path, body) => () => {
  const client = new AbortController();
  const ended = fetch(`${daemon.url}/api/v1${path}`, {
    method,
    headers: { Authorization: `Bearer ${daemon.token}` },
    body: body && JSON.stringify(body),
    signal: client.signal,
  }).then(
    (reply) => (assert.ok(reply.ok, `${path}: ${reply.status}`), reply.body.cancel()),
    (error) => assert.equal(error.name, "AbortError"),
  );
  return { ended, interrupt: () => client.abort() };
};

/** Interrupts the work once it has had `seconds`. Gives what it had by then, and took after that. */
async function interruptAfter(seconds, start) {
  const { ended, interrupt } = await start();
  const begun = processorTime();
  let hasEnded = false;
  const end = ended.finally(() => (hasEnded = true));
  await until(() => hasEnded || processorTime() - begun >= seconds);
  const interrupted = processorTime();
  await interrupt();
  await end;
  await untilIdle();
  return { had: interrupted - begun, delay: processorTime() - interrupted };
}

async function longestDelay(start) {
  const whole = await interruptAfter(mostSeconds, start);
  const delays = [whole.delay];
  for (const moment of moments)
    delays.push((await interruptAfter(moment * whole.had, start)).delay);
  return Math.max(...delays);
}

async function delayOfStop(spec) {
  const { had } = await interruptAfter(mostSeconds, job(spec));
  const { id } = await daemon.submit(spec);
  const begun = processorTime();
  await until(() => processorTime() - begun >= had / 2);
  const before = processorTime() + secondsOfEnded("self");
  await daemon.stop();
  const delay = secondsOfEnded("self") - before;
  daemon = await startDaemon({ ...options, data: daemon.data });
  await daemon.expect(204, "DELETE", `/jobs/${id}`);
  await untilIdle();
  return delay;
}

/** `without` names the work that such a study is refused for. */
async function* onStudy({ courses, prepare, without = [], ...shape }) {
  const upload = await uploadDense(daemon, { zeros: 0.2, ...shape });
  if (courses) upload.schedule = await uploadCourses(daemon, courses);
  const create = async (fields) => (await daemon.expect(201, "POST", "/datasets", fields)).id;
  const dataset = await create(upload);
  const specs = analyses({
    dataset,
    amounts: await create({ ...upload, scale: "absolute" }),
    prepare,
  });
  const works = { import: request("POST", "/datasets", upload) };
  for (const [name, spec] of Object.entries(specs)) works[name] = job(spec);
  for (const learner of ["boosted_linear", "boosted_trees"]) {
    works[learner] = job({ ...specs.select, model: { learner } });
  }
  for (const view of ["design", "series", "table"]) {
    works[view] = request("POST", `/datasets/${dataset}/${view}`, { prepare });
  }
  for (const [name, start] of Object.entries(works)) {
    if (!without.includes(name)) yield [name, await longestDelay(start)];
  }
  yield ["SIGTERM", await delayOfStop(specs.select)];
  if (without.includes("results")) return;
  for (const [name, spec, query] of [
    ["a selection's TSV", specs.select, "format=tsv"],
    ["another rate", specs.select, "fdr=0.05&mirrors=true"],
    ["a forecast's TSV", specs.forecast, "format=tsv"],
  ]) {
    const { id } = await daemon.finish((await daemon.submit(spec)).id);
    yield [name, await longestDelay(request("GET", `/jobs/${id}/result?${query}`))];
  }
}

async function* onFiles(shape) {
  for (const format of Object.keys(formats)) {
    const upload = await uploadDense(daemon, shape, format);
    yield [`${format} import`, await longestDelay(job({ type: "import", ...upload }))];
    const preview = request("GET", `/files/${upload.abundance}/preview`);
    yield [`${format} preview`, await longestDelay(preview)];
  }
}

async function* onNothing() {
  for (const spec of [
    { type: "simulate", subjects: 200, steps: 50, taxa: 2000 },
    { type: "simulate_network", subjects: 200, taxa: 500 },
    { type: "power", subjects: [100], taxa: 20_000 },
  ]) {
    yield [spec.type, await longestDelay(job(spec))];
  }
}

const boosted = ["boosted_linear", "boosted_trees"];
const inputs = {
  "3,000 samples of 4,000 taxa": () => onStudy({ subjects: 100, visits: 30, taxa: 4000 }),
  "100,000 taxa": () => onStudy({ subjects: 12, visits: 8, taxa: 100_000, without: ["network"] }),
  "20,000 subjects": () => onStudy({ subjects: 20_000, visits: 8, taxa: 20, without: ["network"] }),
  "400 visits of 300 subjects": () =>
    onStudy({ subjects: 300, visits: 400, taxa: 20, without: ["results"] }),
  "100,000 courses each, in steps of 4e-5": () =>
    onStudy({
      ...{ subjects: 8, visits: 8, taxa: 8, courses: 100_000, prepare: { step: 4e-5 } },
      without: [...boosted, "evaluate", "network", "series", "table", "results"],
    }),
  "files of 8 million values": () => onFiles({ subjects: 100, visits: 20, taxa: 4000 }),
  simulations: onNothing,
};

for (const [input, measure] of Object.entries(inputs)) {
  if (!new RegExp(process.argv[2] ?? "").test(input)) continue;
  console.log(`\n| ${input} | Longest delay, s |\n| --- | --- |`);
  for await (const [work, delay] of measure()) {
    console.log(`| ${work} | ${delay.toFixed(2)}${delay > targetSeconds ? " MISSED" : ""} |`);
    if (delay > targetSeconds) process.exitCode = 1;
  }
}
await daemon.stop();
