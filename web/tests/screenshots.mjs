// Usage: node web/tests/screenshots.mjs FOLDER [example|diet|aquaculture|general]...
// Walks through every view as a user would, and saves pictures at two widths. The real studies
// come from $TAXASHIFT_REFERENCE.
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { reference, withDaemon } from "../../tests/e2e/harness.mjs";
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

async function analyse(visitor, study, choose) {
  const { page } = visitor;
  const step = async (name, ...presses) => {
    for (const text of presses) await visitor.press(text);
    await shoot(visitor, `${study}-${name}`);
  };
  await step("study", "Open the study");
  await visitor.press("Which and when");
  await choose?.();
  await step("contrast");
  await step("taxa", "Find the taxa");
  await page.locator(".taxon button").first().click();
  await step("taxon");
  await step("trajectories", "Close", "Trajectories");
  await step("mirrors", "Mirror statistics");
  await step("hosts", "Host factors");
  await step("sensitivity", "Sensitivity", "Test the settings");
  await step("scenarios", "What if");
  if (study === "aquaculture") await visitor.field("A sweep of doses").check();
  await step("what-if", "Forecast the scenarios");
  await visitor.press("Model check");
  await page.getByText("Expert settings").click();
  await step("check-settings");
  await step("errors", "Check the model");
  await step("agreement", "Predicted against observed");
  await step("forecasts", "Forecasts");
}

async function walk(visitor, study, files, choose) {
  await visitor.open("/import");
  await visitor.upload(...files.map((name) => join(reference, "studies", study, `${name}.csv`)));
  await visitor.field("Name of the study").fill(study);
  await visitor.field("Its unit").fill("day");
  if (study === "aquaculture") for (const name of ["pH", "AS"]) await visitor.press(`Add ${name}`);
  await shoot(visitor, `${study}-import`);
  await visitor.press("Import");
  await shoot(visitor, `${study}-imported`);
  await analyse(visitor, study, choose);
}

const TOURS = {
  async example(visitor) {
    await shoot(visitor, "welcome");
    await visitor.press("Try an example");
    await visitor.figure("by taxon and time").waitFor();
    await shoot(visitor, "example");
    await visitor.page.setViewportSize({ width: 1280, height: 1050 });
    await visitor.page.waitForTimeout(400);
    await visitor.settle();
    await visitor.page.screenshot({ path: join(folder, "analysis.png") });
  },
  diet: (visitor) =>
    walk(visitor, "diet", ["counts", "samples", "subjects", "taxonomy"], () =>
      visitor.page.getByRole("radio", { name: "Animal" }).check(),
    ),
  aquaculture: (visitor) => walk(visitor, "aquaculture", ["counts", "samples"]),
  async general(visitor) {
    for (const view of ["studies", "import", "jobs", "account", "users", "plan"]) {
      await visitor.open(`/${view}`);
      await shoot(visitor, view);
    }
    await visitor.press("Estimate the power");
    await shoot(visitor, "power");
    await visitor.press("Sign out");
    await shoot(visitor, "sign-in");
  },
};

await mkdir(folder, { recursive: true });
await withDaemon({}, async ({ url, token }) => {
  const browser = await launch();
  try {
    const visitor = await Visitor.arrive(browser, url);
    await visitor.open(`token=${token}`);
    for (const name of asked.length > 0 ? asked : Object.keys(TOURS)) await TOURS[name](visitor);
    visitor.assertQuiet();
  } finally {
    await browser.close();
  }
});
