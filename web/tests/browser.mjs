// Drives the front end of a real daemon in the Chromium on PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { after, before } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { startDaemon } from "../../tests/e2e/harness.mjs";

/** A shorter wait finds a broken step sooner while you work on a test. */
const PATIENCE_MILLISECONDS = Number(process.env.TAXASHIFT_PATIENCE_MS ?? 120_000);

export function launch() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" });
  return chromium.launch({ executablePath: executablePath.trim() });
}

/** One browser profile. It notes every console error, policy violation and outside request. */
export class Visitor {
  static async arrive(browser, url, options = {}) {
    const context = await browser.newContext({
      viewport: { width: 1440, height: 900 },
      ...options,
    });
    context.setDefaultTimeout(PATIENCE_MILLISECONDS);
    const page = await context.newPage();
    const visitor = Object.assign(new Visitor(), { url, page, complaints: [] });
    page.on("console", (message) => {
      if (["error", "warning"].includes(message.type())) visitor.complaints.push(message.text());
    });
    page.on("pageerror", (error) => visitor.complaints.push(error.stack));
    page.on("dialog", (dialog) => {
      visitor.complaints.push(`a script opened a dialog: ${dialog.message()}`);
      return dialog.dismiss();
    });
    page.on("request", (request) => {
      if (
        !request
          .url()
          .replace(/^blob:/, "")
          .startsWith(url)
      ) {
        visitor.complaints.push(`an outside request: ${request.url()}`);
      }
    });
    await page.addInitScript(() =>
      addEventListener("securitypolicyviolation", (event) =>
        console.error(`a policy violation: ${event.violatedDirective}`),
      ),
    );
    return visitor;
  }

  async open(fragment) {
    await this.page.goto(`${this.url}/#${fragment}`);
    await this.settle();
  }

  /** Waits until nothing has been loading, running or drawing for a few frames. */
  settle() {
    return this.page.evaluate(async (patience) => {
      const deadline = Date.now() + patience;
      for (let calm = 0; calm < 8; calm++) {
        await new Promise(requestAnimationFrame);
        if (document.querySelector("[aria-busy=true], #app:empty")) calm = 0;
        if (Date.now() > deadline) throw new Error("the page is still busy");
      }
    }, PATIENCE_MILLISECONDS);
  }

  /** Clicks a button or a link, and waits for what follows. */
  async press(name, within = this.page) {
    const options = { name, exact: true };
    await within.getByRole("button", options).or(within.getByRole("link", options)).first().click();
    await this.settle();
  }

  field(label, within = this.page) {
    return within.getByLabel(label, { exact: true });
  }

  /** A parameter of the address. */
  param(name) {
    return new URLSearchParams(this.page.url().split("?")[1]).get(name);
  }

  /** Clicks the last sample drawn in a figure, which lies on top, and gives its row. */
  async pickSample(name) {
    await this.figure(name).locator(".mark-symbol.role-mark > *").last().scrollIntoViewIfNeeded();
    const { x, y, row } = (await this.marks(name, "symbol")).findLast((mark) => mark.row.sample);
    await this.page.mouse.click(x, y);
    await this.settle();
    return row;
  }

  figure(name) {
    return this.page.getByRole("figure", { name });
  }

  /** Gives {name, content} of the file that a button saves. */
  async save(name, within = this.page) {
    const saved = this.page.waitForEvent("download");
    await within.getByRole("button", { name, exact: true }).click();
    const refused = this.page.getByRole("alert").first();
    const file = await saved.catch(async (error) => {
      throw (await refused.isVisible()) ? new Error(await refused.innerText()) : error;
    });
    return { name: file.suggestedFilename(), content: await readFile(await file.path()) };
  }

  /** Chooses files, given as paths or as {name, content}. */
  async upload(...files) {
    const payload = (file) =>
      typeof file === "string"
        ? file
        : { name: file.name, mimeType: "text/plain", buffer: Buffer.from(file.content) };
    await this.page.locator("input[type=file]").setInputFiles(files.map(payload));
    await this.settle();
  }

  /** The marks of one kind in a figure: the row that each stands for, and where it is drawn. */
  marks(name, kind) {
    return this.figure(name)
      .locator(`.mark-${kind}.role-mark > *`)
      .evaluateAll((nodes) =>
        nodes.map((node) => {
          const { x, y, width, height } = node.getBoundingClientRect();
          const centre = { x: x + width / 2, y: y + height / 2 };
          return { ...centre, fill: node.getAttribute("fill"), row: { ...node.__data__.datum } };
        }),
      );
  }

