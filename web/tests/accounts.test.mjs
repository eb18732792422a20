// Looking after users, sign-ins and each other's work.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { Client, startDaemon } from "../../tests/e2e/harness.mjs";
import { useSite, Visitor } from "./browser.mjs";
import { asFiles, trialRows } from "./trial.mjs";

const PASSWORD = "correct horse battery";

async function importTrial(client) {
  const [abundance, samples] = await Promise.all(
    asFiles(trialRows()).map(({ name, content }) => client.upload(name, content)),
  );
  const request = { name: "Trial", abundance, samples, interventions: ["drug"] };
  return client.expect(201, "POST", "/datasets", request);
}

describe("accounts", () => {
  const site = useSite({ args: ["--workers", "1"] });
  const dialog = ({ page }) => page.locator("dialog[open]");
  const button = (name, within) => within.getByRole("button", { name, exact: true });
  const comeBack = async (visitor) => {
    await visitor.page.evaluate(() => dispatchEvent(new Event("focus")));
    await visitor.settle();
  };

  async function arrive({ token }, address = "/") {
    const visitor = await Visitor.arrive(site.browser, site.daemon.url);
    await visitor.open(`${address}?token=${token}`);
    return visitor;
  }

  it("keeps an administrator without a password from locking themselves out", async () => {
    const { visitor } = site;
    await visitor.open("/account");
    await visitor.press("Revoke", visitor.page.getByRole("row", { name: "This browser" }));
    assert.ok(await button("Revoke", dialog(visitor)).isDisabled());
    assert.match(await dialog(visitor).innerText(), /Set a password first/);
    await visitor.press("Close");
  });

  it("says that a new password leaves tokens working", async () => {
    const { visitor, daemon } = site;
    const elsewhere = await daemon.withToken();
    await visitor.field("New password").fill(PASSWORD);
    await visitor.field("Once more").fill(PASSWORD);
    await visitor.press("Set a password");
    assert.ok(await visitor.page.getByText("Tokens keep working").isVisible());
    await elsewhere.get("/me");
    const borders = await visitor.page
      .locator("input[type=password]")
      .evaluateAll((inputs) => inputs.map((input) => getComputedStyle(input).borderColor));
    assert.equal(new Set(borders).size, 1, "the emptied fields look like the untouched one");
  });

  it("deletes an upload that no study uses", async () => {
    const { visitor, daemon } = site;
    await daemon.upload("stray.csv", "a,b\n");
    await visitor.page.reload();
    await visitor.press("Delete", visitor.page.getByRole("row", { name: "stray.csv" }));
    await visitor.press("Delete", dialog(visitor));
    assert.deepEqual((await daemon.get("/files")).items, []);
  });

  it("says what a user owns before removing them", async () => {
    const { visitor, daemon } = site;
    const leaver = await daemon.addUser("leaver");
    const { id } = await importTrial(leaver);
    await leaver.expect(200, "PUT", `/datasets/${id}/sharing`, { users: ["admin"] });
    await visitor.open("/users");
    await visitor.press("Set password", visitor.page.getByRole("row", { name: "leaver" }));
    await visitor.field("New password").fill(PASSWORD);
    await visitor.press("Set the password");
    assert.match(await dialog(visitor).innerText(), /The password of leaver is set/);
    await visitor.press("Close");
    await visitor.press("Remove", visitor.page.getByRole("row", { name: "leaver" }));
    assert.match(await dialog(visitor).innerText(), /leaver owns 1 study and 2 uploads/);
    assert.ok(await button("Remove", dialog(visitor)).isDisabled());
    await visitor.field("Who takes over").selectOption({ label: "admin" });
    await visitor.press("Remove", dialog(visitor));
    const { owner, sharing } = await daemon.get(`/datasets/${id}`);
    assert.deepEqual([owner, sharing.users], ["admin", []]);
    visitor.assertQuiet();
  });

  it("asks before one's own link makes the browser read-only, and then offers no change", async () => {
    const { daemon } = site;
    const { token } = await daemon.withToken({ read_only: true });
    const visitor = await arrive(daemon);
    await visitor.open(`/account?token=${token}`);
    await visitor.press("Stay as I am");
    assert.ok(await button("Make a token", visitor.page).isEnabled());
    await visitor.open(`/account?token=${token}`);
    await visitor.press("Become read-only");
    assert.ok(await button("Make a token", visitor.page).isDisabled());
    assert.equal(await button("Revoke", visitor.page).count(), 0);
    visitor.assertQuiet();
    await visitor.leave();
  });

  it("names a colleague before cancelling their job, and notices a share taken back", async () => {
    const { visitor, daemon } = site;
    const { id } = await importTrial(daemon);
    const grace = await daemon.addUser("grace");
    const share = (users) => daemon.expect(200, "PUT", `/datasets/${id}/sharing`, { users });
    await share(["grace"]);
    const slow = { learner: "boosted_trees", settings: { rounds: 2000 } };
    const job = await grace.submit({
      type: "select",
      dataset: id,
      treated: { drug: 1 },
      model: slow,
      splits: 100,
    });
    await visitor.page.goto(`${daemon.url}/#/studies/${id}/jobs`);
    await button("Cancel grace's job", visitor.page).click();
    assert.match(
      await visitor.page.getByRole("row").nth(1).innerText(),
      /drug · q\s0.\d+ · Boosted trees/,
    );
    assert.match(await dialog(visitor).innerText(), /grace started this/);
    assert.equal((await grace.get(`/jobs/${job.id}`)).finished, null);
    await visitor.press("Cancel grace's job", dialog(visitor));
    assert.equal((await grace.finish(job.id)).status, "cancelled");

    const colleague = await arrive(grace, `/studies/${id}/jobs`);
    await share([]);
    await comeBack(colleague);
    await colleague.page.getByText("There is no such study").waitFor();
    await colleague.leave();
  });

  it("lets an administrator stop a job that they cannot see", async () => {
    const { visitor, daemon } = site;
    const mary = await daemon.addUser("mary");
    const { id } = await mary.submit({ type: "power", subjects: [2000], repeats: 10000 });
    await visitor.open("/users");
    await visitor.press("Stop");
    assert.match(await dialog(visitor).innerText(), /job of mary/);
    await visitor.press("Stop", dialog(visitor));
    const owner = await arrive(mary, `/jobs/${id}`);
    await owner.page.getByText("The administrator admin stopped this job.").waitFor();
    await owner.leave();
  });

  it("keeps a form through the end of a sign-in", async () => {
    const { daemon } = site;
    const credentials = { name: "admin", password: PASSWORD };
    const session = await daemon.expect(201, "POST", "/session", credentials);
    const visitor = await arrive(session, "/users");
    await visitor.field("User name").fill("ada");
    const otherTab = await visitor.page.context().newPage();
    await otherTab.goto(`${daemon.url}/#/users`);
    await otherTab.getByLabel("User name").fill("edith");
    await new Client(daemon.url, session.token).expect(204, "DELETE", "/session");
    await visitor.press("Add the user");
    assert.match(await dialog(visitor).innerText(), /Your sign-in has ended/);
    await visitor.assertAccessible();
    await visitor.field("Password", dialog(visitor)).fill(PASSWORD);
    await visitor.press("Sign in");
    await visitor.press("Add the user");
    assert.ok((await daemon.get("/users")).items.some(({ name }) => name === "ada"));
    assert.equal(await otherTab.getByLabel("User name").inputValue(), "edith");
    visitor.assertQuiet(401);
    await visitor.leave();
  });

  it("shows the jobs again by itself after a restart of the server", async () => {
    const { visitor, daemon } = site;
    await visitor.open("/jobs");
    await daemon.stop();
    await comeBack(visitor);
    const away = visitor.page.getByText("The server did not answer");
    await away.waitFor();
    site.daemon = await startDaemon({
      data: daemon.data,
      args: ["--port", new URL(daemon.url).port],
    });
    await away.waitFor({ state: "detached" });
    assert.ok(await visitor.page.getByRole("row", { name: "Cancelled" }).isVisible());
  });
});
