// Usage: node main_job.mjs URL TOKEN_FILE
// Holds an installed server to its purpose: it serves the front end, and finds what a simulated
// treatment moved.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

const [url, tokenFile] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${fs.readFileSync(tokenFile, "utf8").trim()}` };

async function get(route, options) {
  const reply = await fetch(url + route, { headers, ...options });
  const text = await reply.text();
  assert.ok(reply.ok, `${route}: ${text}`);
  return text;
}

async function call(route, body, type = "application/json") {
  const post = { method: "POST", body, headers: { ...headers, "Content-Type": type } };
  return JSON.parse(await get(`/api/v1${route}`, body && post));
}

async function run(spec) {
  let job = await call("/jobs", JSON.stringify(spec));
  while (["queued", "running"].includes(job.status)) job = await call(`/jobs/${job.id}?wait=30`);
  assert.equal(job.status, "succeeded", JSON.stringify(job.error));
  return call(`/jobs/${job.id}/result`);
}

assert.match(await get("/"), /<script[^>]+app\.js/);
assert.ok((await get("/app.js")).length > 100_000);

const { dataset, treated, horizon, truth } = await run({ type: "simulate" });
const { taxa } = await run({ type: "select", dataset, treated, horizon });
const moved = new Set(truth.filter((row) => row.direction).map((row) => row.taxon));
const selected = taxa.filter((row) => row.selected);
const found = selected.filter((row) => moved.has(row.taxon)).length;
assert.ok(found > moved.size / 2 && found > selected.length / 2);

// The parts that a sandbox is most likely to break: xgboost, and the child process for HDF5.
await run({ type: "fit", dataset, model: { learner: "boosted_trees", settings: { rounds: 2 } } });
if (process.env.TAXASHIFT_REFERENCE) {
  const biom = fs.readFileSync(
    path.join(
      process.env.TAXASHIFT_REFERENCE,
      "formats/biom2_hdf5/rich_sparse_otu_table_hdf5.biom",
    ),
  );
  const file = await call("/files?name=table.biom", biom, "application/octet-stream");
  await call(`/files/${file.id}/preview`);
} else {
  console.log("Skipped without TAXASHIFT_REFERENCE: reading HDF5.");
}
console.log(`Selected ${selected.length} taxa, with ${found} of the ${moved.size} that moved.`);
