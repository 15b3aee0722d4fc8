// Makes the files of a new game from this checkout. The executable has no checkout, so its build
// calls `projectFiles` and replaces this module with the result.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import settingsJsonSchema from "../../ninegrid.schema.json";
import { dependencies, devDependencies, version } from "../../package.json";
import { embeddedPageFiles } from "../http/page-files";

/** Contents by relative path. */
export type Files = Record<string, string>;

const ROOT: string = join(import.meta.dir, "..", "..");
const STARTER: string = join(ROOT, "examples", "starter");
const VENDOR: string = "vendor/ninegrid";
const RELATIVE_IMPORT: RegExp = /(?<=from "|import\(")\.[^"]*/g;

export async function projectFiles(): Promise<Files> {
  const files = { ...starterFiles(), ...toolingFiles(), ...(await libraryCode()) };
  for (const [name, text] of Object.entries(await libraryTypes())) files[`${VENDOR}/types/${name}`] = text;
  return files;
}

function starterFiles(): Files {
  const paths = [...new Bun.Glob("**").scanSync(STARTER)];
  return Object.fromEntries(paths.map((path: string) => [path, readFileSync(join(STARTER, path), "utf8")]));
}

/** Not in the starter's folder, where they would hide this checkout's own. */
function toolingFiles(): Files {
  const json = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`;
  const tools = ["@bufbuild/buf", "@bufbuild/protoc-gen-es", "bun", "bun-types", "typescript"] as const;
  const versions = { ...dependencies, ...devDependencies };
  return {
    "ninegrid.json": json({ $schema: `./${VENDOR}/ninegrid.schema.json` }),
    [`${VENDOR}/ninegrid.schema.json`]: json(settingsJsonSchema),
    ".gitignore": "node_modules/\ndata/\n",
    "package.json": json({
      private: true,
      type: "module",
      scripts: { test: "bun test", generate: "bun --bun buf generate", check: "bun --bun tsc" },
      dependencies: { "@bufbuild/protobuf": dependencies["@bufbuild/protobuf"], ws: dependencies.ws },
      devDependencies: Object.fromEntries(tools.map((tool: (typeof tools)[number]) => [tool, versions[tool]])),
      allowScripts: { "@bufbuild/buf": true, bun: true },
    }),
    "tsconfig.json": json({
      compilerOptions: {
        target: "esnext",
        module: "preserve",
        types: ["bun-types"],
        strict: true,
        skipLibCheck: true,
        noEmit: true,
        paths: { ninegrid: [`./${VENDOR}`], "ninegrid/client": [`./${VENDOR}/client`] },
      },
      exclude: ["node_modules", "vendor"],
    }),
    [`${VENDOR}/package.json`]: json({
      name: "ninegrid",
      version,
      type: "module",
      main: "index.js",
      types: "types/index.d.ts",
    }),
    [`${VENDOR}/client/package.json`]: json({
      type: "module",
      main: "index.js",
      browser: "browser.js",
      types: "../types/client/index.d.ts",
    }),
  };
}

/** `ninegrid/client` as JavaScript. The protobuf runtime stays outside, so that a game's generated code shares it. */
export async function clientFiles(): Promise<Files> {
  const build = async (entry: string, target: "node" | "browser"): Promise<string> => {
    const { outputs } = await Bun.build({
      entrypoints: [join(ROOT, "src", "client", entry)],
      target,
      packages: "external",
    });
    return (await outputs[0]?.text()) ?? "";
  };
  return { "index.js": await build("index.ts", "node"), "browser.js": await build("browser.ts", "browser") };
}

async function libraryCode(): Promise<Files> {
  const { outputs } = await Bun.build({
    entrypoints: [
      join(ROOT, "src", "index.ts"),
      ...["task-worker.ts", "store-worker.ts"].map((name: string) => join(ROOT, "src", "server", name)),
    ],
    naming: "[name].[ext]",
    target: "bun",
    files: await embeddedPageFiles(),
    external: ["@bufbuild/protobuf"],
    splitting: true,
    minify: { whitespace: true },
  });
  const files: Files = {};
  for (const output of outputs) files[posix.join(VENDOR, output.path)] = await output.text();
  for (const [name, code] of Object.entries(await clientFiles())) files[`${VENDOR}/client/${name}`] = code;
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
