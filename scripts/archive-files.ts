// What a release's archive holds beside the executable.

import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packages } from "../package-lock.json";

const ROOT: string = join(import.meta.dir, "..");
/** Not in Bun's npm package. */
const BUN_NOTICE: string = `Bun ${packages["node_modules/bun"].version} (MIT)

Bun links JavaScriptCore (LGPL-2) and other libraries. Their terms, and how to relink them, are at
https://github.com/oven-sh/bun/blob/main/LICENSE.md`;

export function writeArchiveFiles(folder: string): void {
  for (const path of ["README.md", "docs", "examples", "proto", "ninegrid.schema.json", ...linkedFromManual()])
    cpSync(join(ROOT, path), join(folder, path), { recursive: true });
  writeFileSync(
    join(folder, "THIRD-PARTY-NOTICES.txt"),
    `${[BUN_NOTICE, ...notices()].join(`\n\n${"-".repeat(80)}\n\n`)}\n`,
  );
}

function linkedFromManual(): string[] {
  return [...new Bun.Glob("docs/*.md").scanSync({ cwd: ROOT, absolute: true })].flatMap(
    (page: string) => readFileSync(page, "utf8").match(/(?<=\]\(\.\.\/)[^)#]+/g) ?? [],
  );
}

/** One for each package that the executable can embed. The optional ones are Bun's own executables. */
function notices(): string[] {
  return Object.entries(packages)
    .filter(([path, locked]) => !["", "node_modules/bun"].includes(path) && !("dev" in locked || "optional" in locked))
    .map(([path]): string => {
      const read = (name: string): string => readFileSync(join(ROOT, path, name), "utf8").trim();
      const { name, version, license } = JSON.parse(read("package.json"));
      const files = readdirSync(join(ROOT, path)).filter((file: string) => /^(licen[cs]e|notice)/i.test(file));
      return [`${name} ${version} (${license})`, ...files.map(read)].join("\n\n");
    });
}
