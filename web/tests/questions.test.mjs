// What the screen says of a study and a question must be what the server has and computed.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, before, describe, it } from "node:test";
import { gunzipSync } from "node:zlib";
import { token } from "../../tests/e2e/formats/account.mjs";
import { temporaryFolder } from "../../tests/e2e/harness.mjs";
import { useSite } from "./browser.mjs";
import { armRows, asFiles, UNEVEN_DAYS, unevenRows } from "./trial.mjs";

const cells = ({ content }) =>
  String(content)
    .trim()
    .split("\n")
    .map((line) => line.split("\t"));

describe("a study with uneven visits", () => {
  const site = useSite();
  const studies = {};
  const finding = () => site.visitor.field("Finding").innerText();
  const shownSpec = async () => (await site.daemon.get(`/jobs/${site.visitor.param("job")}`)).spec;

  before(async () => {
    const { daemon } = site;
    const settings = {
      dosed: { interventions: ["mg"] },
      once: { interventions: [], schedule: [{ name: "abx", start: -1, end: -1 }] },
      read: { interventions: ["pH", "AS"] },
      both: { interventions: ["mg", "pH"] },
    };
    for (const [name, own] of Object.entries(settings)) {
      const uploads = asFiles(unevenRows()).map((file) => daemon.upload(file.name, file.content));
      const [abundance, samples] = await Promise.all(uploads);
      const request = { abundance, samples, covariates: ["age"], ...own };
      studies[name] = (await daemon.expect(201, "POST", "/datasets", request)).id;
    }
  });
  afterEach(() => site.visitor.assertQuiet());

  it("draws and saves the real days, for Excel too", async () => {
    const { visitor } = site;
    await visitor.open(`/studies/${studies.once}?taxon=Épulopiscium&taxon=Gone`);
    const [header, ...rows] = cells(await visitor.save("TSV", visitor.figure("Épulopiscium")));
    const own = rows.filter((row) => row[header.indexOf("subject")] === "mouse1");
    assert.deepEqual(
      own.map((row) => Number(row[header.indexOf("time")])),
      UNEVEN_DAYS,
    );
    assert.ok(await visitor.page.getByText(/so left out: Gone/).isVisible());
  });

  it("knows that a mouse without a baseline was exposed", async () => {
    const dots = await site.visitor.marks("Épulopiscium", "symbol");
    assert.ok(dots.some(({ row }) => row.subject === "mouse12"));
    assert.deepEqual([...new Set(dots.map(({ row }) => row.group))], ["abx"]);
  });

  it("says how many matches a search leaves out, and why there are no ranks", async () => {
    const { page } = site.visitor;
    await page.getByRole("combobox", { name: "Taxa" }).fill("otu");
    assert.match(await page.getByRole("listbox").innerText(), /19 more match/);
    await page.keyboard.press("Escape");
    assert.match(await site.visitor.field("Rank").innerText(), /No lineages/);
  });

  it("leaves a sample out of the study from the timeline", async () => {
    const { visitor, daemon } = site;
    const { sample } = await visitor.pickSample("Sampling timeline");
    await visitor.press("Leave it out of the study");
    const { revised_by } = await daemon.get(`/datasets/${studies.once}`);
    assert.ok(visitor.page.url().includes(revised_by));
    const dots = await visitor.marks("Sampling timeline", "symbol");
    assert.equal(dots.filter(({ row }) => row.sample !== sample).length, 58);
    assert.equal(dots.length, 58);
  });

  it("names the rest value that the server uses", async () => {
    const { visitor, daemon } = site;
    await visitor.open(`/studies/${studies.both}/select`);
    await visitor.field("Question").selectOption({ label: "pH" });
    const chosen = visitor.field("mg").first().locator("option:checked");
    assert.equal(await chosen.textContent(), "None");
    await visitor.press("Find the taxa");
    const { control } = await daemon.result(visitor.param("job"));
    assert.equal(control.mg, 0);
    assert.ok((await finding()).includes(`against pH at ${Number(control.pH.toPrecision(4))},`));
    assert.doesNotMatch(await finding(), /mg/);
  });

  it("runs the study's own question in one click, and never twice", async () => {
    const { visitor, daemon } = site;
    for (let round = 0; round < 2; round++) {
      await visitor.open(`/studies/${studies.dosed}`);
      await visitor.press("Analyse the study");
    }
    assert.match(await finding(), /mg at 50 from day −1 on, against no intervention/);
    assert.equal((await daemon.get(`/jobs?type=select&dataset=${studies.dosed}`)).items.length, 1);
  });

  it("saves a table with no rows with its header, and marks text that is not ASCII", async () => {
    const { visitor } = site;
    const table = visitor.page.getByRole("region", { name: "Taxa" });
    assert.ok(String((await visitor.save("TSV", table)).content).startsWith("\ufeff"));
    await visitor.field("Search").fill("no such taxon");
    await visitor.settle();
    const lines = cells(await visitor.save("TSV", table));
    assert.equal(lines.length, 1);
    assert.ok(lines[0].includes("log2_fold_change"));
    await visitor.field("Search").fill("");
  });

  it("asks about presence, and finds the abundances again without a new run", async () => {
    const { visitor, daemon } = site;
    const first = visitor.param("job");
    await visitor.field("Presence").click();
    await visitor.settle();
    const { summary, outcome } = await daemon.result(visitor.param("job"));
    assert.equal(outcome, "presence");
    assert.ok((await finding()).includes(summary));
    await visitor.field("Abundance").click();
    await visitor.settle();
    assert.equal(visitor.param("job"), first);
    assert.equal(
      (await daemon.get(`/jobs?type=community&dataset=${studies.dosed}`)).items.length,
      1,
    );
  });

  it("runs again without a sample or a taxon, and tells the runs apart", async () => {
    const { visitor } = site;
    await visitor.press("Otu2");
    const { sample } = await visitor.pickSample("Otu2: ");
    await visitor.press("Run again without this sample");
    await visitor.press("Otu2");
    await visitor.press("Run again without this taxon");
    assert.deepEqual((await shownSpec()).prepare.exclude, { samples: [sample], taxa: ["Otu2"] });
    const titles = await visitor.field("Other analyses").locator("option").allTextContents();
    assert.match(titles[1], new RegExp(`\\(q = 0.2, without ${sample}\\)`));
    assert.match(titles[2], /\(q = 0.2, presence\)/);
  });

  it("warns beside the finding of a time or a host that the study never saw", async () => {
    const { visitor, daemon } = site;
    const warnsOf = async (pattern) => {
      const { notices } = await daemon.result(visitor.param("job"));
      const { message } = notices.find((notice) => pattern.test(notice.message));
      assert.ok((await finding()).includes(message));
    };
    await visitor.press("Change and run again");
    await visitor.page.getByLabel(/^Report at/).fill("2, 400");
    await visitor.press("Find the taxa");
    // The course began on day −1.
    await warnsOf(/^At day 399: no subject was sampled/);
    await visitor.press("Host factors");
    await visitor.field("Hosts with").fill("50");
    await visitor.press("Compare the hosts");
    await warnsOf(/age.*50|50.*age/);
  });

  async function analyseArms(arms, settings = { interventions: Object.keys(arms[0].given) }) {
    const { daemon, visitor } = site;
    const uploads = asFiles(armRows(arms)).map((file) => daemon.upload(file.name, file.content));
    const [abundance, samples] = await Promise.all(uploads);
    const request = { abundance, samples, covariates: [], ...settings };
    await visitor.open(`/studies/${(await daemon.expect(201, "POST", "/datasets", request)).id}`);
    await visitor.press("Analyse the study");
  }

  async function ask(label) {
    await site.visitor.field("Question").selectOption({ label });
    await site.visitor.settle();
  }

  it("says that doses were taken together, and asks for each in one step", async () => {
    const { visitor } = site;
    await analyseArms([0, 1, 10].map((drug) => ({ given: { drug }, rise: drug ? 1.5 : 0 })));
    const trend = await visitor.page
      .getByRole("table", { name: "Trend with the dose" })
      .innerText();
    for (let taxon = 1; taxon <= 6; taxon++) assert.match(trend, new RegExp(`Otu${taxon}\\s+\\+`));
    await ask("drug at its usual dose");
    assert.match(await finding(), /doses 1 and 10 taken together[^]*Compared: drug for 14 days/);
    await visitor.press("Ask for drug at 1");
    assert.match(await finding(), /responded to drug at 1,[^]*Compared: drug at 1 for 14 days/);
    await visitor.press("Ask for drug at 10");
    assert.match(await finding(), /responded to drug at 10,[^]*Ask for drug at 1\n/);
    assert.match(String((await visitor.save("Report")).content), /Compared: drug at 10 for/);
    assert.match(await visitor.figure("by taxon and time").innerText(), /×4[^]*Fold change/);
    await ask("drug at 10 against 1");
    assert.match(await finding(), /differed between drug at 10 and drug at 1,/);
  });

  it("asks for two interventions together where some got both", async () => {
    const arms = [0, 1].flatMap((oats) =>
      [0, 1].map((kefir) => ({ given: { oats, kefir }, rise: 1.5 * oats * kefir })),
    );
    await analyseArms(arms);
    const interaction = site.visitor.page.getByRole("table", { name: "Interaction" });
    assert.match(await interaction.innerText(), /Otu1\s+\+1\./);
    await ask("oats");
    assert.match(await finding(), /^None of the 40 taxa[^]*16 subjects with other regimens/);
    await site.visitor.press("Ask for oats and kefir together");
    assert.match(await finding(), /^\d+ of 40 taxa responded to oats and kefir/);
    assert.match(await finding(), /Ask for oats\s+Ask for kefir\n/);
  });

  it("keeps the interval of the one time that its controls settle, and offers the rest", async () => {
    const { visitor, daemon } = site;
    const treated = Array.from({ length: 8 }, (_, at) => `mouse${at + 9}`);
    await analyseArms(
      [
        { given: { drug: 0 }, rise: 0, days: [0, 28] },
        { given: { drug: 1 }, rise: 1.5 },
      ],
      {
        interventions: [],
        schedule: treated.map((subject) => ({ name: "drug", subject, start: 0, end: 14 })),
      },
    );
    assert.match(await finding(), /against no intervention, at 28 days from/);
    const { effects } = await daemon.get(`/jobs/${visitor.param("job")}/result?confidence=0.95`);
    const bars = (await visitor.marks("Effect over time", "rule")).slice(0, 3);
    const middle = ({ taxon }) => effects.findLast((one) => one.taxon === taxon).log2_fold_change;
    assert.deepEqual(
      bars.map(({ row }) => row.time),
      [28, 28, 28],
    );
    for (const { row } of bars) assert.equal(row.effect, middle(row));
    await visitor.press("Show what changed in the treated alone");
    assert.match(await finding(), /^\d+ of 40 taxa changed during drug[^]*at 7, 14 and 28 days/);
  });

  it("keeps the other interventions through a sweep", async () => {
    const { visitor } = site;
    await visitor.open(`/studies/${studies.read}/what-if`);
    const treated = visitor.page.getByRole("group", { name: "Scenario 2" });
    await visitor.field("AS", treated).selectOption({ label: "Held at a value" });
    await visitor.field("Value", treated).last().fill("20");
    await visitor.field("A sweep of doses").check();
    await visitor.press("Forecast the scenarios");
    const { scenarios } = await shownSpec();
    assert.ok(scenarios.length >= 3);
    for (const { interventions } of scenarios) assert.deepEqual(interventions.AS, { dose: 20 });
    await visitor.figure("Forecast against pH").waitFor();
  });

  it("keeps a comparison while a name passes through another's", async () => {
    const { visitor } = site;
    await visitor.open(`/studies/${studies.dosed}/what-if`);
    for (let added = 0; added < 2; added++) await visitor.press("Add a scenario");
    const card = (number) => visitor.page.getByRole("group", { name: `Scenario ${number}` });
    await visitor.field("Compared with", card(3)).selectOption({ label: "Treated" });
    await visitor.field("Name", card(4)).fill("");
    await visitor.field("Name", card(4)).pressSequentially("Treated twice");
    await visitor.press("Forecast the scenarios");
    const { scenarios } = await shownSpec();
    assert.deepEqual([scenarios[2].against, scenarios[3].name], ["Treated", "Treated twice"]);
    const { methods } = await site.daemon.result(visitor.param("job"));
    assert.match(methods, /12 subjects was carried forward under each of 4 scenarios/);
    assert.ok(String((await visitor.save("Report")).content).includes(methods.slice(-200)));
  });

  it("draws a forecast of one step beside a sample", async () => {
    const { visitor } = site;
    await visitor.open(`/studies/${studies.dosed}/check`);
    await visitor.field("Look ahead (days)").fill("1");
    await visitor.press("Check the model");
    await visitor.press("Forecasts");
    const rows = (await visitor.marks("Forecasts for", "symbol")).map(({ row }) => row);
    const timesOf = (kind) =>
      rows.filter((row) => row.order === 0 && row.kind === kind).map(({ time }) => time);
    assert.deepEqual([timesOf("Forecast"), timesOf("Observed")], [[1], [-1, 1]]);
  });

  it("starts nothing else when a check is cancelled", async () => {
    const { visitor, daemon } = site;
    const { result } = await daemon.run({ type: "simulate", taxa: 1500 });
    await visitor.open(`/studies/${result.dataset}/check`);
    await visitor.field("Boosted trees").check();
    await visitor.page.getByRole("button", { name: "Check the model" }).click();
    await visitor.press("Cancel");
    const { items } = await daemon.get(`/jobs?dataset=${result.dataset}`);
    assert.deepEqual(
      items.filter(({ type }) => type !== "simulate").map(({ type, status }) => [type, status]),
      [["evaluate", "cancelled"]],
    );
  });
});

