// Writes `ninegrid/client` as JavaScript, for Node and for browsers: `bun scripts/build-client.ts [folder]`.

import { join } from "node:path";
import { clientFiles } from "../src/cli/library-files";

const root: string = join(import.meta.dir, "..");
const outdir: string = process.argv[2] ?? join(root, "dist", "client");

for (const [name, code] of Object.entries(await clientFiles())) await Bun.write(join(outdir, name), code);
console.log(`wrote ${outdir}`);
