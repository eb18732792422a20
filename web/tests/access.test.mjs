import assert from "node:assert/strict";
import { after, describe, it } from "node:test";
import { Client } from "../../tests/e2e/harness.mjs";
import { useSite, Visitor } from "./browser.mjs";

const PASSWORD = "correct horse battery";

describe("a shared server", () => {
  const site = useSite();
  let colleague, link;

  after(() => site.visitor.assertQuiet());

  async function signIn(password) {
    await colleague.field("User name").fill("second");
    await colleague.field("Password").fill(password);
    await colleague.press("Sign in");
  }

  it("analyses the example in one click", async () => {
    const { visitor } = site;
    await visitor.press("Try an example");
    await visitor.figure("by taxon and time").waitFor();
    await visitor.press("Link");
    link = await visitor.page.getByRole("group", { name: "Link" }).textContent();
    assert.equal(link, visitor.page.url());
    await visitor.press("Close");
  });

  it("lets an administrator add a user, who signs in with a password", async () => {
    const { visitor, browser, daemon } = site;
    await visitor.press("Users");
    await visitor.field("User name").fill("second");
    await visitor.page.getByLabel("Password").fill(PASSWORD);
    await visitor.press("Add the user");
    await visitor.assertAccessible();

    colleague = await Visitor.arrive(browser, daemon.url);
    await colleague.open(link.split("#")[1]);
    await signIn("not the password");
    assert.ok(await colleague.page.getByRole("alert").isVisible());
    await colleague.assertAccessible();
    await signIn(PASSWORD);
    assert.ok(await colleague.page.getByText("There is no such study").isVisible());
    colleague.assertQuiet(401, 404);
  });

  it("opens a colleague's link once the study is shared", async () => {
    const { visitor } = site;
    await visitor.open(link.split("#")[1]);
    await visitor.press("Share");
    await visitor.field("second").check();
    await visitor.press("Save");
    assert.ok(await visitor.page.getByText("Shared with 1 person").isVisible());
    await colleague.page.reload();
    await colleague.figure("by taxon and time").waitFor();
    assert.equal(await colleague.page.getByRole("button", { name: "Delete" }).count(), 0);
  });

  it("makes and revokes a read-only token", async () => {
    await colleague.press("second");
    await colleague.field("What it is for").fill("dashboard");
    await colleague.field("Read only").check();
    await colleague.press("Make a token");
    const client = new Client(site.daemon.url, await colleague.field("New token").textContent());
    const { name, read_only } = await client.get("/me");
    assert.deepEqual([name, read_only], ["second", true]);
    await colleague.assertAccessible();
    await colleague.press("Revoke");
    await colleague.press("Revoke", colleague.page.locator("dialog"));
    await client.expect(401, "GET", "/me");
  });

  it("asks before a link replaces one user with another", async () => {
    await colleague.open(`token=${site.daemon.token}`);
    await colleague.press("Stay as second");
    assert.ok(!colleague.page.url().includes("token"));
    assert.equal(await colleague.page.getByRole("link", { name: "Users" }).count(), 0);
  });

  it("ends the session on the server when signing out", async () => {
    const token = await colleague.page.evaluate(() => localStorage.getItem("taxashift.token"));
    const client = new Client(site.daemon.url, token);
    await client.get("/me");
    await colleague.press("Sign out");
    await colleague.field("User name").waitFor();
    await client.expect(401, "GET", "/me");
  });

  it("signs in and opens a result by one link", async () => {
    const { daemon } = site;
    const [job] = (await daemon.get("/jobs?type=select")).items;
    await colleague.page.goto("about:blank");
    await colleague.open(`/jobs/${job.id}?token=${daemon.token}`);
    await colleague.figure("by taxon and time").waitFor();
    assert.equal(colleague.page.url(), link);
    colleague.assertQuiet();
    await colleague.leave();
  });

  it("deletes a study after asking", async () => {
    const { visitor, daemon } = site;
    await visitor.press("Delete");
    assert.equal((await daemon.get("/datasets")).items.length, 1);
    await visitor.press("Delete", visitor.page.locator("dialog"));
    assert.deepEqual((await daemon.get("/datasets")).items, []);
  });
});