describe("results stored by format 1", () => {
  const data = temporaryFolder();
  const stored = readFileSync(new URL("../../tests/e2e/formats/1.db.gz", import.meta.url));
  writeFileSync(join(data, "taxashift.db"), gunzipSync(stored));
  const site = useSite({ data, token });

  it("open as they were, and ask to be run again", async () => {
    const { visitor, daemon } = site;
    const jobs = (await daemon.get("/jobs")).items.filter(({ status }) => status === "succeeded");
    let outdated = 0;
    for (const { id, type } of jobs) {
      const { summary = "", notices } = await daemon.get(`/jobs/${id}/result`);
      await visitor.open(`/jobs/${id}`);
      const shown = await visitor.page.locator("main").innerText();
      const advice = notices.find(({ code }) => code === "run_again")?.message ?? "";
      assert.ok(shown.includes(summary) && shown.includes(advice), type);
      assert.equal(await visitor.page.getByRole("alert").count(), 0, type);
      if (advice && type === "select") {
        outdated++;
        await visitor.save("Report");
        await visitor.press("Run it again");
        await visitor.press("Find the taxa");
        assert.doesNotMatch(await visitor.field("Finding").innerText(), /earlier method/);
      }
    }
    assert.ok(outdated > 0);
    visitor.assertQuiet();
  });
});
