// Writes the executable: `bun scripts/build.ts [outfile]`.

import { join } from "node:path";
import { compile, serverBundle } from "./server-bundle";

const outfile: string = process.argv[2] ?? join(import.meta.dir, "..", "dist", "ninegrid");

await compile(await serverBundle(), { outfile });
console.log(`wrote ${outfile}`);
