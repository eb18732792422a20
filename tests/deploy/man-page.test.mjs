// The man page has every option.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { program } from "../e2e/harness.mjs";

const source = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));
const print = (args) => execFileSync(program, args, { encoding: "utf8" });

test("the man page", () => {
  const page = execFileSync(source("deploy/man-page"), [program], { encoding: "utf8" });
  const commands = [...print(["--help"]).matchAll(/^ {2}([a-z]+) {2}/gm)].map((match) => match[1]);
  assert.ok(commands.includes("serve"));
  for (const command of commands) {
    const words = print([command, "--help"]).match(/--(?!help)[a-z-]+|TAXASHIFT_\w+/g) ?? [];
    for (const word of [`.SS taxashift ${command}`, ...words]) {
      assert.ok(page.includes(word.replaceAll("-", "\\-")), word);
    }
  }
});
