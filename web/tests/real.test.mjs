// Published studies from their files to the report, with the screen held to the API's numbers.
import assert from "node:assert/strict";
import { afterEach, describe, it } from "node:test";
import { reference } from "../../tests/e2e/harness.mjs";
import { assertCommunity, assertRow, useSite } from "./browser.mjs";
import { importThroughScreens } from "./real-imports.mjs";

describe("real studies", { skip: !reference && "TAXASHIFT_REFERENCE is not set" }, () => {
  const site = useSite();
  afterEach(() => site.visitor.assertQuiet());

  async function analyse(study) {
    await importThroughScreens(site.visitor, study);
    await site.visitor.press("Analyse the study");
  }

  async function choose(label, option) {
    await site.visitor.field(label).selectOption({ label: option });
    await site.visitor.settle();
  }

  /** Holds the page and the report to the result, and gives its selected taxa by name. */
  async function checkResults(...expected) {
    const { visitor, daemon } = site;
    const result = await daemon.get(`/jobs/${visitor.param("job")}/result?confidence=0.95`);
    const selected = result.taxa.filter((taxon) => taxon.selected).sort((a, b) => a.p - b.p);
    assert.equal(await visitor.page.locator(".finding h2").textContent(), result.summary);
    const community = await assertCommunity(visitor, daemon);
    await visitor.press("Taxa");
    for (const taxon of selected.slice(0, 5)) await assertRow(visitor, taxon);
    for (const [name, direction] of expected) {
      const taxon = selected.find(({ label }) => label.replaceAll("_", " ").startsWith(name));
      assert.equal(taxon?.direction, direction, name);
      await visitor.field("Search").fill(taxon.label);
      await visitor.settle();
      await assertRow(visitor, taxon);
    }
    const page = await site.browser.newPage({ offline: true });
    await page.setContent(String((await visitor.save("Report")).content));
    const text = await page.locator("body").textContent();
    const listed = (await page.locator("td:first-child").allTextContents()).join("\n");
    await page.close();
    const notices = result.notices.map(({ message }) => message.split(". ")[0]);
    for (const part of [
      result.summary,
      result.methods,
      community.summary,
      ...community.methods.split(". "),
      ...notices,
    ]) {
      assert.ok(text.includes(part), part);
    }
    for (const { label } of selected) assert.ok(`\n${listed}`.includes(`\n${label}`), label);
  }

  it("yogurt", async () => {
    await analyse("yogurt");
    await choose("Question", "yogurt");
    await checkResults(["Streptococcus thermophilus", "up"]);
    await site.visitor.press("Community");
    assert.match(
      await site.visitor.figure("Diversity over time").innerText(),
      /Another course \(yogurt_oats\)/,
    );
  });

  it("antibiotics", async () => {
    await analyse("antibiotics");
    await checkResults(["Escherichia coli", "up"], ["Faecalibacterium", "down"]);
    const { visitor } = site;
    const text = (name) => visitor.figure(name).first().innerText();
    assert.match(
      await text("Relative change over time"),
      /Fold change[^]*Veillonella parvula|Veillonella parvula[^]*Fold change/,
    );
    // It falls 800-fold but stays measurable, whereas the other is absent until day 42.
    assert.match(await text("Relative change over time"), /\[Eubacterium\] rectale/);
    assert.match(await text("taxa that come or go"), /Eggerthella lenta/);
    assert.match(await text("by taxon and time"), /†/);
    await visitor.press("Change and run again");
    await visitor.page.getByText("Expert settings").click();
    await visitor.page.getByRole("combobox", { name: /planned/ }).fill("Escherichia");
    await visitor.page.getByRole("option", { name: "Escherichia coli" }).click();
    await choose("Rank", "Genus");
    assert.ok(await visitor.page.getByText("The plan of 1 taxon was for another rank").isVisible());
    await visitor.press("What if");
    await visitor.press("Forecast the scenarios");
    assert.match(await text("Fold changes between"), /\[Eubacterium\] rectale/);
    assert.match(await text("Differences between"), /Odoribacter splanchnicus[^]*no fold change/);
    await visitor.press("Network");
    await visitor.press("Add total loads");
    assert.ok(await visitor.page.getByRole("heading", { name: "Revise antibiotics" }).isVisible());
  });

  it("fermented foods", async () => {
    await analyse("fermented");
    const { visitor } = site;
    await choose("Question", "fiber");
    await visitor.press("Community");
    const card = visitor.page.getByRole("region", { name: "The community" });
    assert.doesNotMatch(
      await card.locator(".lead").innerText(),
      /(Richness|diversity) (rose|fell)/,
    );
    assert.ok(
      await visitor.page
        .getByRole("button", { name: "Compare it with fermented instead" })
        .isVisible(),
    );
    assert.match(await card.innerText(), /distance counts from each subject's first sample/);
    assert.doesNotMatch(await visitor.figure("in diversity").innerText(), /Distance/);
    await choose("Question", "fermented");
    assert.match(await card.innerText(), /Richness has p = .* when adjusted for Plate, and p = /);
    await choose("Rank", "Genus");
    await checkResults(["Streptococcus", "up"]);
  });

  it("clindamycin, whose cages are numbered anew by each vendor and experiment", async () => {
    const { visitor } = site;
    await importThroughScreens(visitor, "clindamycin");
    assert.match(
      await visitor.page.locator(".warning").innerText(),
      /49 subjects in only 2 groups/,
    );
    await visitor.press("Not as you meant? Revise it");
    const cages = visitor.page.getByRole("group", { name: "Columns of the cage" });
    await visitor.field("Its ids repeat across", cages).selectOption({ label: "vendor" });
    await visitor.field("And across", cages).selectOption({ label: "experiment" });
    await visitor.press("Make the new version");
    assert.match(await visitor.page.locator(".design").innerText(), /24 groups/);
  });

  const DESIGNS = {
    "bile-acid":
      /2 arms: UDCA from day 0 on \(196 subjects\); Not exposed \(201[^]*Holds 773 of 773/,
    "fish-worms": /12 groups .* by tank[^]*No subject was sampled twice[^]*pathology, worms and/,
    coral: /9 arms: [^]*30 groups of 4, by tank[^]*hours 0, 12, 24, 48 and 96/,
    eggs: /2 arms: egg from week 0 to 4 \(9 subjects\); egg from week 8 on[^]*Choline/,
    "mouse-tumours": /8 arms: AllAbs from day −7 on \(9[^]*Not exposed \(16[^]*n_tumors/,
  };
  for (const [study, words] of Object.entries(DESIGNS)) {
    it(`${study} imports as it was designed`, async () => {
      await importThroughScreens(site.visitor, study);
      assert.match(await site.visitor.page.locator(".design").innerText(), words);
    });
  }

  it("inulin", async () => {
    const { visitor } = site;
    await analyse("inulin");
    await checkResults();
    await visitor.page.locator(".taxon button").first().click();
    await visitor.settle();
    const own = (await visitor.marks(/: .* over time/, "symbol")).filter(
      ({ row }) => row.subject === "BC1",
    );
    const days = own.map(({ row }) => row.time);
    for (const day of [1, 3, 5, 13]) assert.ok(days.includes(day), `day ${day} of ${days}`);
    await visitor.press("Close");
    await visitor.press("Host factors");
    await choose("Host factor", "Vendor");
    await visitor.press("Compare the hosts");
    const table = await visitor.page.getByRole("table", { name: "Taxa" }).innerText();
    assert.match(table, /lower†/);
    assert.doesNotMatch(table, /mostly lost|appears/);
    await visitor.press("Model check");
    await visitor.field("Later times").check();
    await visitor.settle();
    await visitor.press("Check the model");
    await visitor.press("Forecasts");
    assert.ok(await visitor.figure("Forecasts for").isVisible());
  });
});
