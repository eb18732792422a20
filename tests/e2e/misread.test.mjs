// Small made-up studies whose design is easy to misread. Unless stated, the first two of their 24
// taxa rise by 1.5 and the next two fall.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { reference, startDaemon } from "./harness.mjs";

// Meson reads this status as "skipped".
if (!reference) process.exit(77);

const daemon = await startDaemon();
const moved = { t01: 1.5, t02: 1.5, t03: -1.5, t04: -1.5 };

/** Uploads a case's files. Gives its import request and the rest of its spec. */
async function upload(name) {
  const path = (file) => join(reference, "cases", name, file);
  const { dataset: request, ...spec } = JSON.parse(readFileSync(path("spec.json"), "utf8"));
  for (const role of ["abundance", "samples"]) {
    request[role] = await daemon.uploadPath(path(request[role]));
  }
  return { request, spec };
}

async function select(name, settings) {
  const { request, spec } = await upload(name);
  const { id } = await daemon.expect(201, "POST", "/datasets", { ...request, ...settings });
  return (await daemon.run({ ...spec, dataset: id })).result;
}

/** The fault with which the case's import is refused for want of a setting. */
async function askedFor(name, setting) {
  const { status, body } = await daemon.request("POST", "/datasets", (await upload(name)).request);
  const fault = body.errors?.find(({ field }) => field?.endsWith(setting));
  assert.ok(status >= 400 && status < 500 && fault, JSON.stringify(body).slice(0, 1000));
  return fault;
}

const listed = (result) => result.taxa.filter((row) => row.selected).map(({ taxon }) => taxon);

/** The rate of these cases is 0.1, which leaves room for a false finding beside the true ones. */
function assertLists(result, taxa) {
  const found = listed(result);
  assert.ok(
    taxa.every((taxon) => found.includes(taxon)),
    found.join(" "),
  );
  assert.ok(found.length <= taxa.length + 1, found.join(" "));
}

function assertSizes(result) {
  for (const [name, size] of Object.entries(moved)) {
    const { effect } = result.taxa.find(({ taxon }) => taxon === name);
    assert.ok(Math.abs(effect - size) < 0.5, `${name}: ${effect}`);
  }
}

test("among four arms, it asks which is the control", async () => {
  assert.ok((await askedFor("four-arms", "reference")).choices.includes("control"));
});

test("two of four arms are said to differ", async () => {
  const result = await select("four-arms-contrast");
  assertLists(result, [...Object.keys(moved), "t09", "t10", "t11", "t12"]);
  assert.match(result.summary, /differed between fibre and fat/);
});

test("a period's label on its baseline row is no exposure", async () => {
  const result = await select("crossover-period-label");
  assertLists(result, Object.keys(moved));
  assertSizes(result);
});

test("weeks that start again in each period are asked about, and then put in order", async () => {
  await askedFor("crossover-week-restarts", "period_starts");
  const result = await select("crossover-week-restarts", { period_starts: { 1: 0, 2: 8 } });
  assertLists(result, Object.keys(moved));
  assertSizes(result);
});

test("what only the sequencing run moves is not selected", async () => {
  const result = await select("batch-follows-treatment");
  assert.deepEqual(listed(result), []);
  assert.match(JSON.stringify([result.notices, result.methods]), /seq_run/);
});

test("two visits give the effect at the second, and at no later time", async () => {
  const result = await select("two-visits-default-horizon");
  assert.deepEqual(result.times, [20]);
  assertLists(result, Object.keys(moved));
  assertSizes(result);
});

test("failed libraries are dropped by name", async () => {
  const result = await select("failed-libraries");
  assertLists(result, Object.keys(moved));
  for (const sample of ["P01v1", "P02v3", "P02v4", "P04v4", "P06v3", "P08v5", "P10v3"]) {
    assert.ok(JSON.stringify(result.notices).includes(sample), sample);
  }
});

test("a probiotic that few samples hold is tested, and selected", async () => {
  assert.ok(listed(await select("probiotic-filtered")).includes("probiotic_strain"));
});

test("the daemon then stops cleanly", () => daemon.stop());
