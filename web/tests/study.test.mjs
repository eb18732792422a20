// One study from its import on: its design confirmed, its versions, and the views beside the results.
import assert from "node:assert/strict";
import { afterEach, describe, it } from "node:test";
import { useSite, Visitor } from "./browser.mjs";
import { armRows, asFiles, trialRows } from "./trial.mjs";

const LONG_NAME = "Inulin_against_cellulose_".repeat(8).slice(0, 200);
const MOST_STOPS = 120;

/** Two arms of eight mice in cages of two, at four visits that are numbered or dated. */
function cagedFiles(times = [0, 7, 14, 28]) {
  const { counts, samples } = armRows(
    [0, 1].map((drug) => ({ given: { drug }, rise: 1.5 * drug })),
  );
  const rows = samples.slice(1).map(([id, subject], at) => {
    const mouse = Number(subject.slice(5));
    return [
      id,
      subject,
      times[at % 4],
      mouse > 8 ? "Inulin" : "Control",
      `c${Math.ceil(mouse / 2)}`,
    ];
  });
  return asFiles({ counts, samples: [["sample", "subject", "day", "arm", "cage"], ...rows] });
}

describe("a study's life", () => {
  const site = useSite();
  const shownId = () => /\/(d\w+)/.exec(site.visitor.page.url())[1];
  const design = () => site.visitor.page.locator(".design").innerText();
  const main = () => site.visitor.page.locator("main").innerText();
  let first;

  async function importFiles(files, settings) {
    const { daemon } = site;
    const [abundance, samples] = await Promise.all(
      files.map(({ name, content }) => daemon.upload(name, content)),
    );
    return daemon.expect(201, "POST", "/datasets", { abundance, samples, ...settings });
  }

  /** Presses Tab until the control of this name has the focus, which must show. */
  async function tabTo(name) {
    const { page } = site.visitor;
    for (let stop = 0; stop < MOST_STOPS; stop++) {
      await page.keyboard.press("Tab");
      const [text, ringed] = await page.evaluate(() => {
        const own = document.activeElement;
        const marked = [own, own.closest("label") ?? own].map((one) => getComputedStyle(one));
        return [
          (own.labels?.[0] ?? own).textContent.trim(),
          marked.some(
            ({ outlineStyle, boxShadow }) => outlineStyle !== "none" || boxShadow !== "none",
          ),
        ];
      });
      if (text.startsWith(name)) return assert.ok(ringed, `${name} does not show its focus`);
    }
    assert.fail(`Tab never reaches ${name}`);
  }

  async function enter(name) {
    await tabTo(name);
    await site.visitor.page.keyboard.press("Enter");
    await site.visitor.settle();
  }

  async function type(name, text) {
    await tabTo(name);
    await site.visitor.page.keyboard.type(text);
  }

  afterEach(() => site.visitor.assertQuiet());

  it("is imported, confirmed and read with the keyboard alone", async () => {
    const { visitor, daemon } = site;
    const { page } = visitor;
    await enter("Import a study");
    // The browser takes a moment to begin catching choosers.
    const chooser = page.waitForEvent("filechooser");
    await tabTo("Drop files here");
    await page.keyboard.press("Space");
    await (
      await chooser
    ).setFiles(
      cagedFiles().map(({ name, content }) => ({
        name,
        mimeType: "text/csv",
        buffer: Buffer.from(content),
      })),
    );
    await visitor.settle();
    await type("Name of the study", "Caged");
    await type("Cage or household", "cage");
    await type("Treated means", "Inulin");
    await type("Began at time", "0");
    await type("Ended at time", "14");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Is this the design?" }).waitFor();
    first = shownId();
    await enter("Analyse the study");
    const { summary, taxa } = await daemon.result(visitor.param("job"));
    assert.ok((await visitor.field("Finding").innerText()).includes(summary));
    const { label } = taxa.find(({ selected }) => selected);
    await enter(label);
    assert.ok(await page.getByRole("dialog").isVisible());
    await page.keyboard.press("Escape");
    await visitor.settle();
    assert.ok((await page.locator(":focus").innerText()).startsWith(label));
  });

  it("states and draws its design, which a click corrects", async () => {
    const { visitor, daemon } = site;
    await visitor.open(`/import/${first}`);
    const words = await design();
    for (const part of [
      "2 arms: Inulin from day 0 to 14 (8 subjects); Not exposed (8 subjects).",
      "8 groups of 2, by cage. All members of a group are in one arm",
      "No, or not known.",
      "Samples are from days 0, 7, 14 and 28. A subject has 4 visits.",
    ]) {
      assert.ok(words.includes(part), `${part} in ${words}`);
    }
    const rowsOf = async (kind) => (await visitor.marks("The arms", kind)).map(({ row }) => row);
    assert.deepEqual(
      (await rowsOf("rule")).map(({ order, from, to }) => [order, from, to]),
      [[0, 0, 14]],
    );
    assert.deepEqual(
      (await rowsOf("symbol")).map(({ samples }) => samples),
      Array(8).fill(8),
    );
    await visitor.assertAccessible();

    await visitor.press("The arms were assigned by lot");
    await visitor.press("They are independent");
    const { name, randomised, group, spec } = await daemon.get(`/datasets/${shownId()}`);
    assert.deepEqual(
      [name, randomised, group, spec.interventions[0].until],
      ["Caged", true, null, 14],
    );
    assert.match(await design(), /Nobody: each subject[^]*By lot\s+Yes/);
  });

  it("leads from a new version to the results of an earlier one", async () => {
    const { visitor } = site;
    await visitor.press("Open the study");
    await visitor.press("Results");
    await visitor.press("See those of version 1");
    await visitor.press("Selection");
    assert.equal(shownId(), first);
    assert.match(await visitor.field("Finding").innerText(), /responded to Inulin/);
  });

  it("asks before an earlier version is revised", async () => {
    const { visitor, daemon } = site;
    const { revised_by: latest } = await daemon.get(`/datasets/${first}`);
    await visitor.open(`/revise/${first}`);
    await visitor.press("Make the new version");
    await visitor.press("Revise the latest version instead");
    assert.equal(shownId(), latest);
    visitor.assertQuiet(409);
  });

  it("keeps a new name through a draft from before it", async () => {
    const { visitor, daemon } = site;
    const id = shownId();
    await visitor.field("Its unit").fill("week");
    await visitor.open(`/studies/${id}`);
    await daemon.expect(200, "PATCH", `/datasets/${id}`, { name: LONG_NAME });
    await visitor.press("Revise");
    assert.match(await main(), /draft was restored/);
    assert.equal(await visitor.field("Name of the study").inputValue(), LONG_NAME);
    assert.equal(await visitor.field("Its unit").inputValue(), "week");
  });

  it("fits 1024 pixels under the longest name", async () => {
    const { visitor, daemon } = site;
    const id = shownId();
    await daemon.run({
      type: "power",
      pilot: id,
      subjects: [8],
      repeats: 2,
      times: [0, 7],
      fold_change: 2,
    });
    await visitor.page.setViewportSize({ width: 1024, height: 768 });
    const views = ["", "/what-if", "/check", "/jobs"].map((view) => `/studies/${id}${view}`);
    for (const address of [
      ...views,
      `/revise/${id}`,
      `/import/${id}`,
      "/",
      "/jobs",
      "/plan",
      "/account",
    ]) {
      await visitor.open(address);
      await visitor.assertFitsWindow();
    }
    await visitor.open("/plan");
    await visitor.press("Change and run again");
    await visitor.assertFitsWindow();
    await visitor.page.setViewportSize({ width: 1440, height: 900 });
  });

  it("is deleted with all its versions at once", async () => {
    const { visitor, daemon } = site;
    await visitor.open(`/studies/${first}`);
    await visitor.press("Delete");
    await visitor.field("Delete all 3 versions").check();
    await visitor.press("Delete", visitor.page.locator("dialog"));
    assert.deepEqual((await daemon.get("/datasets")).items, []);
  });

  it("does not take real days for the numbers of visits", async () => {
    const { visitor } = site;
    const { id } = await importFiles(cagedFiles([1, 2, 3, 4]), {
      columns: { group: "cage" },
      time_map: { 1: 0, 2: 3, 3: 7, 4: 14 },
      interventions: [{ column: "arm", level: "Inulin", after: 0 }],
    });
    await visitor.open(`/revise/${id}`);
    await visitor.upload(cagedFiles([0, 3, 7, 14])[1]);
    await visitor.press("Replace it");
    await visitor.press("Make the new version");
    assert.match(await visitor.page.getByRole("alert").innerText(), /would change 3, but not 0/);
    await visitor.press("Take the column's own times");
    assert.match(await design(), /days 0, 3, 7 and 14\./);
  });

  describe("beside its results", () => {
    let trial;

    it("says why a dosed subject is not counted, on the study's own clock", async () => {
      const { visitor } = site;
      const { counts, samples } = trialRows();
      const kept = ([id]) => !/^S1_([4-9]|1\d)$/.test(id);
      trial = await importFiles(
        asFiles({ counts: counts.filter(kept), samples: samples.filter(kept) }),
        {
          name: "Pilot",
          interventions: [{ name: "abx", after: 3, until: 6 }],
        },
      );
      await visitor.open(`/studies/${trial.id}`);
      assert.match(await design(), /given to 12 of the 12 .* but 1 of them had no sample after/);
      assert.doesNotMatch(await main(), /since the start/i);
    });

    it("names the scenario that has no estimate, and those beyond the study", async () => {
      const { visitor, daemon } = site;
      const scenarios = Object.entries({
        None: {},
        Given: { abx: {} },
        Once: { abx: { from: 0, to: 0 } },
        Tenfold: { abx: { dose: 10 } },
      }).map(([name, interventions]) => ({ name, interventions }));
      const spec = { type: "counterfactual", fit: { dataset: trial.id }, times: [2, 5], scenarios };
      const { id, result } = await daemon.run({ ...spec, taxa: ["Akkermansia"] });
      for (const { scenario, mean, lower } of [...result.trajectories, ...result.differences]) {
        assert.equal(mean === null && lower === null, scenario === "Once", scenario);
      }
      await visitor.open(`/jobs/${id}?band=subjects`);
      assert.match(
        await visitor.field("Finding").innerText(),
        /No estimate: “Once”\. Beyond what the study shows: “Tenfold”\.[^]*what a single dose does/,
      );
      assert.match(await visitor.figure("Fold changes").innerText(), /Where there is no band/);
    });

    it("tells checks apart by how far they look, and forecasts held-out times", async () => {
      const { visitor, daemon } = site;
      const check = {
        type: "evaluate",
        dataset: trial.id,
        holdout: "times",
        folds: 1,
        prepare: { step: 2 },
      };
      await daemon.run({ ...check, horizon: 1 });
      const { id } = await daemon.run({ ...check, horizon: 3 });
      await visitor.open("/jobs");
      assert.match(await main(), /Look ahead: 6 days[^]*Look ahead: 2 days/);
      await visitor.open(`/jobs/${id}?tab=forecasts&subject=mouse2`);
      assert.ok(await visitor.figure("Forecasts for").isVisible());
    });

    it("keeps a plan its author's, and names its pilot after a revision", async () => {
      const { visitor, daemon, browser } = site;
      await daemon.expect(200, "PUT", `/datasets/${trial.id}/sharing`, { everyone: true });
      const plan = {
        type: "power",
        pilot: trial.id,
        subjects: [8],
        repeats: 2,
        times: [0, 7],
        fold_change: 2,
      };
      await daemon.run(plan);
      const colleague = await Visitor.arrive(browser, daemon.url);
      await colleague.open(`/plan?token=${(await daemon.addUser("colleague")).token}`);
      assert.equal(colleague.param("job"), null);
      assert.ok(await colleague.field("Numbers of subjects to try").isVisible());
      await colleague.leave();

      await daemon.expect(201, "POST", "/datasets", { revises: trial.id, randomised: true });
      await visitor.open("/plan");
      assert.match(
        String((await visitor.save("Report")).content),
        /the pilot Pilot \(an earlier version/,
      );
      await visitor.press("Change and run again");
      const chosen = visitor.field("Pilot study").locator("option:checked");
      assert.equal(await chosen.textContent(), "Pilot (an earlier version)");
    });

    it("offers larger sizes to a plan that falls short, and keeps a tenth a tenth", async () => {
      const { visitor, daemon } = site;
      const plan = {
        type: "power",
        subjects: [6],
        repeats: 2,
        times: [0, 7],
        fold_change: 1.1,
        taxa: 20,
      };
      await visitor.open(`/jobs/${(await daemon.run(plan)).id}`);
      await visitor.press("Try 9, 12, 18, 24 and 48 subjects");
      assert.equal((await daemon.result(visitor.param("job"))).curve.at(-1).subjects, 48);
      await visitor.press("Change and run again");
      await visitor.field("Taxa tested").fill("50");
      await visitor.press("Estimate the power");
      assert.equal((await daemon.result(visitor.param("job"))).responders, 5);
    });
  });
});
