// Holds real replies of every route and job type to the OpenAPI document, with a validator that
// shares no code with the server's.
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  endlessSelect,
  importStudy,
  quickSelect,
  smallMeasurements,
  uploadStudy,
} from "./fixtures.mjs";
import { Client, withDaemon } from "./harness.mjs";

class Contract {
  constructor(document) {
    this.document = document;
    this.seen = new Set();
    this.ajv = new Ajv({ strict: false, strictSchema: "log", allErrors: true, logger: false });
    addFormats(this.ajv);
    this.ajv.addSchema(document, "api");
  }

  hold(reference, value, what) {
    const validate = this.ajv.getSchema(`api${reference}`);
    assert.ok(validate(value), `${what}: ${this.ajv.errorsText(validate.errors).slice(0, 3000)}`);
  }

  check(method, url, reply) {
    const path = Object.keys(this.document.paths).find((pattern) =>
      new RegExp(`^${pattern.replace(/{\w+}/, "[^/]+")}$`).test(url.split("?")[0]),
    );
    const what = `${method} ${path} ${reply.status}`;
    const { responses } = this.document.paths[path][method.toLowerCase()];
    const described =
      reply.status >= 400 ? this.document.components.responses.Problem : responses[reply.status];
    assert.ok(described, `${what} is not in the document`);
    const type = reply.headers.get("content-type")?.split(";")[0];
    this.seen.add(`${what} ${type}`);
    Object.keys(described.headers ?? {}).forEach((name) => assert.ok(reply.headers.has(name)));
    if (!described.content) return assert.equal(reply.text, "", what);
    assert.ok(described.content[type], `${what} has the type ${type}`);
    const reference = described.content[type].schema?.$ref;
    if (reference) this.hold(reference, reply.body, what);
  }

  /** Each success that the document describes, and no reply has shown. */
  unseen() {
    return Object.entries(this.document.paths)
      .flatMap(([path, item]) =>
        Object.entries(item).flatMap(([method, { responses = {} }]) =>
          Object.entries(responses)
            .filter(([status]) => status !== "default")
            .flatMap(([status, { content }]) =>
              (content ? Object.keys(content) : [undefined]).map(
                (type) => `${method.toUpperCase()} ${path} ${status} ${type}`,
              ),
            ),
        ),
      )
      .filter((key) => !this.seen.has(key));
  }
}

class CheckedClient extends Client {
  constructor(client, contract) {
    super(client.url, client.token);
    this.contract = contract;
  }

  async request(method, path, ...rest) {
    const reply = await super.request(method, path, ...rest);
    this.contract.check(method, path, reply);
    return reply;
  }
}

async function visitData(api) {
  const request = await uploadStudy(api);
  const { id } = await api.expect(201, "POST", "/datasets", request);
  const file = `/files/${request.samples}`;
  const paths = ["/files", file, `${file}/content`, `${file}/preview`, "/datasets?limit=1"];
  for (const path of [...paths, `/files/${request.abundance}/preview`, `/datasets/${id}`]) {
    await api.get(path);
  }
  await api.expect(200, "PATCH", `/datasets/${id}`, { name: "renamed" });
  await api.expect(201, "POST", "/datasets", { revises: id });
  await api.expect(200, "PUT", `/datasets/${id}/sharing`, { everyone: true });
  await api.expect(200, "POST", `/datasets/${id}/design`, {});
  for (const format of ["json", "tsv"]) {
    await api.expect(200, "POST", `/datasets/${id}/series?format=${format}`, { taxa: ["taxon1"] });
    await api.expect(200, "POST", `/datasets/${id}/table?format=${format}`, {});
  }
  await api.expect(204, "DELETE", `/files/${await api.upload("spare", "text")}`);
  return { request, dataset: id };
}

