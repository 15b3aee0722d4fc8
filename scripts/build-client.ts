// Writes `ninegrid/client` as JavaScript, for Node and for browsers: `bun scripts/build-client.ts [folder]`.

import { join } from "node:path";

const root: string = join(import.meta.dir, "..");
const outdir: string = process.argv[2] ?? join(root, "dist", "client");

for (const [entry, target] of [
  ["index.ts", "node"],
  ["browser.ts", "browser"],
] as const) {
  // The protobuf runtime stays outside, so that a game's generated code shares it.
  await Bun.build({ entrypoints: [join(root, "src", "client", entry)], target, packages: "external", outdir });
}
console.log(`wrote ${outdir}`);
