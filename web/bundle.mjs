// Usage: node bundle.mjs FOLDER
// Writes app.js, app.css, inter.woff2 and app.d, which tells ninja what they were made from.
import { build } from "esbuild";
import { writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const folder = process.argv[2];
const { metafile } = await build({
  entryPoints: { app: fileURLToPath(new URL("src/main.tsx", import.meta.url)) },
  outdir: folder,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  loader: { ".woff2": "file" },
  assetNames: "inter",
  metafile: true,
  logLevel: "warning",
});
const sources = Object.keys(metafile.inputs).map((path) => resolve(path).replaceAll(" ", "\\ "));
await writeFile(join(folder, "app.d"), `${join(folder, "app.js")}: ${sources.join(" ")}\n`);
