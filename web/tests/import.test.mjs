import assert from "node:assert/strict";
import { beforeEach, describe, it } from "node:test";
import { useSite } from "./browser.mjs";
import { asFiles, MARKUP, trialRows } from "./trial.mjs";

describe("importing", () => {
  const site = useSite({ args: ["--max-upload", "1M"] });
  const card = (name) => site.visitor.page.getByRole("region", { name });
  const newest = async () => {
    const [{ id }] = (await site.daemon.get("/datasets")).items;
    return site.daemon.get(`/datasets/${id}`);
  };

  beforeEach(async () => {
    await site.visitor.open("/");
    await site.visitor.open("/import");
  });

  it("shows a bad cell beside its file, and takes the mended file", async () => {
    const { visitor, daemon } = site;
    const { counts, samples } = trialRows();
    counts[6][3] = MARKUP;
    await visitor.upload(...asFiles({ counts, samples }));
    await visitor.field("Holds", card("counts.csv")).selectOption({ label: "Abundances" });
    await visitor.press("Import");
    assert.match(
      await card("counts.csv").locator(".blocker").innerText(),
      /row 7, column Akkermansia/,
    );
    assert.equal(await card("samples.csv").locator(".blocker").count(), 0);
    assert.deepEqual((await daemon.get("/datasets")).items, []);
    await visitor.assertAccessible();

    await visitor.press("Remove counts.csv");
    const mended = trialRows().counts;
    mended[6].fill(0, 1);
    await visitor.upload(...asFiles({ counts: mended }));
    await visitor.press("Import");
    assert.equal((await newest()).num_samples, 143);
    assert.match(await card("counts.csv").innerText(), /S1_5/);
    visitor.assertQuiet();
  });

  it("offers the setting that mends a fault", async () => {
    const { visitor } = site;
    const { counts, samples } = trialRows();
    for (const row of samples.slice(1)) row[0] = row[0].replace("_", "-");
    for (const row of counts.slice(1)) row[0] = row[0].replace("_", ".");
    await visitor.upload(...asFiles({ counts, samples }));
    await visitor.press("Import");
    await visitor.press("Use “r_names”");
    await visitor.press("Import");
    assert.equal((await newest()).spec.match_ids, "r_names");
    visitor.assertQuiet();
  });

  it("takes an arm with its start, and times as words", async () => {
    const { visitor } = site;
    const { counts, samples } = trialRows();
    const arms = samples
      .slice(1)
      .map(([id, subject, day]) => [
        id,
        subject,
        day === 0 ? "baseline" : day,
        Number(subject.slice(5)) > 6 ? "Inulin" : "Control",
      ]);
    await visitor.upload(
      ...asFiles({ counts, samples: [["sample", "subject", "day", "arm"], ...arms] }),
    );
    await visitor.field("baseline").fill("0");
    assert.ok(await visitor.page.getByRole("button", { name: "Import", exact: true }).isDisabled());
    await visitor.field("Treated means").selectOption({ label: "Inulin" });
    await visitor.field("Began at time").fill("3");
    await visitor.field("Ended at time").fill("6");
    await visitor.press("Import");
    assert.deepEqual((await newest()).interventions, ["Inulin"]);
    await visitor.press("Open the study");
    const bands = (await visitor.marks("Sampling timeline", "rule")).map(({ row }) => [
      row.start,
      row.end,
    ]);
    assert.deepEqual(bands, Array(6).fill([3, 6]));
    visitor.assertQuiet();
  });

  it("reads a file in another encoding once told", async () => {
    const { visitor } = site;
    const content = Buffer.from("sample,subject,day\nS1,Zoë,0\nS2,Zoë,1\n", "latin1");
    await visitor.upload({ name: "samples.csv", content });
    assert.match(await card("samples.csv").getByRole("alert").innerText(), /encoding/);
    await visitor.field("Text encoding").selectOption({ label: "windows-1252" });
    await visitor.settle();
    assert.match(await card("samples.csv").innerText(), /Zoë/);
    visitor.assertQuiet(422);
  });

  it("refuses a file past the limit before sending it", async () => {
    const { visitor } = site;
    await visitor.upload({ name: "huge.csv", content: Buffer.alloc(1_100_000) });
    assert.match(await card("huge.csv").innerText(), /has 1.1 MB, and the server takes 1.05 MB/);
    visitor.assertQuiet();
  });
});