async function visitJobs(api, { request, dataset }) {
  const prefer = { Prefer: "respond-async" };
  const fit = await api.submit({ type: "fit", dataset });
  await api.finish(fit.id);
  const scenarios = [{ name: "off" }, { name: "on", interventions: { drug: 1 } }];
  const select = await api.submit(quickSelect(dataset));
  const ecosystem = await api.submit({ type: "simulate_network", taxa: 6 });
  const measurements = await api.upload("host.csv", smallMeasurements());
  const measured = await api.expect(201, "POST", "/datasets", { ...request, measurements });
  const host = await api.submit({ type: "host", dataset: measured.id });
  const jobs = [
    ecosystem,
    await api.submit({ type: "network", dataset: (await api.result(ecosystem.id)).dataset }),
    fit,
    select,
    await api.expect(202, "POST", "/datasets", request, prefer),
    await api.submit({ type: "forecast", fit: fit.id }),
    await api.submit({ type: "counterfactual", fit: { dataset }, scenarios, horizon: 2 }),
    await api.submit({ type: "evaluate", dataset, horizon: 2 }),
    await api.submit({ type: "community", dataset }),
    host,
    await api.submit({ type: "compare", dataset, splits: 2 }),
    await api.submit(quickSelect(dataset, { type: "sensitivity", vary: { transform: ["clr"] } })),
    await api.submit({ type: "simulate", taxa: 12 }),
    await api.submit({ type: "power", subjects: [12], taxa: 12, repeats: 2, splits: 4 }),
  ];
  const { schemas } = api.contract.document.components;
  const types = schemas.JobSpec.oneOf.map(({ $ref }) => $ref.split("/").at(-1).slice(0, -4));
  assert.equal(types.length, jobs.length);
  for (const name of types) {
    const job = jobs.find(({ type }) => type === schemas[`${name}Spec`].properties.type.const);
    const result = await api.result(job.id);
    api.contract.hold(`#/components/schemas/${name}Result`, result, name);
    if (["import", "simulate"].includes(job.type)) await api.get(`/datasets/${result.dataset}`);
    const table = await api.request("GET", `/jobs/${job.id}/result?format=tsv`);
    assert.ok([200, 422].includes(table.status), table.text);
  }
  await api.get(`/jobs/${select.id}/result?fdr=0.1&mirrors=true`);
  const pair = await api.get(`/jobs/${host.id}/result?measurement=acid&taxon=taxon2`);
  api.contract.hold("#/components/schemas/HostResult", pair, "a pair");

  const broken = { ...request, abundance: await api.upload("broken.csv", "sample,a\ns1t0,many\n") };
  const failing = await api.expect(202, "POST", "/datasets", broken, prefer);
  assert.equal((await api.finish(failing.id)).error.status, 422);
  await api.get("/jobs?limit=200");
  await api.expect(200, "POST", `/jobs/${fit.id}/cancel`);
  await api.expect(204, "DELETE", `/jobs/${fit.id}`);
  await api.expect(404, "GET", `/jobs/${fit.id}`);
  await api.expect(422, "POST", "/jobs", { type: "fit", dataset, colour: 1 });
  await api.expect(204, "DELETE", `/datasets/${dataset}`);
}

async function visitQueue(api) {
  const user = await api.addUser("grace");
  const { id } = await user.submit(endlessSelect((await importStudy(user)).id));
  assert.equal((await api.get("/queue")).items.at(-1).id, id);
  await api.expect(204, "POST", `/jobs/${id}/cancel`);
}

async function visitAccounts(api) {
  const password = "correct horse battery";
  await api.expect(201, "POST", "/users", { name: "ada" });
  await api.expect(204, "PUT", "/users/ada/password", { password });
  await api.expect(201, "POST", "/session", { name: "ada", password });
  await api.expect(204, "PUT", "/me/password", { password });
  const token = await api.expect(201, "POST", "/tokens", { name: "dashboard", read_only: true });
  for (const path of ["/health", "/openapi.json", "/metrics", "/me", "/users", "/tokens"]) {
    await api.get(path);
  }
  await api.expect(204, "DELETE", `/tokens/${token.id}`);
  await api.expect(204, "DELETE", "/users/ada");
  await api.expect(204, "DELETE", "/session");
}

test("every route and job type replies as the document says", () =>
  withDaemon({}, async (daemon) => {
    const contract = new Contract(await daemon.get("/openapi.json"));
    for (const [name, schema] of Object.entries(contract.document.components.schemas)) {
      assert.ok(contract.ajv.validateSchema(schema), `${name}: ${contract.ajv.errorsText()}`);
    }
    const api = new CheckedClient(daemon, contract);
    await visitJobs(api, await visitData(api));
    await visitQueue(api);
    await visitAccounts(api);
    assert.deepEqual(contract.unseen(), []);
    const stray = { status: "ok", version: "1", more: true };
    assert.throws(() => contract.hold("#/components/schemas/Health", stray, "a stray field"));
  }));
