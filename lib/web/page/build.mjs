// Bundles the page into dist/, which the Go server embeds. With --watch it does so again at each change.
import { readdirSync, rmSync } from "node:fs";
import { build, context } from "esbuild";

const options = {
  entryPoints: ["src/main.tsx", "src/worker.js", "src/index.html", "src/icon.svg"],
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: ["es2022", "chrome123", "firefox120", "safari17.5"],
  logLevel: "warning",
};

for (const name of readdirSync("dist")) {
  if (name !== ".keep") rmSync(`dist/${name}`, { recursive: true });
}
if (process.argv.includes("--watch")) await (await context({ ...options, logLevel: "info" })).watch();
else await build(options);
