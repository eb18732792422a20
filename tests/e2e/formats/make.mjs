// Usage: node tests/e2e/formats/make.mjs
// Writes N.db.gz, a small database of the current format N, from simulated data. Run it once for
// each new format; the files of released formats must never change.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { importStudy, sql } from "../fixtures.mjs";
import { withDaemon } from "../harness.mjs";
import { account, token } from "./account.mjs";

const data = await withDaemon({}, async (admin) => {
  const user = await admin.addUser(account.name, { password: account.password });
  const { id } = await importStudy(user, { taxa: 4 });
  await user.expect(200, "PUT", `/datasets/${id}/sharing`, { users: ["admin"] });

  const world = { type: "simulate", taxa: 5, responders: 2, subjects: 16, missed: 0 };
  const { dataset, intervention, covariate } = (await user.run(world)).result;
  const treated = { [intervention]: 1 };
  const prepare = { covariates: [covariate] };
  const scenarios = [{ name: "off" }, { name: "on", interventions: treated }];
  for (const learner of ["linear", "boosted_linear", "boosted_trees"]) {
    const model = { learner, settings: learner === "linear" ? {} : { rounds: 3 } };
    const fit = (await user.run({ type: "fit", dataset, prepare, model })).id;
    await user.run({ type: "forecast", fit, horizon: 2, origin: 3 });
    await user.run({ type: "counterfactual", fit, horizon: 2, scenarios });
  }
  await user.run({ type: "select", dataset, treated, horizon: 2, splits: 4 });
  return admin.data;
});

const hash = createHash("sha256").update(token).digest("hex");
sql(
  data,
  `DELETE FROM tokens WHERE name = 'admin.token';
   UPDATE tokens SET secret_hash = '${hash}';
   INSERT INTO jobs (id, owner, type, status, dataset, created, cost_operations, cost_bytes, bytes, spec, author)
     SELECT id || 'q', owner, type, 'queued', dataset, created, cost_operations, cost_bytes, length(spec), spec, author
     FROM jobs WHERE type = 'select';
   INSERT INTO job_datasets SELECT id, dataset FROM jobs WHERE status = 'queued';
   VACUUM`,
);
const file = new URL(`${sql(data, "PRAGMA user_version")}.db.gz`, import.meta.url);
writeFileSync(file, gzipSync(readFileSync(`${data}/taxashift.db`), { level: 9 }));
console.log(`Wrote ${file.pathname}`);
