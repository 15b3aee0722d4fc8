// What every build of the server has in common, whether it makes an executable or the npm package.

import { join } from "node:path";
import { projectFiles } from "../src/cli/new-project";
import { embeddedPageFiles } from "../src/http/page-files";

const src: string = join(import.meta.dir, "..", "src");

/** The command and its threads, with the pages and the files that `init` writes embedded. */
export async function serverBundle(): Promise<Bun.BuildConfig> {
  const project = JSON.stringify(JSON.stringify(await projectFiles()));
  return {
    files: {
      [join(src, "cli", "new-project.ts")]: `export const projectFiles = async () => JSON.parse(${project});`,
      ...(await embeddedPageFiles()),
    },
    entrypoints: [
      "cli/main.ts",
      "server/task-worker.ts",
      "server/store-worker.ts",
      "server/level-worker.ts",
      "workers/node-worker.ts",
    ].map((path: string) => join(src, path)),
    naming: "[name].[ext]",
  };
}

export async function compile(bundle: Bun.BuildConfig, output: Bun.CompileBuildOptions): Promise<void> {
  await Bun.build({
    ...bundle,
    compile: {
      ...output,
      // Left on, a stray .env would change the settings and a bunfig.toml could run code.
      autoloadDotenv: false,
      autoloadBunfig: false,
      // A game's npm packages and path aliases need these.
      autoloadPackageJson: true,
      autoloadTsconfig: true,
    },
  });
}
