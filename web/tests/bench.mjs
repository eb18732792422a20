// The processor time that the page's main thread spends on each action, with few and many taxa.
import { withDaemon } from "../../tests/e2e/harness.mjs";
import { launch, Visitor } from "./browser.mjs";

const SIZES = [200, 2000];

const ACTIONS = {
  "open the result": (visitor, job) => visitor.open(`/jobs/${job}`),
  "list all taxa": ({ page }) => page.getByRole("radio", { name: /^All \(/ }).check(),
  "sort by effect": (visitor) => visitor.press("Fold change (95% CI)"),
  "type a letter": (visitor) => visitor.field("Search").press("t"),
  "move q": async ({ page }) => {
    await page.getByRole("radio", { name: "0.1", exact: true }).check();
    await page.waitForURL(/q=0\.1/);
  },
  "open a taxon": ({ page }) => page.locator(".taxon button").first().click(),
};

async function measure(daemon, browser, taxa) {
  const { result } = await daemon.run({ type: "simulate", taxa, responders: taxa / 5 });
  const { dataset, treated, horizon } = result;
  const { id } = await daemon.run({ type: "select", dataset, treated, horizon });
  const visitor = await Visitor.arrive(browser, daemon.url);
  await visitor.open(`token=${daemon.token}`);
  const session = await visitor.page.context().newCDPSession(visitor.page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const spent = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * metrics.find(({ name }) => name === "TaskDuration").value;
  };
  const times = [];
  for (const act of Object.values(ACTIONS)) {
    const before = await spent();
    await act(visitor, id);
    await visitor.settle();
    times.push((await spent()) - before);
  }
  await visitor.leave();
  return times;
}

await withDaemon({}, async (daemon) => {
  const browser = await launch();
  try {
    const few = await measure(daemon, browser, SIZES[0]);
    const many = await measure(daemon, browser, SIZES[1]);
    console.table(
      Object.keys(ACTIONS).map((action, index) => ({
        action,
        [`ms, ${SIZES[0]} taxa`]: Math.round(few[index]),
        [`ms, ${SIZES[1]} taxa`]: Math.round(many[index]),
        ratio: Number((many[index] / few[index]).toFixed(1)),
      })),
    );
  } finally {
    await browser.close();
  }
});
