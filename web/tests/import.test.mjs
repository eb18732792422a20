import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, it } from "node:test";
import { temporaryFolder, until } from "../../tests/e2e/harness.mjs";
import { useSite } from "./browser.mjs";
import { asFiles, MARKUP, trialRows } from "./trial.mjs";
import { writeWorkbook } from "./workbook.mjs";

describe("importing", () => {
  const site = useSite({ args: ["--max-upload", "1M"] });
  const card = (name) => site.visitor.page.getByRole("region", { name });
  const newest = async () => {
    const [{ id }] = (await site.daemon.get("/datasets")).items;
    return site.daemon.get(`/datasets/${id}`);
  };

  const choose = (label, option, within) =>
    site.visitor.field(label, within).selectOption({ label: option });
  const refusal = () => site.visitor.page.getByRole("alert").innerText();
  /** The trial, with each row of its samples rewritten. */
  const trialWith = (header, rewrite) => {
    const { counts, samples } = trialRows();
    const rows = samples
      .slice(1)
      .map(([id, subject, day, drug]) => [id, ...rewrite(Number(subject.slice(5)), day, drug)]);
    return asFiles({ counts, samples: [["sample", ...header], ...rows] });
  };
  const armOf = (mouse) => (mouse > 6 ? "Inulin" : "Control");

  beforeEach(async () => {
    await site.visitor.open("/");
    await site.visitor.page.evaluate(() => sessionStorage.clear());
    await site.visitor.open("/import");
  });

  it("shows a bad cell beside its file, and takes the mended file", async () => {
    const { visitor, daemon } = site;
    const { counts, samples } = trialRows();
    counts[6][3] = MARKUP;
    await visitor.upload(...asFiles({ counts, samples }));
    await visitor.field("Holds", card("counts.csv")).selectOption({ label: "Abundances" });
    await visitor.press("Import");
    const fault = await card("counts.csv").locator(".blocker").innerText();
    assert.equal(fault.match(/row 7, column Akkermansia/g).length, 1);
    assert.equal(await card("samples.csv").locator(".blocker").count(), 0);
    assert.deepEqual((await daemon.get("/datasets")).items, []);
    await visitor.assertAccessible();

    await visitor.press("Remove counts.csv");
    const mended = trialRows().counts;
    mended[6].fill(0, 1);
    await visitor.upload(...asFiles({ counts: mended }));
    await visitor.press("Import");
    assert.equal((await newest()).num_samples, 143);
    const page = await visitor.page.locator("main").innerText();
    assert.match(page, /The file holds 24 taxa and 144 samples[^]*counts.csv: .*S1_5/);
    assert.equal((await daemon.get("/files")).items.length, 2);
    visitor.assertQuiet();
  });

  it("offers the setting that mends a fault", async () => {
    const { visitor } = site;
    const { counts, samples } = trialRows();
    for (const row of samples.slice(1)) row[0] = row[0].replace("_", "-");
    for (const row of counts.slice(1)) row[0] = row[0].replace("_", ".");
    await visitor.upload(...asFiles({ counts, samples }));
    await visitor.press("Import");
    assert.match(await refusal(), /would join 144 more .* Are they the same/);
    await visitor.press("As R changed them");
    assert.equal((await newest()).spec.match_ids, "r_names");
    visitor.assertQuiet();
  });

  it("takes an arm with its start, and times as words", async () => {
    const { visitor } = site;
    await visitor.upload(
      ...trialWith(["subject", "day", "arm"], (mouse, day) => [
        mouse,
        day || "baseline",
        armOf(mouse),
      ]),
    );
    await choose("Treated means", "Inulin");
    await visitor.field("Began at time").fill("3");
    await visitor.press("Import");
    assert.match(await refusal(), /baseline. Give the number that each stands for/);
    assert.equal(await visitor.page.getByRole("alert").getByRole("button").count(), 0);
    await visitor.field("baseline").fill("0");
    await visitor.field("Ended at time").fill("6");
    await visitor.press("Import");
    assert.deepEqual((await newest()).interventions, ["Inulin"]);
    await visitor.press("Open the study");
    const bands = (await visitor.marks("Sampling timeline", "rule")).map(({ row }) => [
      row.from,
      row.to,
    ]);
    assert.deepEqual(bands, Array(6).fill([3, 6]));
    visitor.assertQuiet();
  });

  it("keeps its settings through a reload and a replaced sheet", async () => {
    const { visitor } = site;
    const sheet = (day2) =>
      trialWith(["subject", "day", "arm"], (mouse, day) => [
        mouse,
        day === 2 ? day2 : day,
        armOf(mouse),
      ]);
    await visitor.upload(...sheet("2x"));
    assert.ok(await visitor.page.getByRole("button", { name: "Import", exact: true }).isDisabled());
    await visitor.field("Name of the study").fill("Kept");
    await choose("Treated means", "Inulin");
    await visitor.field("Began at time").fill("3");
    await visitor.page.getByText("What to leave out").click();
    await visitor.field("Subjects to leave out").fill("1\n2\n");
    await visitor.settle();
    await visitor.page.reload();
    await visitor.settle();
    assert.match(await visitor.page.locator("main").innerText(), /draft was restored/);
    await visitor.upload(sheet(2)[1]);
    await visitor.press("Replace it");
    await visitor.press("Remove samples.csv");
    await visitor.upload({ ...sheet(2)[1], name: "mended.csv" });
    await visitor.assertAccessible();
    await visitor.press("Import");
    const { name, num_subjects, spec } = await newest();
    assert.deepEqual([name, num_subjects], ["Kept", 10]);
    assert.deepEqual(spec.interventions, [{ column: "arm", level: "Inulin", after: 3 }]);
    await visitor.open("/import");
    assert.equal(await visitor.page.locator(".file").count(), 0);
    visitor.assertQuiet();
  });

  it("asks about body sites, and about mice that are numbered in each experiment", async () => {
    const { visitor } = site;
    const halves = (header, labels) =>
      trialWith(["mouse", "day", "drug", header], (mouse, day, drug) => [
        Math.ceil(mouse / 2),
        day,
        drug,
        labels[mouse % 2],
      ]);
    await visitor.upload(...halves("body.site", ["gut", "skin"]));
    await visitor.press("Import");
    assert.doesNotMatch(await refusal(), /keep\.|columns\.|\[/);
    await visitor.assertAccessible();
    await visitor.press("Keep only “gut”");
    assert.equal((await newest()).num_samples, 72);

    await visitor.open("/import");
    await visitor.upload(...halves("experiment", ["first", "second"]));
    await visitor.press("Import");
    await visitor.press("Different subjects in each experiment");
    assert.equal((await newest()).num_subjects, 12);
    visitor.assertQuiet();
  });

  it("takes a tree and host measurements, and answers new questions with a click", async () => {
    const { visitor } = site;
    const [, ...taxa] = trialRows().counts[0];
    const date = (days) => new Date(Date.UTC(2024, 0, 1 + days)).toISOString().slice(0, 10);
    const tree = join(temporaryFolder(), "tree.nwk");
    writeFileSync(tree, `(${taxa.map((name) => `'${name.replaceAll("'", "''")}':1`).join()});`);
    await visitor.upload(
      ...trialWith(["mouse", "date", "arm", "prep"], (mouse, day) => [
        Math.ceil(mouse / 2),
        date(Number(day) + Math.ceil(mouse / 2)),
        armOf(mouse),
        mouse % 2 ? "DNA" : "RNA",
      ]),
      ...asFiles({
        host: [
          ["mouse", "butyrate"],
          [1, 2.5],
          [4, 7],
        ],
      }),
    );
    await visitor.upload(tree);
    await choose("Treated means", "Inulin");
    await visitor.field("Began at time").fill("3");
    await visitor.field("The arms were assigned by lot").check();
    await visitor.press("Import");
    await visitor.press("A series for each prep");
    await visitor.assertAccessible();
    assert.match(await visitor.page.locator("main").innerText(), /Sites: A series for each prep/);
    await visitor.press("From each subject's first sample");
    const study = await newest();
    assert.deepEqual(
      [study.num_subjects, study.time.max, study.randomised, study.tree.num_tips],
      [12, 11, true, 24],
    );
    assert.deepEqual([study.measurements.by, study.measurements.num_rows], ["subject", 4]);
    assert.match(
      await card("Design").innerText(),
      /6 groups of 2, by mouse[^]*By lot\s+Yes[^]*Sites\s+Several, by prep[^]*Host measurements\s+butyrate/,
    );
    visitor.assertQuiet();
  });

  it("asks for an arm's start under a subject column of an unusual name", async () => {
    const { visitor } = site;
    await visitor.upload(
      ...trialWith(["critter", "day", "arm"], (mouse, day) => [`c${mouse}`, day, armOf(mouse)]),
    );
    await choose("Subject", "critter");
    await visitor.press("Import");
    assert.doesNotMatch(await refusal(), /[{}]/);
    await visitor.press("It is an arm");
    await choose("Treated means", "Inulin");
    await visitor.field("Began at time").fill("3");
    await visitor.press("Import");
    assert.deepEqual((await newest()).spec.interventions, [
      { column: "arm", level: "Inulin", after: 3 },
    ]);
    visitor.assertQuiet();
  });

  it("takes a crossover from its sequences, with a time that starts again", async () => {
    const { visitor } = site;
    await visitor.upload(
      ...trialWith(["subject", "day", "period", "order"], (mouse, day) => [
        mouse,
        day % 6,
        day < 6 ? 1 : 2,
        mouse > 6 ? "X" : "Y",
      ]),
    );
    await visitor.press("Add an intervention");
    await choose("Column", "order");
    await choose("It holds", "Crossover sequence");
    await visitor.field("X").fill("fibre\nplacebo");
    await visitor.field("Y").fill("placebo\nfibre");
    await visitor.field("Untreated means").fill("placebo");
    await visitor.press("Import");
    await visitor.field("1").fill("0");
    await visitor.field("2").fill("10");
    await visitor.press("Import");
    await visitor.press("Before its treatment");
    const { interventions, time } = await newest();
    assert.deepEqual([interventions, time.max], [["fibre"], 15]);
    visitor.assertQuiet();
  });

  it("needs no sheet of samples where the ids tell subject and time", async () => {
    const { visitor } = site;
    const { counts } = trialRows();
    for (const row of counts.slice(1)) row[0] = row[0].replace("_", "_D");
    await visitor.upload(...asFiles({ counts }));
    await visitor.press("Add an intervention");
    await visitor.field("Name").fill("drug");
    await visitor.field("Began at time").fill("3");
    await visitor.press("Import");
    const { num_subjects, time } = await newest();
    assert.deepEqual([num_subjects, time], [12, { min: 0, max: 11, unit: "day" }]);
    visitor.assertQuiet();
  });

  it("takes a zip of profiles, once told its column and the pattern of its names", async () => {
    const { visitor } = site;
    const folder = temporaryFolder();
    const names = trialRows()
      .counts.slice(1)
      .map(([id, ...counts]) => {
        const [mouse, day] = id.slice(1).split("_");
        const name = `run1-${armOf(mouse)}-x${mouse}y${day}q.tsv`;
        const rows = counts.map((count, at) => `t${at}\t${count}\t${2 * count}\n`);
        writeFileSync(join(folder, name), `name\tfoo\tbar\n${rows.join("")}`);
        return name;
      });
    execFileSync("python3", ["-m", "zipfile", "-c", "profiles.zip", ...names], { cwd: folder });
    await visitor.upload(join(folder, "profiles.zip"));
    await choose("Column of abundances", "foo", card("profiles.zip"));
    await visitor.field("Pattern of the ids").fill("*-{arm}-x{subject}y{week}q");
    await visitor.press("Add an intervention");
    await choose("Column", "arm");
    await choose("It holds", "An arm, with a start");
    await visitor.field("Treated means").fill("Inulin");
    await visitor.field("Began at time").fill("3");
    await visitor.press("Import");
    const { num_subjects, interventions, time, total } = await newest();
    const reads = trialRows()
      .counts.slice(1)
      .flatMap((row) => row.slice(1))
      .reduce((a, b) => a + b);
    assert.deepEqual(
      [num_subjects, interventions, time.unit, total],
      [12, ["Inulin"], "week", reads],
    );
    visitor.assertQuiet(422);
  });

  it("says once why a study of one visit answers nothing", async () => {
    const { visitor } = site;
    await visitor.upload(
      ...trialWith(["subject", "day"], (mouse, day) => [`${mouse}-${day}`, day]),
    );
    await visitor.press("Add an intervention");
    await visitor.field("Name").fill("drug");
    await visitor.field("Began at time").fill("3");
    await visitor.press("Import");
    await visitor.press("Open the study");
    await visitor.page.locator(".blocker").first().waitFor();
    const said = await visitor.page.locator(".blocker").allInnerTexts();
    assert.equal(said.length, 1, said.join("\n"));
    visitor.assertQuiet();
  });

  it("makes one study of an import whose reply was lost", async () => {
    const { visitor, daemon } = site;
    const studies = async () => (await daemon.get("/datasets")).items.length;
    const retries = {
      "Pressed again": () => visitor.press("Import"),
      Reloaded: () => visitor.page.reload(),
      Changed: async () => {
        await visitor.field("Its unit").fill("week");
        await visitor.press("Import");
      },
    };
    for (const [name, retry] of Object.entries(retries)) {
      const before = await studies();
      await visitor.open("/import");
      await visitor.upload(...asFiles(trialRows()));
      await visitor.field("Name of the study").fill(name);
      const loseReply = (route) => route.fetch().then(() => route.abort());
      await visitor.page.route("**/api/v1/datasets", loseReply, { times: 1 });
      await visitor.press("Import");
      assert.match(await refusal(), /did not answer/);
      await retry();
      await visitor.page.getByRole("heading", { name }).waitFor();
      assert.equal(await studies(), before + 1, name);
    }
    assert.equal((await newest()).time.unit, "week");
    assert.equal(visitor.complaints.splice(0).length, 3);
  });

  it("renames and revises a study, and keeps the version before", async () => {
    const { visitor, daemon } = site;
    const subjects = [
      ["subject", "weight"],
      ...Array.from({ length: 12 }, (_, at) => [`mouse${at + 1}`, 20 + at]),
    ];
    await visitor.upload(...asFiles({ ...trialRows(), subjects }));
    await visitor.press("Import");
    await visitor.press("Open the study");
    await visitor.press("Rename");
    await visitor.field("Name of the study").fill("Renamed");
    await visitor.press("Save");
    const first = await newest();
    await visitor.press("Revise");
    await visitor.press("Remove subjects.csv");
    await visitor.page.getByText("What to leave out").click();
    await visitor.field("Taxa to leave out").fill("Akkermansia");
    await visitor.press("Make the new version");
    const second = await newest();
    assert.deepEqual(
      [second.name, second.revises, second.num_taxa, second.files.length],
      ["Renamed", first.id, 23, 2],
    );
    assert.equal((await daemon.get(`/datasets/${first.id}`)).files.length, 3);
    await visitor.press("Open the study");
    await visitor.press("Version 2 of 2");
    assert.match(
      await visitor.page.locator("dialog").innerText(),
      /Version 2.*\s+Host measurements: removed · Taxa to leave out: Akkermansia\s+Version 1/,
    );
    await visitor.press("Version 1");
    await visitor.press("Open the latest");
    assert.ok(visitor.page.url().includes(second.id));
    visitor.assertQuiet();

    await visitor.press("Share");
    await visitor.page.getByLabel("Everyone on this server").check();
    await visitor.page.getByLabel("Also its earlier versions").check();
    await visitor.press("Save");
    assert.deepEqual((await newest()).sharing, {
      everyone: true,
      users: [],
      files: false,
      earlier_versions: true,
    });

    await visitor.open(`/revise/${first.id}`);
    await visitor.press("Make the new version");
    await visitor.press("Revise this version anyway");
    await visitor.press("Open the study");
    assert.equal((await newest()).revises, first.id);
    assert.equal(visitor.complaints.splice(0).length, 1);
  });

  it("asks which of several arms is untreated, and drops a draft on request", async () => {
    const { visitor, daemon } = site;
    const files = trialWith(["subject", "day", "diet"], (mouse, day) => [
      mouse,
      day,
      ["fat", "fibre", "protein"][mouse % 3],
    ]);
    const uploads = async () => (await daemon.get("/files?limit=200")).items.length;
    const before = await uploads();
    await visitor.upload(...files);
    await visitor.press("Start again");
    await visitor.press("Start again", visitor.page.locator("dialog"));
    await until(async () => (await uploads()) === before, "the draft's files to go");
    await visitor.upload(...files);
    await choose("Treated means", "fibre");
    await visitor.field("Began at time").fill("3");
    await visitor.press("Import");
    await visitor.press("“fat” is untreated");
    assert.deepEqual((await newest()).interventions, ["fibre", "protein"]);
    visitor.assertQuiet();
  });

  it("reads a file in another encoding once told", async () => {
    const { visitor } = site;
    const content = Buffer.from("sample,subject,day\nS1,Zoë,0\nS2,Zoë,1\n", "latin1");
    await visitor.upload({ name: "samples.csv", content });
    assert.match(
      await card("samples.csv").getByRole("alert").innerText(),
      /not text in the encoding UTF-8/,
    );
    await visitor.field("Text encoding").selectOption({ label: "windows-1252" });
    await visitor.settle();
    assert.match(await card("samples.csv").innerText(), /Zoë/);
    for (const [name, encoding] of [
      ["Chloë", "latin1"],
      ["Noël", "utf8"],
    ]) {
      const mended = Buffer.from(content.toString("latin1").replaceAll("Zoë", name), encoding);
      await visitor.upload({ name: "samples.csv", content: mended });
      await visitor.press("Replace it");
      assert.ok((await card("samples.csv").innerText()).includes(name));
    }
    visitor.assertQuiet(422, 422);
  });

  it("asks before a file of the same name takes another's place", async () => {
    const { visitor } = site;
    const [counts, samples] = asFiles(trialRows()).map((file) => ({ ...file, name: "data.csv" }));
    await visitor.upload(counts);
    await visitor.upload(samples);
    await visitor.press("Keep both");
    await visitor.press("Import");
    assert.equal((await newest()).num_samples, 144);
    visitor.assertQuiet();
  });

  it("names the one row that strays from its subject's arm", async () => {
    const { visitor } = site;
    const diet = (mouse, day) => (mouse > 6 && !(mouse === 8 && day === 5) ? "Fibre" : "Chow");
    await visitor.upload(
      ...trialWith(["subject", "day", "diet"], (mouse, day) => [mouse, day, diet(mouse, day)]),
    );
    await choose("Treated means", "Fibre");
    await visitor.field("Began at time").fill("3");
    await visitor.press("Import");
    const named = /row 91, column diet: the subject 8 has Chow here, but Fibre/;
    assert.match(await refusal(), named);
    await choose("It holds", "Each sample's state");
    await visitor.press("Import");
    assert.match(await refusal(), named);
    visitor.assertQuiet();
  });

  it("takes a crossover of two active treatments", async () => {
    const { visitor } = site;
    await visitor.upload(
      ...trialWith(["subject", "day", "period", "order"], (mouse, day) => [
        mouse,
        day,
        day < 6 ? 1 : 2,
        mouse > 6 ? "oats-kefir" : "kefir-oats",
      ]),
    );
    await visitor.press("Add an intervention");
    await choose("Column", "order");
    await choose("It holds", "Crossover sequence");
    await visitor.press("Import");
    await visitor.press("None: only the baselines are untreated");
    while (await visitor.page.getByRole("alert").isVisible()) {
      await visitor.press("Before its treatment");
    }
    assert.match(
      await card("Design").innerText(),
      /2 arms: kefir, then oats \(6 subjects\); oats, then kefir \(6 subjects\)/,
    );
    visitor.assertQuiet();
  });

  it("offers every sheet of a workbook that opens with notes", async () => {
    const { visitor } = site;
    const notes = [
      ["Trial", "of a drug"],
      ["Run by", "the lab"],
    ];
    await visitor.upload(writeWorkbook({ notes, ...trialRows() }));
    await choose("Sheet", "counts");
    await visitor.settle();
    await visitor.press("Read the sheet samples too");
    await visitor.press("Import");
    assert.equal((await newest()).num_samples, 144);
    visitor.assertQuiet();
  });

  it("warns, and not in green, of a sample that was lost", async () => {
    const { visitor } = site;
    const { counts, samples } = trialRows();
    samples[3][2] = "";
    await visitor.upload(...asFiles({ counts, samples }));
    await visitor.press("Import");
    assert.match(await visitor.page.locator(".warning").innerText(), /Left out: .*1 sample/);
    assert.equal(await visitor.page.locator(".good").count(), 0);
    visitor.assertQuiet();
  });

  it("refuses a file past the limit before sending it", async () => {
    const { visitor } = site;
    await visitor.upload({ name: "huge.csv", content: Buffer.alloc(1_100_000) });
    assert.match(await card("huge.csv").innerText(), /has 1.1 MB, and the server takes 1.05 MB/);
    visitor.assertQuiet();
  });
});
