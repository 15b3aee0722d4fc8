// Writes the executable: `bun scripts/build.ts [outfile]`.

import { join } from "node:path";

const root: string = join(import.meta.dir, "..");
const outfile: string = process.argv[2] ?? join(root, "dist", "ninegrid");

await Bun.build({
  entrypoints: [join(root, "src", "cli", "main.ts")],
  // Left on, a stray .env would change the settings and a bunfig.toml could run code.
  compile: { outfile, autoloadDotenv: false, autoloadBunfig: false },
});
console.log(`wrote ${outfile}`);