  async assertAccessible() {
    if (!(await this.page.evaluate(() => "axe" in window))) await this.page.evaluate(axe.source);
    const { violations } = await this.page.evaluate(() =>
      // The insides of a figure are hidden from assistive software, and slow to check.
      window.axe.run({ exclude: [".plot svg"] }, { preload: false, resultTypes: ["violations"] }),
    );
    const serious = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html).join(" ")}`);
    assert.deepEqual(serious, [], this.page.url());
  }

  async assertFitsWindow() {
    const spare = await this.page.evaluate(() => innerWidth - document.documentElement.scrollWidth);
    assert.ok(spare >= 0, `${this.page.url()} is ${-spare} pixels too wide`);
  }

  /** Chromium logs each refused request, so a test lists the statuses that it provoked. */
  assertQuiet(...statuses) {
    const heard = this.complaints
      .splice(0)
      .map((text) => Number(/^Failed to load resource.* status of (\d+)/.exec(text)?.[1]) || text);
    assert.deepEqual(heard, statuses);
  }

  leave() {
    return this.page.context().close();
  }
}

/** Gives the tests of a file one daemon, one browser and a visitor who is its administrator. */
export function useSite(options) {
  const site = {};
  before(async () => {
    [site.daemon, site.browser] = await Promise.all([startDaemon(options), launch()]);
    site.visitor = await Visitor.arrive(site.browser, site.daemon.url);
    await site.visitor.open(`token=${site.daemon.token}`);
  });
  after(async () => {
    await site.browser?.close();
    await site.daemon?.stop();
  });
  return site;
}

/** Asserts that a taxon's row of the table shows the API's numbers, to the digits printed. */
export async function assertRow({ page }, taxon) {
  const timeOf = (name) => taxon[`${name}_study_time`] ?? taxon[`${name}_time`];
  const row = page.getByRole("row").filter({ has: page.getByTitle(taxon.taxon, { exact: true }) });
  const [, size, q, share, , ...times] = await row.getByRole("cell").allTextContents();
  const { effect, lower, upper, log2_fold_change: log2, log2_lower, log2_upper } = taxon;
  const logs = [log2, log2_lower, log2_upper, taxon.log2_bound].filter((one) => one != null);
  assertPrinted(size, logs.length > 0 ? logs.map((one) => 2 ** one) : [effect, lower, upper]);
  assertPrinted(q, [taxon.q]);
  const shares = ["share_before", "share_at_peak", "control_share_before", "control_share_at_peak"];
  assertPrinted(
    share,
    shares.flatMap((field) => (taxon[field] === null ? [] : 100 * taxon[field])),
  );
  assert.deepEqual(
    times.map((text) => text.replace("§", "")),
    [timeOf("onset") ?? "no one time", timeOf("peak"), timeOf("recovery") ?? "not shown"].map(
      String,
    ),
  );
  assert.equal(await row.getByRole("img").getAttribute("aria-label"), taxon.direction);
}

/** Asserts that its tab shows the latest community job, and gives its result. */
export async function assertCommunity(visitor, daemon) {
  await visitor.press("Community");
  const [{ id }] = (await daemon.get("/jobs?type=community")).items;
  const result = await daemon.get(`/jobs/${id}/result?confidence=0.95`);
  const card = visitor.page.getByRole("region", { name: "The community" });
  assert.equal(await card.locator(".lead").textContent(), result.summary);
  for (const { label, p, peak_time, effects } of result.outcomes) {
    const [, , size, shown] = await card
      .getByRole("row", { name: label })
      .getByRole("cell")
      .allTextContents();
    const { effect, lower, upper } = effects.find(({ time }) => time === peak_time) ?? {};
    assertPrinted(
      size,
      [effect, lower, upper].filter((value) => value != null),
    );
    assertPrinted(shown, p === null ? [] : [p]);
  }
  return result;
}

/** Asserts that a text holds these numbers and no others, to two significant digits or decimals. */
export function assertPrinted(text, values) {
  const plain = text.replaceAll("−", "-").replaceAll(",", "");
  const printed = plain.match(/-?\d+(\.\d+)?(e-\d+)?/g)?.map(Number) ?? [];
  assert.equal(printed.length, values.length, text);
  values.forEach((value, at) =>
    assert.ok(
      Math.abs(printed[at] - value) <=
        Math.max(0.051 * Math.abs(value), Math.abs(value) >= 0.01 ? 0.0051 : 0),
      `${text}: not ${value}`,
    ),
  );
}

/** Asserts that positions on the screen are a straight-line function of values. */
export function assertToScale(points, direction, pixels = 0.5) {
  const sorted = [...points].sort((a, b) => a.value - b.value);
  const [low, high] = [sorted[0], sorted.at(-1)];
  const slope = (high.at - low.at) / (high.value - low.value);
  assert.equal(Math.sign(slope), direction);
  for (const { value, at } of points) {
    const expected = low.at + slope * (value - low.value);
    assert.ok(Math.abs(at - expected) < pixels, `${value} is drawn at ${at}, not ${expected}`);
  }
}
