// Usage: node web/tests/screenshots.mjs FOLDER [general|example|STUDY[:VIEW,...]]...
// Walks through every view as a user would, and saves pictures at two widths. The real studies
// come from $TAXASHIFT_REFERENCE.
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { withDaemon } from "../../tests/e2e/harness.mjs";
import { importStudy } from "../../tests/e2e/real-studies.mjs";
import { launch, Visitor } from "./browser.mjs";

const [folder, ...asked] = process.argv.slice(2);

async function shoot(visitor, name) {
  const { page } = visitor;
  for (const width of [1024, 1440]) {
    await page.setViewportSize({ width, height: 900 });
    await page.waitForTimeout(400);
    await visitor.settle();
    const fullPage = (await page.locator("dialog").count()) === 0;
    await page.screenshot({ path: join(folder, `${name}-${width}.png`), fullPage });
  }
}

const UNITS = { antibiotics: "day", yogurt: "visit", fermented: "week", inulin: "day" };

/** Each starts from the study's own page. */
const VIEWS = {
  study: async (step) => {
    await step("study");
  },
  results: async (step, { page }) => {
    await step("results", "Analyse the study");
    await page.locator(".taxon button").first().click();
    await step("taxon");
    await step("community", "Close", "Community");
    await step("question", "Change and run again");
  },
  presence: async (step, visitor) => {
    await visitor.press("Analyse the study");
    await visitor.field("Presence").click();
    await step("presence");
  },
  report: async (step, visitor, study) => {
    await visitor.press("Analyse the study");
    const { content } = await visitor.save("Report");
    const page = await visitor.page.context().newPage();
    await page.setContent(String(content));
    await page.screenshot({ path: join(folder, `${study}-report.png`), fullPage: true });
    await page.close();
  },
  robustness: async (step) => {
    await step("mirrors", "Analyse the study", "Mirror statistics");
    await step("sensitivity", "Sensitivity", "Test the settings");
  },
  whatif: async (step) => {
    await step("scenarios", "What if");
    await step("what-if", "Forecast the scenarios");
  },
  check: async (step) => {
    await step("errors", "Model check", "Check the model");
    await step("agreement", "Predicted against observed");
    await step("forecasts", "Forecasts");
  },
};

async function tourStudy(daemon, visitor, study, views = Object.keys(VIEWS)) {
  const first = await importStudy(daemon, study);
  const revision = { revises: first.id, time_unit: UNITS[study] ?? "day" };
  const { id } = await daemon.expect(201, "POST", "/datasets", revision);
  const step = async (name, ...presses) => {
    for (const text of presses) await visitor.press(text);
    await shoot(visitor, `${study}-${name}`);
  };
  for (const view of views) {
    await visitor.open(`/studies/${id}`);
    await VIEWS[view](step, visitor, study);
  }
}

async function tourGeneral(visitor) {
  for (const view of ["studies", "import", "jobs", "account", "users", "plan"]) {
    await visitor.open(`/${view}`);
    await shoot(visitor, view);
  }
  await visitor.press("Estimate the power");
  await shoot(visitor, "power");
}

async function picture(visitor) {
  await visitor.open("/");
  await visitor.press("Try an example");
  await visitor.figure("by taxon and time").waitFor();
  await visitor.page.setViewportSize({ width: 1280, height: 1640 });
  await visitor.page.mouse.move(0, 0);
  await visitor.page.waitForTimeout(400);
  await visitor.settle();
  await visitor.page.screenshot({ path: join(folder, "analysis.png") });
}

await mkdir(folder, { recursive: true });
await withDaemon({}, async (daemon) => {
  const browser = await launch();
  try {
    const visitor = await Visitor.arrive(browser, daemon.url);
    await visitor.open(`token=${daemon.token}`);
    for (const name of asked.length > 0 ? asked : ["general", ...Object.keys(UNITS)]) {
      const [study, views] = name.split(":");
      if (study === "general") await tourGeneral(visitor);
      else if (study === "example") await picture(visitor);
      else await tourStudy(daemon, visitor, study, views?.split(","));
    }
    visitor.assertQuiet();
  } finally {
    await browser.close();
  }
});
