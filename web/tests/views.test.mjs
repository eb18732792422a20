// The parts of a paper on the screen and in the report, held to the API's numbers.
import assert from "node:assert/strict";
import { afterEach, before, describe, it } from "node:test";
import { assertPrinted, assertToScale, useSite } from "./browser.mjs";
import { DAYS, importPaper, PARTNER, RARE } from "./paper.mjs";

const site = useSite();
let dataset;

const resultOf = (id, query = "") => site.daemon.get(`/jobs/${id}/result?confidence=0.95${query}`);
const shownResult = () => resultOf(site.visitor.param("job"));
const latest = async (type) => (await site.daemon.get(`/jobs?type=${type}`)).items[0];
const table = (name) => site.visitor.page.getByRole("table", { name, exact: true });
const cellsOf = (name, row) =>
  table(name).getByRole("row", { name: row }).first().getByRole("cell").allTextContents();
const dialog = () => site.visitor.page.getByRole("dialog");
const pageText = () => site.visitor.page.locator("main").innerText();

async function choose(label, option) {
  await site.visitor.field(label).selectOption({ label: option });
  await site.visitor.settle();
}

async function openJob(spec, query = "") {
  const { id } = await site.daemon.submit({ dataset: dataset.id, ...spec });
  const result = await site.daemon.result(id);
  await site.visitor.open(`/jobs/${id}${query}`);
  return { id, result };
}

async function clickMark(figure, kind, test) {
  const { visitor } = site;
  await visitor.figure(figure).scrollIntoViewIfNeeded();
  const { x, y } = (await visitor.marks(figure, kind)).find(({ row }) => test(row));
  await visitor.page.mouse.click(x, y);
  await visitor.settle();
}

async function savedReport() {
  const page = await site.browser.newPage({ offline: true });
  await page.setContent(String((await site.visitor.save("Report")).content));
  const text = await page.locator("body").textContent();
  const figures = await page
    .locator("img")
    .evaluateAll((all) => all.flatMap((one) => (one.naturalWidth > 200 ? one.alt : [])));
  await page.close();
  return { text, figures };
}

function assertHolds(text, ...paragraphs) {
  for (const sentence of paragraphs.flatMap((paragraph) => paragraph.split(/(?<=\.) /))) {
    assert.ok(text.includes(sentence), sentence);
  }
}

