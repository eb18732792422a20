// The network on screen must be the server's, and lead to the samples behind each link.
import assert from "node:assert/strict";
import { afterEach, describe, it } from "node:test";
import { useSite } from "./browser.mjs";

const pair = ({ source, target }) => `${source} ${target}`;

describe("links between taxa", () => {
  const site = useSite();
  afterEach(() => site.visitor.assertQuiet());

  async function openNetwork(simulation) {
    const { dataset } = (await site.daemon.run(simulation)).result;
    await site.visitor.open(`/studies/${dataset}`);
    assert.doesNotMatch(await site.visitor.page.locator("#app").innerText(), /total loads/);
    await site.visitor.press("Network");
  }

  async function assertArrows(rate) {
    const { daemon, visitor } = site;
    const { links, summary } = await daemon.get(`/jobs/${visitor.param("job")}/result?fdr=${rate}`);
    const selected = links.filter((link) => link.selected);
    const heads = (await visitor.marks("Network", "symbol")).filter(({ row }) => row.source);
    assert.ok(selected.length > 0);
    assert.deepEqual(heads.map(({ row }) => pair(row)).sort(), selected.map(pair).sort());
    assert.ok((await visitor.field("Finding").innerText()).includes(summary));
    return selected;
  }

  it("draws the selected links, and opens their samples", async () => {
    const { visitor } = site;
    await openNetwork({ type: "simulate_network", taxa: 10, subjects: 20, density: 0.2 });
    await visitor.press("Look for links");
    const selected = await assertArrows(0.2);
    await visitor.assertAccessible();
    await visitor.assertFitsWindow();

    await visitor.figure("Network").scrollIntoViewIfNeeded();
    const marks = await visitor.marks("Network", "symbol");
    const { x, y, row } = marks.findLast((mark) => mark.row.source);
    const tip = marks.find((mark) => mark.row.name === row.target);
    assert.ok(Math.hypot(tip.x - x, tip.y - y) < 20, "the arrow points at its target");
    await visitor.page.mouse.click(x, y);
    await visitor.settle();
    const change = row.effect > 0 ? "rise" : "fall";
    const words = `More ${row.source} precedes a ${change} of ${row.target}`;
    assert.ok((await visitor.page.getByRole("dialog").innerText()).includes(words));
    for (const taxon of [row.source, row.target]) {
      assert.equal((await visitor.marks(`${taxon} over time`, "symbol")).length, 20 * 30);
    }
    await visitor.press("Close");

    await visitor.press(`Samples of ${selected[0].source} and ${selected[0].target}`);
    assert.equal(visitor.param("target"), selected[0].target);
    await visitor.press("Close");

    await visitor.page.getByText("0.01", { exact: true }).first().click();
    await visitor.settle();
    assert.ok((await assertArrows(0.01)).length < selected.length);
    assert.match(String((await visitor.save("Report")).content), /Lotka-Volterra/);
  });

  it("says that loads are needed", async () => {
    await openNetwork({ type: "simulate", taxa: 12 });
    const { page } = site.visitor;
    await page.getByText("Links between taxa need total loads").waitFor();
    assert.ok(await page.getByRole("button", { name: "Look for links" }).isDisabled());
  });
});
