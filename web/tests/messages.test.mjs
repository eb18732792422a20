// Holds the server's sentences, and the screen's names for settings, to plain words. It needs no
// browser.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const root = fileURLToPath(new URL("../..", import.meta.url));

function load(name) {
  const entryPoints = [join(root, "web/src/text", name)];
  const { outputFiles } = buildSync({ entryPoints, bundle: true, format: "esm", write: false });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}
const { statementOf } = await load("notices.ts");
const { distinctTitles } = await load("titles.ts");

const TOKEN = /\/\*[^]*?\*\/|#include.*|'(?:\\.|[^'])'|((?:"(?:\\.|[^"\\])*"\s*)+)/g;
const API_NAME =
  /[a-z]_[a-z]|`|\{"|\bnull\b|\b(prepare|columns|exclude|align|model)\.[a-z]|learner "?linear|\b[Ss]et 7 to/;
/** Settings that no screen can send, and a field of a BIOM file. */
const NO_SCREEN = /last_start|min_length|noise_df|baseline_visits|matrix_type/;

function sentencesIn(file) {
  return [...readFileSync(file, "utf8").matchAll(TOKEN)]
    .map(([, literals = ""]) => literals.replace(/^"|"\s+"|"\s*$/g, "").replaceAll('\\"', '"'))
    .filter((text) => /\b(the|is|to|of|in|set|a|must) \S/i.test(text) && /[.,:;%`]/.test(text))
    .map((text) => text.replace(/%[.\d]*(s|zu|[udfg])/g, "7"));
}

it("leaves no name of the API in any message", () => {
  const sentences = ["core", "api"].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true })
      .filter((file) => file.endsWith(".c"))
      .flatMap((file) => sentencesIn(join(root, folder, file))),
  );
  assert.ok(sentences.length > 500);
  assert.deepEqual(
    sentences.filter((text) => API_NAME.test(text) && !NO_SCREEN.test(text)),
    [],
  );
});

it("names the control whose value is refused", () => {
  for (const [field, name] of [
    ["drift_sd", "Drift (SD of log)"],
    ["fit.prepare.step", "Time step"],
    ["interventions[0].after", "Began at time"],
    ["times[1]", "Times 2"],
  ]) {
    assert.equal(
      statementOf({ field, message: `${field} must be a number.` }),
      `“${name}” must be a number.`,
    );
  }
});

it("tells runs of one title apart by the settings in which they differ", () => {
  const specs = [
    { fdr: 0.1, model: { settings: { eta: 0.1 } }, splits: 25, prepare: { min_prevalence: 0.5 } },
    { fdr: 0.1, model: { settings: { eta: 0.1 } }, splits: 25 },
    { fdr: 0.1, model: { settings: { eta: 0.3 } }, splits: 25 },
    { fdr: 0.2, model: { settings: { eta: 0.5 } }, splits: 50 },
  ];
  assert.deepEqual(
    distinctTitles(specs, ({ fdr }) => `q = ${fdr}`),
    ["q = 0.1 · Least prevalence (%): 50", "q = 0.1", "q = 0.1 · Eta: 0.3", "q = 0.2"],
  );
});

it("tells a look ahead in the study's time, not in steps", () => {
  const specs = [6, 2].map((horizon) => ({ horizon, prepare: { step: 7 } }));
  assert.deepEqual(
    distinctTitles(specs, () => "", "day"),
    ["Look ahead: 42 days", "Look ahead: 14 days"],
  );
});