describe("the results of a trial with three arms", () => {
  before(async () => (dataset = await importPaper(site.daemon)));
  afterEach(() => site.visitor.assertQuiet());

  it("opens on all arms, with a cell for each taxon and arm", async () => {
    const { visitor } = site;
    await visitor.open(`/studies/${dataset.id}/select`);
    assert.match(await pageText(), /Compared: each arm as it was given, against no intervention/);
    await visitor.press("Find the taxa");
    const { summary, contrasts, taxa } = await shownResult();
    assert.equal(await visitor.page.locator(".finding h2").textContent(), summary);
    const cells = await visitor.marks("Taxa by arm", "rect");
    const rings = (await visitor.marks("Taxa by arm", "symbol")).filter(({ row }) => row.selected);
    assert.deepEqual(
      rings.map(({ row }) => `${row.taxon} ${row.arm}`).sort(),
      taxa.flatMap(({ taxon, arms }) => arms.map((arm) => `${taxon} ${arm}`)).sort(),
    );
    const isRed = (taxon, arm) => {
      const { fill } = cells.find(({ row }) => row.taxon === taxon && row.arm === arm);
      const [red, , blue] = fill.match(/\d+/g).map(Number);
      return red > blue;
    };
    assert.deepEqual([isRed("Otu13", "oats"), isRed("Otu5", "kefir")], [true, false]);
    for (const { name, taxa: own } of contrasts) {
      const counts = ["up", "down"].map((way) => own.filter((one) => one.direction === way).length);
      assert.deepEqual((await cellsOf("Arms", name)).slice(3, 5), counts.map(String));
    }
    await visitor.assertAccessible();
  });

  it("writes each arm's taxa, community and host into one report", async () => {
    const { summary, methods, contrasts } = await shownResult();
    const { text, figures } = await savedReport();
    assertHolds(text, summary, methods, ...contrasts.flatMap((one) => [one.summary, one.methods]));
    for (const type of ["community", "host"]) {
      const { items } = await site.daemon.get(`/jobs?type=${type}`);
      assert.equal(items.length, contrasts.length);
      for (const own of await Promise.all(items.map(({ id }) => resultOf(id)))) {
        assertHolds(text, own.summary, own.methods);
      }
    }
    assert.equal(figures[0], "Taxa by arm");
  });

  it("opens a cell's arm and taxon, with that arm's own methods", async () => {
    const { visitor } = site;
    await clickMark("Taxa by arm", "rect", ({ taxon, arm }) => taxon === "Otu13" && arm === "oats");
    assert.match(await dialog().innerText(), /Otu13[^]*up from day 17/);
    await visitor.press("Close");
    const oats = (await shownResult()).contrasts.find(({ name }) => name === "oats");
    assertHolds(await pageText(), oats.summary, oats.methods);
    assert.match(oats.methods, /We compared oats[^]*over the whole table/);
  });

  it("keeps to the study's own clock", async () => {
    assert.match(await pageText(), /oats from day 10 to 24, .* at day 17, day 24 and day 38\./);
    assert.equal((await cellsOf("Taxa", "Otu13"))[5], "17");
    const tiles = await site.visitor.marks("by taxon and time", "rect");
    assert.deepEqual([...new Set(tiles.map(({ row }) => row.time))], DAYS.slice(1));
    assert.doesNotMatch(await pageText(), /Time since the start/);
  });

  it("shows the samples of a taxon that only the screen kept, and Back closes them", async () => {
    const { visitor } = site;
    await visitor.field("Search").fill(RARE);
    await visitor.settle();
    const [, size, , , found] = await cellsOf("Taxa", "Lactobacillus");
    assert.match(`${size} ${found}`, /^appears†\s*\(×[\d,.]+ or more\).* 7 carriers$/);
    await visitor.press("Lactobacillus");
    const dots = (await visitor.marks("Lactobacillus: ", "symbol")).filter(({ row }) => row.value);
    assert.deepEqual(
      dots.map(({ row }) => row.time),
      Array(7).fill(17),
    );
    await visitor.page.goBack();
    await visitor.settle();
    assert.deepEqual([await dialog().count(), visitor.param("arm")], [0, "oats"]);
    await visitor.field("Search").fill("");
  });

  it("gives one day's list its onsets, and saves times without their indexes", async () => {
    const { visitor } = site;
    const saved = await visitor.save("TSV", visitor.page.getByRole("region", { name: "Taxa" }));
    const columns = String(saved.content).split("\n")[0].split("\t");
    assert.ok(columns.includes("onset_time") && !columns.includes("onset"));
    await choose("When", "At day 24");
    assert.match(await table("Taxa").innerText(), /From \(days\)/);
    assert.equal((await cellsOf("Taxa", "Otu13")).at(-1), "17");
  });

  it("draws each visit's samples under its R² and p, by any distance", async () => {
    const { visitor } = site;
    await visitor.press("Community");
    await visitor.field("Weighted UniFrac").check();
    await visitor.settle();
    const { distance, separation, samples } = await resultOf((await latest("community")).id);
    assert.equal(distance, "weighted_unifrac");
    const points = await visitor.marks("Ordination by visit", "symbol");
    const sampleOf = (row) => samples.find(({ sample }) => sample === row.sample);
    for (const [order, { study_time: day, r2, p }] of separation.entries()) {
      const own = points.filter(({ row }) => row.order === order);
      assert.equal(own.length, 16);
      assertPrinted(own[0].row.name, [day, r2, p]);
      for (const { row } of own) {
        const { time, arm } = sampleOf(row);
        assert.deepEqual([time, row.side], [day, arm === "oats" ? arm : "the controls"]);
      }
      assertToScale(
        own.map(({ row, x }) => ({ value: sampleOf(row).axes[0], at: x })),
        1,
      );
      assertPrinted((await cellsOf("Separation by visit", `Day ${day}`)).slice(2, 4).join(" "), [
        r2,
        p,
      ]);
    }
    assert.match(await visitor.figure("Diversity over time").innerText(), /Faith's diversity/);
    await visitor.assertAccessible();
  });

  it("opens the composition at a rank at which most of a sample has a name", async () => {
    assert.equal(await site.visitor.field("Stack by").locator(":checked").textContent(), "Family");
  });

  it("draws the measurements by arm, and a pair's scatter plot", async () => {
    const { visitor, daemon } = site;
    await visitor.press("Host measurements");
    const { items } = await daemon.get("/jobs?type=host");
    const { id } = items.find(({ spec }) => spec.treated.oats);
    const { outcomes, series } = await resultOf(id, "&measurement=glucose");
    const peak = outcomes[0].effects.find(({ time }) => time === outcomes[0].peak_time);
    const folds = [peak.fold_change, peak.fold_lower, peak.fold_upper];
    assertPrinted((await cellsOf("Measurements", "glucose"))[2], folds);
    const dots = (await visitor.marks("Measurements over time", "symbol")).filter(
      ({ row }) => row.name === "glucose",
    );
    assert.deepEqual(
      dots.map(({ row }) => [row.subject, row.time, row.value]),
      series.map(({ subject, time, value }) => [subject, time, value]),
    );
    await visitor.assertAccessible();

    await table("Pairs").getByRole("button", { name: PARTNER }).first().press("Enter");
    await visitor.settle();
    const { points } = await resultOf(id, `&measurement=butyrate&taxon=${PARTNER}`);
    const drawn = await visitor.marks("butyrate against", "symbol");
    assertToScale(
      drawn.map(({ x }, at) => ({ value: points[at].taxon, at: x })),
      1,
    );
    assertToScale(
      drawn.map(({ y }, at) => ({ value: points[at].measurement, at: y })),
      -1,
    );
    assert.match(await dialog().innerText(), /more of it goes with higher butyrate/);
    await visitor.press("Close");
  });

  it("calls neither of two treated arms the controls", async () => {
    const { visitor } = site;
    await choose("Question", "oats against kefir");
    assert.match(
      await pageText(),
      /glucose was higher by a factor of [\d.]+ under oats than under kefir/,
    );
    for (const tab of ["Host measurements", "Community", "Taxa"]) {
      await visitor.press(tab);
      assert.doesNotMatch(await pageText(), /\b(controls|rose|fell|the treated samples)\b/i, tab);
    }
    assert.match((await cellsOf("Taxa", "Otu13"))[3], /kefir/);
  });

  it("makes no finding of the taxa that have no genus", async () => {
    await choose("Question", "oats");
    await choose("Rank", "Genus");
    const { taxa, notices } = await shownResult();
    const labels = taxa.map(({ label }) => label);
    assert.deepEqual(
      labels.filter((label) => /unclassified|;/.test(label)),
      ["unclassified Oscillospiraceae"],
    );
    assert.match(
      notices.find(({ code }) => code === "taxa_unclassified").message,
      /4 of the 117 taxa/,
    );
    assert.match(await table("Taxa").innerText(), /Clostridium in Lachnospiraceae/);
  });

  it("hangs the selected clades in their lineages, and opens their members", async () => {
    const { visitor } = site;
    await choose("Rank", "All ranks");
    const { taxa } = await shownResult();
    const nodes = (await visitor.marks("Selected clades", "text")).filter(({ row }) => !row.fate);
    const nodeOf = (id) => nodes.find(({ row }) => row.taxon === id).row;
    for (const { taxon, parent } of taxa.filter(
      ({ selected, presence_change }) => selected && !presence_change,
    )) {
      const [own, above] = [nodeOf(taxon), parent && nodeOf(parent)];
      assert.deepEqual([own.selected, own.hangs], [true, above?.order ?? null]);
    }
    const clade = taxa.find(({ label }) => label === "Clostridium in Lachnospiraceae (genus)");
    await clickMark("Selected clades", "text", ({ taxon }) => taxon === clade.taxon);
    const members = await table("Members").getByRole("button").allTextContents();
    assert.deepEqual(members.map((name) => /Otu\d+/.exec(name)[0]).sort(), clade.members);
    await visitor.assertAccessible();
    await visitor.press(members[0], dialog());
    assert.match(await dialog().innerText(), /Not listed itself: it is part of Clostridium in/);
    await visitor.press("Close");
  });

  it("writes the clades, the community and the host into the report", async () => {
    const { text, figures } = await savedReport();
    const jobs = await Promise.all(["select", "community", "host"].map(latest));
    for (const { summary, methods } of await Promise.all(jobs.map(({ id }) => resultOf(id)))) {
      assertHolds(text, summary, methods);
    }
    for (const title of [
      /^Selected clades/,
      /^Ordination by/,
      /^Measurements over/,
      /^butyrate against/,
    ]) {
      assert.ok(
        figures.some((figure) => title.test(figure)),
        title,
      );
    }
  });

  /** Shows a selection of oats as if the server had changed each row of one of its lists. */
  async function openAltered(list, alter) {
    const { page } = site.visitor;
    await page.route("**/result?fdr*", async (route) => {
      const json = await (await route.fetch()).json();
      await route.fulfill({
        json: json.type === "select" ? { ...json, [list]: json[list].map(alter) } : json,
      });
    });
    await openJob({ type: "select", treated: { oats: {} } });
    await page.unrouteAll();
  }

  it("explains a selected taxon without an onset", async () => {
    await openAltered("taxa", (taxon) => ({ ...taxon, onset: null, onset_time: null }));
    assert.equal((await cellsOf("Taxa", "Otu13"))[5], "no one time");
    assert.match(await pageText(), /selected on all times together, and at none alone/);
  });

  it("keeps the axis on the findings when one time is very unsure", async () => {
    await openAltered("effects", (row) =>
      row.lag === 2 ? { ...row, log2_lower: -30, log2_upper: 20 } : row,
    );
    const figure = site.visitor.figure(/effect over time$/i);
    const ticks = (await figure.innerText()).match(/×\S+/g).map((tick) => Number(tick.slice(1)));
    assert.ok(Math.min(...ticks) > 0.1 && Math.max(...ticks) < 20, String(ticks));
    assert.match(await figure.innerText(), /very unsure run off the axis/);
  });

  it("draws medians where each subject has its own days", async () => {
    const own = await importPaper(site.daemon, { ownDays: true });
    await openJob({ type: "community", dataset: own.id, treated: { oats: {} } });
    const lines = await site.visitor
      .figure("Diversity over time")
      .locator('.mark-line path[stroke-width="3"]')
      .evaluateAll((paths) => paths.map((path) => path.__data__.mark.items.length));
    assert.deepEqual([...new Set(lines)], [DAYS.length]);
  });
});

describe("the methods of every job type", () => {
  afterEach(() => site.visitor.assertQuiet());

  const oats = { oats: {} };
  /** A spec, and what its methods must say of it. Null is for a type that states no finding. */
  const CASES = {
    select: [
      { treated: oats, fdr: 0.1 },
      /64 visits of 16 subjects.* oats from day 10 to 24.* rate of 0\.1/,
    ],
    compare: [{}, /Each arm \(2 in all\)/],
    community: [
      { treated: oats, distance: "jaccard", permutations: 199 },
      /PERMANOVA on the Jaccard.* 199 permutations/,
    ],
    host: [{ treated: oats }, /2 host measurements from 64 visits of 16 subjects/],
    counterfactual: [
      () => ({
        dataset: undefined,
        fit: { dataset: dataset.id },
        taxa: ["Otu1"],
        scenarios: [{ name: "none" }, { name: "oats", interventions: oats }],
      }),
      /each of 2 scenarios/,
    ],
    evaluate: [{ folds: 3, horizon: 1 }, /3 folds/],
    network: [
      async () =>
        (await site.daemon.run({ type: "simulate_network", taxa: 6, subjects: 8 })).result,
      /Lotka-Volterra/,
    ],
    power: [{ dataset: undefined, subjects: [8], taxa: 20, repeats: 5 }, /20 taxa/],
    ...{ fit: null, forecast: null, sensitivity: null },
    ...{ import: null, simulate: null, simulate_network: null },
  };

  it("has a case for each type that the server knows", async () => {
    const { schemas } = (await site.daemon.get("/openapi.json")).components;
    const specs = (schemas.JobSpec.oneOf ?? schemas.JobSpec.anyOf).map(
      ({ $ref }) => schemas[$ref.split("/").at(-1)],
    );
    assert.deepEqual(
      specs.map(({ properties }) => properties.type.const).sort(),
      Object.keys(CASES).sort(),
    );
  });

  for (const [type, [given, facts]] of Object.entries(CASES).filter(([, own]) => own)) {
    it(`${type}: what ran is what the reader gets`, async () => {
      const made = typeof given === "function" ? await given() : given;
      const spec = type === "network" ? { dataset: made.dataset } : made;
      const { result } = await openJob({ type, ...spec });
      const methods = (result.methods_text ?? result.methods).replace(/ Intervals are .*?\./, "");
      assert.match(methods, facts);
      const shown = await site.visitor.page.getByRole("region", { name: "Methods" }).count();
      assertHolds(shown ? await pageText() : (await savedReport()).text, methods);
    });
  }
});

describe("a network", () => {
  it("gives one measure of how sure a link is, and lists the surest first", async () => {
    const { id } = await latest("network");
    await site.visitor.open(`/jobs/${id}?links=all`);
    const rows = (await table("Links").locator("tbody tr").allInnerTexts()).map((row) =>
      Number(row.trim().split(/\s+/).at(-2).replace("−", "-")),
    );
    assert.deepEqual(
      rows,
      rows.toSorted((a, b) => a - b),
    );
    assert.ok(rows.length > 5 && rows.every(Number.isFinite));
    assert.doesNotMatch(await site.visitor.field("Links").first().innerText(), /chance|%/i);
  });
});
