// Builds the library from this checkout, for a new project and for the npm package.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { embeddedPageFiles } from "../http/page-files";

/** Contents by relative path. */
export type Files = Record<string, string>;

const ROOT: string = join(import.meta.dir, "..", "..");
const RELATIVE_IMPORT: RegExp = /(?<=from "|import\(")\.[^"]*/g;

/** `ninegrid/client` as JavaScript. The protobuf runtime stays outside, so that a game's generated code shares it. */
export async function clientFiles(): Promise<Files> {
  const build = async (entry: string, target: "node" | "browser"): Promise<string> => {
    const { outputs } = await Bun.build({
      entrypoints: [join(ROOT, "src", "client", entry)],
      target,
      external: ["@bufbuild/protobuf", "ws"],
    });
    return (await outputs[0]?.text()) ?? "";
  };
  return { "index.js": await build("index.ts", "node"), "browser.js": await build("browser.ts", "browser") };
}

/** Both entry points, and their workers. */
export async function libraryCode(): Promise<Files> {
  const { outputs } = await Bun.build({
    entrypoints: [
      join(ROOT, "src", "index.ts"),
      ...["task-worker.ts", "store-worker.ts", "level-worker.ts"].map((name: string) =>
        join(ROOT, "src", "server", name),
      ),
    ],
    naming: "[name].[ext]",
    target: "bun",
    files: await embeddedPageFiles(),
    external: ["@bufbuild/protobuf"],
    splitting: true,
    minify: { whitespace: true },
  });
  const files: Files = {};
  for (const output of outputs) files[posix.normalize(output.path)] = await output.text();
  for (const [name, code] of Object.entries(await clientFiles())) files[`client/${name}`] = code;
  return files;
}

/** The declarations that the entry points can reach, and no others. */
export async function libraryTypes(): Promise<Files> {
  const folder = mkdtempSync(join(tmpdir(), "ninegrid-types-"));
  try {
    const tsc = join(ROOT, "node_modules", "typescript", "bin", "tsc");
    await Bun.$`${process.execPath} ${tsc} -p ${ROOT} --noEmit false --noCheck --declaration --emitDeclarationOnly --outDir ${folder}`;
    const files: Files = {};
    const modules = new Set(["index", "client/index"]);
    for (const module of modules) {
      const text = readFileSync(join(folder, "src", `${module}.d.ts`), "utf8");
      for (const [path] of text.matchAll(RELATIVE_IMPORT)) modules.add(posix.join(module, "..", path));
      // Node's resolution needs the extension.
      files[`${module}.d.ts`] = text.replace(RELATIVE_IMPORT, "$&.js");
    }
    return files;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
