// Writes the executable: `bun scripts/build.ts [outfile]`.

import { join } from "node:path";
import { projectFiles } from "../src/cli/new-project";
import { embeddedPageFiles } from "../src/http/page-files";

const root: string = join(import.meta.dir, "..");
const outfile: string = process.argv[2] ?? join(root, "dist", "ninegrid");

const newProject: string = `export const projectFiles = async () => JSON.parse(${JSON.stringify(JSON.stringify(await projectFiles()))});`;

await Bun.build({
  files: { [join(root, "src", "cli", "new-project.ts")]: newProject, ...(await embeddedPageFiles()) },
  entrypoints: [
    join(root, "src", "cli", "main.ts"),
    ...["task-worker.ts", "store-worker.ts"].map((name: string) => join(root, "src", "server", name)),
    join(root, "src", "workers", "node-worker.ts"),
  ],
  naming: "[name].[ext]",
  compile: {
    outfile,
    // Left on, a stray .env would change the settings and a bunfig.toml could run code.
    autoloadDotenv: false,
    autoloadBunfig: false,
    // A game's npm packages and path aliases need these.
    autoloadPackageJson: true,
    autoloadTsconfig: true,
  },
});
console.log(`wrote ${outfile}`);
