// From upload to export. Each step starts where the one before ended.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { afterEach, describe, it } from "node:test";
import { promisify } from "node:util";
import { assertCommunity, assertPrinted, assertRow, assertToScale, useSite } from "./browser.mjs";
import { asFiles, FORMULA, MARKUP, TAXA, trialRows } from "./trial.mjs";

describe("a first analysis", () => {
  const site = useSite();
  let dataset, selection, selectionPath;

  const param = (name) => site.visitor.param(name);
  const shownResult = () => site.daemon.get(`/jobs/${param("job")}/result`);
  const table = () => site.visitor.page.getByRole("table", { name: "Taxa" });
  const listed = () => table().locator(".taxon button").allTextContents();
  const selectedIn = ({ taxa }) => taxa.filter((one) => one.selected).map(({ taxon }) => taxon);
  const effectOf = ({ taxon, time }) =>
    selection.effects.find((row) => row.taxon === taxon && row.study_time === time);
  const at = (rate) => `${selectionPath}?fdr=${rate}&confidence=0.95`;

  afterEach(() => site.visitor.assertQuiet());

  it("imports two files with the guessed columns", async () => {
    const { visitor, daemon } = site;
    assert.ok(!visitor.page.url().includes(daemon.token));
    await visitor.assertAccessible();
    await visitor.press("Import a study");
    await visitor.upload(...asFiles(trialRows()));
    await visitor.page.reload();
    await visitor.settle();
    await visitor.field("Name of the study").fill(`Trial ${MARKUP}`);
    await visitor.assertAccessible();
    await visitor.press("Import");
    await visitor.press("Open the study");
    [dataset] = (await daemon.get("/datasets")).items;
    assert.deepEqual(
      [dataset.num_taxa, dataset.num_subjects, dataset.interventions],
      [24, 12, ["drug"]],
    );
    assert.equal(await visitor.page.locator("h1").textContent(), `Trial ${MARKUP}`);
  });

  it("draws the samples and any taxon's abundances", async () => {
    const { visitor, daemon } = site;
    const dots = await visitor.marks("Sampling timeline", "symbol");
    assert.equal(dots.length, dataset.num_samples);
    assertToScale(
      dots.map(({ row, x }) => ({ value: row.time, at: x })),
      1,
    );

    await visitor.page.getByRole("combobox", { name: "Taxa" }).fill("akker");
    await visitor.page.keyboard.press("Enter");
    await visitor.field("Group subjects by").selectOption({ label: "sex" });
    const path = `/datasets/${dataset.id}/series`;
    const { series } = await daemon.expect(200, "POST", path, { taxa: ["Akkermansia"] });
    await visitor.field("Heatmap").check();
    for (const [measure, valueOf] of Object.entries({
      Shares: (one, sample) => one.shares[sample][0],
      Reads: (one, sample) => one.raw[sample][0],
      "The model's scale": (one, sample) => one.prepared.values[sample][0],
    })) {
      await visitor.field(measure).check();
      await visitor.settle();
      const tiles = (await visitor.marks("Akkermansia by", "rect")).filter(({ row }) => row.sample);
      assert.equal(tiles.length, dataset.num_samples);
      for (const { row } of tiles) {
        const one = series.find(({ subject }) => subject === row.subject);
        assert.equal(row.value, valueOf(one, one.times.indexOf(row.time)));
        assert.equal(row.group, `sex: ${one.covariates.sex}`);
      }
    }
    await visitor.assertAccessible();
  });

  it("proposes the course that was given, and says it in words", async () => {
    const { visitor } = site;
    await visitor.press("Results");
    const words = visitor.page.locator(".in-words");
    assert.equal(
      await words.textContent(),
      "Compared: drug as it was given, against no intervention.",
    );
    await visitor.page.getByText("The study gave drug for 3 days.").waitFor();
    await visitor.page.getByText("Expert settings").click();
    await visitor.assertAccessible();
    await visitor.press("Find the taxa");
    selectionPath = `/jobs/${param("job")}/result`;
    selection = await site.daemon.get(at(0.2));
    const { spec } = await site.daemon.get(`/jobs/${param("job")}`);
    assert.deepEqual(spec.treated, { drug: {} });
    for (const taxon of TAXA.slice(0, 4)) assert.ok(selectedIn(selection).includes(taxon), taxon);
  });

  it("lists and plots the API's selection", async () => {
    const { visitor } = site;
    assert.equal(await visitor.page.locator(".finding h2").textContent(), selection.summary);
    assert.deepEqual((await listed()).sort(), selectedIn(selection).sort());
    await assertRow(
      visitor,
      selection.taxa.find(({ taxon }) => taxon === "Akkermansia"),
    );

    const rects = await visitor.marks("Effect by taxon and time", "rect");
    const [bar, tiles] = [rects.slice(0, 3), rects.slice(3)];
    assert.deepEqual(
      bar.map(({ row }) => row.time),
      [4, 5, 6],
    );
    assert.equal(tiles.length, selection.times.length * selectedIn(selection).length);
    for (const { row, fill } of tiles) {
      const { effect, reference } = effectOf(row);
      assert.equal(row.beyond_reference, effect - reference);
      const [red, , blue] = fill.match(/\d+/g).map(Number);
      if (Math.abs(effect - reference) > 1) assert.equal(red > blue, effect > reference);
    }
    const dots = await visitor.marks("Effect by taxon and time", "symbol");
    const confirmed = tiles.filter(({ row }) => effectOf(row).selected);
    assert.deepEqual(
      dots.map(({ row }) => [row.taxon, row.time]),
      confirmed.map(({ row }) => [row.taxon, row.time]),
    );
    await visitor.assertAccessible();
  });

  it("shows the community beside the taxa", async () => {
    const { visitor, daemon } = site;
    const result = await assertCommunity(visitor, daemon);
    const dots = (await visitor.marks("Diversity over time", "symbol")).filter(
      ({ row }) => row.order === 1,
    );
    const sampleOf = (row) => result.samples.find(({ sample }) => sample === row.sample);
    assert.equal(dots.length, dataset.num_samples);
    assertToScale(
      dots.map(({ row, y }) => ({ value: sampleOf(row).shannon, at: y })),
      -1,
    );

    const points = await visitor.marks("Ordination of all", "symbol");
    assertToScale(
      points.map(({ row, x }) => ({ value: sampleOf(row).axes[0], at: x })),
      1,
    );
    assertToScale(
      points.map(({ row, y }) => ({ value: sampleOf(row).axes[1], at: y })),
      -1,
    );
    const bars = await visitor.marks("Composition", "rect");
    assert.deepEqual(
      bars.map(({ row }) => row.share).sort(),
      result.compositions[0].rows.flatMap(({ shares, other }) => [...shares, other]).sort(),
    );
    await visitor.assertAccessible();
    await visitor.press("Taxa");
  });

  it("sorts and searches the table", async () => {
    const { visitor } = site;
    await visitor.page.getByRole("radio", { name: "All (24)" }).check();
    await visitor.press("Fold change (95% CI)");
    const ascending = [...selection.taxa].sort((a, b) => a.log2_fold_change - b.log2_fold_change);
    assert.deepEqual(
      await listed(),
      ascending.slice(0, 15).map(({ taxon }) => taxon),
    );
    await visitor.field("Search").fill("OTU24");
    await visitor.settle();
    assert.deepEqual(await listed(), ["Otu24"]);
    await visitor.page.getByRole("radio", { name: /^Selected/ }).check();
  });

  it("lists what differs at one time", async () => {
    const { visitor } = site;
    for (const time of [5, 11]) {
      await visitor.field("When").selectOption({ label: `At day ${time}` });
      await visitor.settle();
      const rows = selection.effects.filter((row) => row.study_time === time && row.selected);
      assert.deepEqual((await listed()).sort(), rows.map(({ taxon }) => taxon).sort());
    }
    await visitor.field("When").selectOption({ label: "At any time" });
  });

  it("opens a taxon named with HTML by keyboard, as text, also after a reload", async () => {
    const { visitor } = site;
    await table().getByRole("button", { name: MARKUP }).press("Enter");
    await visitor.page.reload();
    await visitor.settle();
    assert.equal(await visitor.page.locator("dialog h2").textContent(), MARKUP);
    const marks = await visitor.marks(`${MARKUP}: `, "symbol");
    const points = marks.filter(({ row, fill }) => row.taxon && fill);
    const fold = await visitor.figure(`${MARKUP}: `).getByText("×1", { exact: true }).boundingBox();
    assertToScale(
      [
        { value: 0, at: fold.y + fold.height / 2 },
        ...points.map(({ row, y }) => ({ value: effectOf(row).log2_fold_change, at: y })),
      ],
      -1,
      2,
    );
    await visitor.page.mouse.move(points[0].x, points[0].y);
    assert.equal(await visitor.page.locator(".tooltip dd").first().textContent(), MARKUP);
    assert.equal(await visitor.page.locator("img[src=x]").count(), 0);
    const samples = marks.filter(({ row }) => row.sample);
    assert.equal(samples.length, dataset.num_samples);
    assertToScale(
      [...points, ...samples].map(({ row, x }) => ({ value: row.time, at: x })),
      1,
    );
    const { medians } = await site.daemon.expect(200, "POST", `/datasets/${dataset.id}/series`, {
      taxa: [MARKUP],
    });
    const lines = await visitor
      .figure(`${MARKUP}: `)
      .locator('.mark-line path[stroke-width="3"]')
      .evaluateAll((paths) =>
        paths.flatMap((path) => path.__data__.mark.items.map(({ datum }) => datum.value)),
      );
    assert.deepEqual(lines.sort(), medians.shares.map(({ values }) => values[0]).sort());
    const svg = String((await visitor.save("SVG", visitor.figure(`${MARKUP}: `))).content);
    for (const text of [
      ">&lt;img src=x",
      "95% confidence interval",
      "During drug",
      "Not exposed",
    ]) {
      assert.ok(svg.includes(text), text);
    }
    await visitor.assertAccessible();
    await visitor.page.keyboard.press("Escape");
    await visitor.settle();
    assert.equal(param("taxon"), null);
  });

  it("selects again at another rate without a new job", async () => {
    const { visitor, daemon } = site;
    const jobs = (await daemon.get("/jobs")).items.length;
    await visitor.field("0.2").focus();
    for (let presses = 0; presses < 3; presses++) await visitor.page.keyboard.press("ArrowLeft");
    await visitor.page.waitForURL(/q=0\.01/);
    await visitor.settle();
    selection = await daemon.get(at(0.01));
    assert.equal(await visitor.page.locator(".finding h2").textContent(), selection.summary);
    assert.deepEqual((await listed()).sort(), selectedIn(selection).sort());
    assert.equal((await daemon.get("/jobs")).items.length, jobs);
    await visitor.press("Change and run again");
    assert.equal(await visitor.field("False discovery rate").inputValue(), "0.01");
    await visitor.press("Back to the result");
  });

  it("exports figures, tables and a working command", async () => {
    const { visitor, daemon } = site;
    const heatmap = visitor.figure("Effect by taxon and time");
    const svg = await visitor.save("SVG", heatmap);
    assert.equal(svg.name, "relative-effect-by-taxon-and-time.svg");
    assert.match(String(svg.content), /^<svg .*&lt;img src=x onerror=alert\(1\)&gt;&amp;amp;/s);
    const png = (await visitor.save("PNG", heatmap)).content;
    assert.equal(png.toString("latin1", 1, 4), "PNG");
    assert.equal(png.toString("latin1", 37, 41), "pHYs");
    assert.equal(Math.round(png.readUInt32BE(41) * 0.0254), 300);
    assert.equal(png.readUInt32BE(50), 0x78a53f76);
    assert.ok(png.readUInt32BE(16) > 3 * Number(/width="(\d+)"/.exec(svg.content)[1]));

    const tsv = await visitor.save("TSV", visitor.page.getByRole("region", { name: "Taxa" }));
    const [header, ...rows] = String(tsv.content)
      .trim()
      .split("\n")
      .map((line) => line.split("\t"));
    assert.equal(
      Number(rows.find(([taxon]) => taxon === `'${FORMULA}`)[header.indexOf("effect")]),
      selection.taxa.find(({ taxon }) => taxon === FORMULA).effect,
    );
    const full = await visitor.save("Table by time");
    assert.equal(String(full.content), await daemon.get(`${at(0.01)}&format=tsv`));
    const byTime = selection.effects.filter(({ selected }) => selected).map(({ taxon }) => taxon);
    assert.ok(byTime.every((taxon) => selectedIn(selection).includes(taxon)));
    for (const [{ content }, taxa] of [
      [full, byTime],
      [await visitor.save("Table of taxa"), selectedIn(selection)],
    ]) {
      const [names, ...lines] = String(content)
        .trim()
        .split("\n")
        .map((line) => line.split("\t"));
      const marked = lines.filter((line) => /^true$/i.test(line[names.indexOf("selected")]));
      assert.equal(marked.length, taxa.length);
    }

    await visitor.press("curl");
    const commands = await visitor.field("Command").textContent();
    assert.ok(!commands.includes(daemon.token));
    const env = { ...process.env, TAXASHIFT_TOKEN: daemon.token, no_proxy: "*" };
    const [again, anew] = await Promise.all(
      commands.split("\n\n").map((text) => promisify(execFile)("sh", ["-c", text], { env })),
    );
    assert.deepEqual(JSON.parse(again.stdout), selection);
    assert.deepEqual(
      await daemon.result(JSON.parse(anew.stdout).id),
      await daemon.get(`${selectionPath}?fdr=0.01`),
    );
    await visitor.press("Close");
  });

  it("writes a report that stands alone", async () => {
    const { visitor, browser } = site;
    const { content } = await visitor.save("Report");
    const page = await browser.newPage({ offline: true });
    await page.setContent(String(content));
    const widths = await page
      .locator("img")
      .evaluateAll((all) => all.map((one) => one.naturalWidth));
    assert.equal(widths.filter((width) => width > 300).length, 11);
    assert.equal(widths.length, 11);
    const text = await page.locator("body").textContent();
    for (const part of [
      MARKUP,
      selection.summary,
      `taxashift ${selection.version}`,
      selection.methods,
      '"fdr": 0.01',
    ]) {
      assert.ok(text.includes(part), part);
    }
    await page.close();
  });

  it("shows mirror statistics, sensitivity and host factors", async () => {
    const { visitor, daemon } = site;
    await visitor.press("Mirror statistics");
    const { effects } = await daemon.get(`${selectionPath}?fdr=0.01&mirrors=true`);
    const ranges = (await visitor.marks("Mirror", "rule")).filter(({ row }) => row.lag === 1);
    assert.ok(ranges.length > 8);
    for (const { row } of ranges) {
      const { mirrors, selected } = effects.find((one) => one.taxon === row.taxon && one.lag === 1);
      assert.deepEqual([row.min, row.max], [Math.min(...mirrors), Math.max(...mirrors)]);
      assert.equal(row.status.startsWith("Selected"), selected);
    }

    await visitor.press("Sensitivity");
    await visitor.press("Test the settings");
    await visitor.figure("Selection under each variant").waitFor();
    const [job] = (await daemon.get("/jobs?type=sensitivity")).items;
    const { summary } = await daemon.result(job.id);
    assert.equal(await visitor.page.getByRole("heading", { name: summary }).count(), 1);

    const first = visitor.page.url();
    await visitor.press("Host factors");
    await visitor.press("Compare the hosts");
    const { spec } = await daemon.get(`/jobs/${param("job")}`);
    assert.deepEqual(spec.moderator, { covariate: "sex", values: ["F", "M"] });
    const caption = await visitor.figure("Difference in effect over time").innerText();
    assert.match(caption, /between hosts: sex M against sex F/);
    assert.doesNotMatch(caption, /treated/i);
    await visitor.press("Community");
    const community = await visitor.page.getByRole("region", { name: "The community" }).innerText();
    assert.match(community, /Largest difference between the hosts/);
    await visitor.press("Taxa");
    await table().locator(".taxon button").first().click();
    await visitor.settle();
    const groups = (await visitor.marks(/: difference in/, "symbol")).flatMap(
      ({ row }) => row.group ?? [],
    );
    assert.deepEqual([...new Set(groups)].sort(), [
      "sex: F; Not exposed",
      "sex: F; drug",
      "sex: M; Not exposed",
      "sex: M; drug",
    ]);
    await visitor.page.goto(first);
  });

  it("tells the spread across subjects from the uncertainty of the mean", async () => {
    const { visitor } = site;
    await visitor.press("What if");
    await visitor.press("Add a scenario");
    const third = visitor.page.getByRole("group", { name: "Scenario 3" });
    await visitor.field("drug", third).selectOption({ label: "At times of your choice" });
    await visitor.field("Set a covariate", third).selectOption({ label: "sex" });
    await visitor.assertAccessible();
    await visitor.press("Forecast the scenarios");
    const { differences, confidence } = await shownResult();
    assert.equal(confidence, 0.95);
    assert.match(await visitor.figure("Fold changes").innerText(), /95% confidence interval/);
    for (const [band, line, bounds] of [
      ["Uncertainty of the mean", "log2_fold_change", ["log2_lower", "log2_upper"]],
      ["Spread across subjects", "log2_median", ["log2_q25", "log2_q75"]],
    ]) {
      await visitor.field(band).check();
      await visitor.settle();
      const expected = differences.filter(({ taxon }) => taxon === FORMULA);
      const drawn = await visitor
        .figure("Fold changes")
        .locator(".mark-area path")
        .evaluateAll((paths) =>
          paths.flatMap((path) =>
            path.__data__.mark.items.map(({ datum, y, y2 }) => ({ row: { ...datum }, y, y2 })),
          ),
        );
      const dots = await visitor.marks("Fold changes", "symbol");
      const value = (row, field) =>
        expected.find((one) => one.scenario === row.scenario && one.lag === row.lag)[field];
      const own = (marks) => marks.filter(({ row }) => row.taxon === FORMULA && !row.start);
      assert.equal(own(dots).length, 2 * selection.times.length);
      assertToScale(
        own(dots).map(({ row, y }) => ({ value: value(row, line), at: y })),
        -1,
      );
      assertToScale(
        own(drawn).flatMap(({ row, y, y2 }) => [
          { value: value(row, bounds[0]), at: y },
          { value: value(row, bounds[1]), at: y2 },
        ]),
        -1,
      );
    }
  });

  it("checks the model on subjects that it never saw", async () => {
    const { visitor, daemon } = site;
    await visitor.press("Model check");
    await visitor.press("Check the model");
    const { errors, points, methods, summary } = await shownResult();
    assert.equal(await visitor.page.locator(".finding h2").textContent(), summary);
    const scores = visitor.page.getByRole("row", { name: "Response curves" }).getByRole("cell");
    const [{ ratio, ratio_lower, ratio_upper }] = methods;
    assertPrinted(await scores.nth(2).textContent(), [ratio, ratio_lower, ratio_upper]);
    const dots = await visitor.marks("Forecast error", "symbol");
    const byHorizon = errors.filter(({ horizon }) => horizon !== null).map(({ mae }) => mae);
    assert.deepEqual(dots.map(({ row }) => row.mae).sort(), byHorizon.sort());
    assertToScale(
      dots.map(({ row, y }) => ({ value: row.mae, at: y })),
      -1,
    );

    await visitor.press("Predicted against observed");
    const drawn = await visitor.marks("Predicted against", "symbol");
    assert.equal(drawn.length, points.filter(({ method }) => method === "linear").length);

    const forecasts = async () => (await daemon.get("/jobs?type=forecast")).items;
    assert.deepEqual(await forecasts(), []);
    await visitor.press("Forecasts");
    await visitor.figure("Forecasts for mouse7").waitFor();
    await visitor.field("Subject").selectOption({ label: "mouse9" });
    await visitor.figure("Forecasts for mouse9").waitFor();
    const [{ id, spec }] = await forecasts();
    assert.equal(spec.origin, 3);
    assert.ok(!spec.fit.prepare.subjects.includes("mouse9"));
    const { taxa, series } = await daemon.result(id);
    await visitor.open(`/jobs/${id}`);
    const tsv = await visitor.save("TSV", visitor.figure("Forecasts for mouse9"));
    const rows = String(tsv.content)
      .split("\n")
      .map((line) => line.split("\t"));
    const [taxon, , , , time, value] = rows.findLast(
      (row) => /^Otu/.test(row[0]) && row[3] === "Forecast",
    );
    assert.equal(
      Number(value),
      series[0].mean[series[0].times.indexOf(Number(time))][taxa.indexOf(taxon)],
    );
    await visitor.assertAccessible();
  });

  it("fits a window of 1024 pixels", async () => {
    const { visitor } = site;
    await visitor.page.setViewportSize({ width: 1024, height: 768 });
    for (const view of ["Study", "Results", "What if", "Model check", "Jobs"]) {
      await visitor.press(view, visitor.field("Views of the study"));
      await visitor.assertFitsWindow();
    }
  });
});
