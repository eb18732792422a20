// Studies and jobs other than the usual: confounded, continuous, wide, planned, failed, cancelled.
import assert from "node:assert/strict";
import { afterEach, describe, it } from "node:test";
import { assertToScale, useSite, Visitor } from "./browser.mjs";

describe("other designs", () => {
  const site = useSite();
  const shownJob = () => site.visitor.param("job");

  async function analysed(world, fdr) {
    const { result } = await site.daemon.run({ type: "simulate", ...world });
    const { dataset, treated, horizon } = result;
    const selection = await site.daemon.run({
      type: "select",
      dataset,
      treated,
      horizon,
      splits: 10,
      fdr,
    });
    await site.visitor.open(`/jobs/${selection.id}`);
    return selection.result;
  }

  afterEach(() => site.visitor.assertQuiet());

  it("claims only change when treatment is confounded with time", async () => {
    const { visitor } = site;
    const { claim } = await analysed({ controls: 0, first_start: 5, last_start: 5, missed: 0 });
    assert.equal(claim.causal, false);
    const shown = async () =>
      (
        await visitor.page.locator("main :is(h2, h3, table, figure, dialog)").allInnerTexts()
      ).join();
    assert.match(
      await visitor.field("Finding").innerText(),
      /cannot be told from the passing of time/,
    );
    assert.doesNotMatch(await shown(), /effect|respon/i);
    await visitor.page.locator(".taxon button").first().click();
    await visitor.settle();
    assert.doesNotMatch(await shown(), /effect|respon/i);
    await visitor.press("Close");
    assert.match(String((await visitor.save("Report")).content), /not what it caused/);
  });

  it("never presents the closest taxa as findings when there are none", async () => {
    const { visitor } = site;
    const { taxa } = await analysed({ responders: 0 }, 0.001);
    assert.ok(taxa.every((one) => !one.selected));
    assert.match(await visitor.figure("by taxon and time").innerText(), /No taxon was selected/);
    assert.equal(await visitor.page.locator(".taxon .direction[role=img]").count(), 0);
    await visitor.page.locator(".taxon button").first().click();
    await visitor.settle();
    assert.match(await visitor.page.locator("dialog").innerText(), /Not selected at q = 0.001/);
    await visitor.press("Close");
    assert.doesNotMatch(String((await visitor.save("Report")).content), /Selected taxa/);
  });

  it("sweeps a dose", async () => {
    const { visitor, daemon } = site;
    const { result } = await daemon.run({ type: "simulate", dose: "per_step", taxa: 20 });
    await visitor.open(`/studies/${result.dataset}/what-if`);
    await visitor.field("A sweep of doses").check();
    for (const [label, value] of Object.entries({ From: "0", To: "3", Levels: "4" })) {
      await visitor.field(label).fill(value);
    }
    await visitor.press("Forecast the scenarios");
    const { trajectories } = await daemon.result(shownJob());
    const dots = await visitor.marks("Forecast against", "symbol");
    const own = dots.filter(({ row }) => row.order === 0);
    assert.deepEqual(
      own.map(({ row }) => row.dose),
      [0, 1, 2, 3],
    );
    const mean = ({ taxon, dose }) =>
      trajectories.findLast((row) => row.taxon === taxon && row.scenario.endsWith(`= ${dose}`))
        .mean;
    assertToScale(
      own.map(({ row, y }) => ({ value: mean(row), at: y })),
      -1,
    );
    assert.match(await visitor.field("Finding").innerText(), /outside|beyond/);
  });

  it("keeps the page small with 2,000 taxa", async () => {
    const { visitor } = site;
    const { taxa } = await analysed({ taxa: 2000, responders: 400 });
    assert.ok(taxa.length > 1900 && taxa.filter((one) => one.selected).length > 100);
    await visitor.page.getByRole("radio", { name: /^All \(/ }).check();
    await visitor.settle();
    // The community's figure grows with the samples, not the taxa.
    const community = await visitor.figure("Diversity").locator("*").count();
    assert.ok((await visitor.page.locator("*").count()) - community < 2500);
    await visitor.field("Search").fill(taxa.at(-1).taxon);
    await visitor.settle();
    assert.equal(
      await visitor.page.locator(".taxon button").getAttribute("title"),
      taxa.at(-1).taxon,
    );
  });

  it("draws the power curve", async () => {
    const { visitor, daemon } = site;
    await visitor.open("/plan");
    await visitor.field("Numbers of subjects to try").fill("8, 16 32");
    await visitor.page.getByText("Expert settings").click();
    await visitor.field("Simulations per size").fill("4");
    await visitor.press("Estimate the power");
    const { curve } = await daemon.result(shownJob());
    const dots = (await visitor.marks("Power curve", "symbol")).filter(
      ({ row }) => row.measure === "Power",
    );
    assertToScale(
      dots.map(({ y }, size) => ({ value: curve[size].power, at: y })),
      -1,
    );
    assertToScale(
      dots.map(({ x }, size) => ({ value: [8, 16, 32][size], at: x })),
      1,
    );
    await visitor.assertAccessible();
  });

  it("plans a crossover in whole cages from a pilot, and says what it assumed", async () => {
    const { visitor, daemon } = site;
    await daemon.run({ type: "simulate", name: "Our pilot", subjects: 10, taxa: 20 });
    await visitor.open("/plan?edit=1");
    await visitor.page.getByText("Crossover").click();
    await visitor.field("Numbers of subjects to try").fill("32");
    await visitor.field("Subjects per cage").fill("5");
    await visitor.field("Visits (days)").fill("0, 3, 6, 9");
    await visitor.field("Fold change").fill("2, 4");
    await visitor.field("Pilot study").selectOption({ label: "Our pilot" });
    await visitor.page.getByLabel(/^Visits \(.*, as in the pilot\)/).waitFor();
    await visitor.assertAccessible();
    await visitor.press("Estimate the power");
    const { assumptions, courses, curve, pilot, summary } = await daemon.result(shownJob());
    assert.deepEqual([courses[1], curve[0].subjects, pilot.subjects], [{ from: 6, to: 9 }, 35, 10]);
    const listed = visitor.page.getByRole("region", { name: "Assumptions" }).getByRole("listitem");
    await listed.first().waitFor();
    assert.deepEqual(await listed.allTextContents(), assumptions);
    const [power] = /[\d.]+%/.exec(summary);
    assert.ok(Math.abs(parseFloat(power) - 100 * curve[0].power) < 0.051, power);
    await visitor.page
      .getByRole("heading", { name: `${power} of the taxa that change 2- to 4-fold` })
      .waitFor();
    await visitor.page.getByRole("cell", { name: power }).first().waitFor();
  });

  it("offers a plan's settings to a colleague who gets its link", async () => {
    const { visitor, daemon, browser } = site;
    const plan = { subjects: [10], times: [0, 5, 9], fold_change: 7, taxa: 12, repeats: 2 };
    const { id, result } = await daemon.run({ type: "power", ...plan });
    await visitor.open(`/jobs/${id}`);
    const client = await daemon.addUser("colleague");
    const colleague = await Visitor.arrive(browser, daemon.url);
    await colleague.open(`token=${client.token}`);
    await colleague.open(visitor.page.url().split("#")[1]);
    assert.equal(await colleague.field("Visits (days)").inputValue(), "0, 5, 9");
    await colleague.press("Estimate the power");
    assert.deepEqual((await client.result(colleague.param("job"))).curve, result.curve);
    await colleague.page.getByRole("heading", { name: result.summary }).waitFor();
    await colleague.leave();
  });

  it("shows progress, and cancels", async () => {
    const { visitor, daemon } = site;
    const { id } = await daemon.submit({ type: "power", repeats: 10000 });
    await visitor.page.goto(`${daemon.url}/#/jobs/${id}`);
    await visitor.page.getByRole("progressbar").waitFor();
    await visitor.press("Cancel");
    assert.equal((await daemon.finish(id)).status, "cancelled");
    assert.ok(await visitor.page.getByText("This job was cancelled.").isVisible());
  });

  it("gives the reason for a failure, in its view and in the history", async () => {
    const { visitor, daemon } = site;
    const content = await daemon.upload("notes.csv", "just,some\nwords,here\n");
    const request = { abundance: content, samples: content };
    const { id } = await daemon.expect(202, "POST", "/datasets", request, {
      Prefer: "respond-async",
    });
    const { error } = await daemon.finish(id);
    await visitor.open("/jobs");
    const row = visitor.page.getByRole("row", { name: "Failed" });
    assert.ok((await row.innerText()).includes(error.detail.split("\n")[0]));
    await visitor.assertAccessible();
    await visitor.press("Import", row);
    assert.ok(
      (await visitor.page.getByRole("alert").innerText()).includes(error.errors[0].message),
    );
  });
});
