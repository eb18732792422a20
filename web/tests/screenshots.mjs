// Usage: node web/tests/screenshots.mjs FOLDER [general|example|STUDY[:VIEW,...]]...
// Walks through every view as a user would, and saves pictures at two widths. The real studies
// come from $TAXASHIFT_REFERENCE.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { withDaemon } from "../../tests/e2e/harness.mjs";
import { launch, Visitor } from "./browser.mjs";
import { importThroughScreens } from "./real-imports.mjs";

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

const STUDIES = ["antibiotics", "yogurt", "fermented", "inulin"];

/** A study with several arms opens on all of them, so this goes on to the first. */
async function openContrast(step, visitor) {
  await visitor.press("Analyse the study");
  if (await visitor.figure("Taxa by arm").count()) {
    await step("arms");
    await visitor.field("Question").selectOption({ index: 1 });
    await visitor.settle();
  }
}

/** Each starts from the study's own page. */
const VIEWS = {
  study: async (step) => {
    await step("study");
  },
  results: async (step, visitor, study) => {
    const { page } = visitor;
    await openContrast(step, visitor);
    await step("results");
    await page.locator(".taxon button").first().click();
    await step("taxon");
    const { content } = await visitor.save("PNG", page.locator("dialog"));
    await writeFile(join(folder, `${study}-saved.png`), content);
    await step("community", "Close", "Community");
    await step("hosts", "Host factors");
    await step("question", "Change and run again");
  },
  report: async (step, visitor, study) => {
    await visitor.press("Analyse the study");
    const { content } = await visitor.save("Report");
    const page = await visitor.page.context().newPage();
    await page.setContent(String(content));
    await page.screenshot({ path: join(folder, `${study}-report.png`), fullPage: true });
    await page.close();
  },
  robustness: async (step, visitor) => {
    await openContrast(step, visitor);
    await step("mirrors", "Mirror statistics");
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
  // Last, since the other views open the latest selection.
  presence: async (step, visitor) => {
    await visitor.press("Analyse the study");
    await visitor.field("Presence").click();
    await step("presence");
  },
  others: async (step) => {
    await step("network", "Network");
    await step("revise", "Revise");
  },
  jobs: async (step, visitor) => {
    await visitor.press("Jobs", visitor.field("Views of the study"));
    await step("jobs");
  },
  pilot: async (step, visitor, study) => {
    await visitor.open("/plan?edit=1");
    await visitor.field("Pilot study").selectOption({ label: study });
    await visitor.field("Numbers of subjects to try").fill("24, 48");
    await step("plan");
    await step("power", "Estimate the power");
  },
};

async function tourStudy(daemon, visitor, study, views = Object.keys(VIEWS)) {
  await importThroughScreens(visitor, study);
  await shoot(visitor, `${study}-imported`);
  const [{ id }] = (await daemon.get("/datasets")).items;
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
  await visitor.page.setViewportSize({ width: 1280, height: 1620 });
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
    for (const name of asked.length > 0 ? asked : ["general", ...STUDIES]) {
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
