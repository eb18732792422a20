// No two files of a library depend on each other, directly or through others.
// Usage: node circles.test.mjs LIBRARY
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { basename } from "node:path";
import { test } from "node:test";

const symbols = execFileSync("nm", ["-A", "-P", "-g", process.argv[2]], { encoding: "utf8" })
  .match(/.+/g)
  .map((line) => /\[(.+)\]: (\S+) (\S)/.exec(line))
  .map(([, file, name, kind]) => ({ file: basename(file), name, used: kind === "U" }));

test("the files can be put in an order in which each uses only earlier ones", () => {
  const homes = new Map(symbols.filter(({ used }) => !used).map(({ name, file }) => [name, file]));
  const uses = symbols.filter(({ used, name }) => used && homes.has(name));
  assert.ok(uses.length > 100);
  const input = uses.map(({ file, name }) => `${file} ${homes.get(name)}\n`).join("");
  // It fails on a circle, and names the files in it.
  execFileSync("tsort", { input, stdio: "pipe" });
});
