import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Command } from "commander";
import { messageOf } from "../base/errors";
import { StartupError } from "../base/startup-error";
import { projectFiles } from "./new-project";

export function initCommand(): Command {
  return new Command("init")
    .description("write a new game: a proto, its generated code, a game file, a test and editor types")
    .argument("<folder>", "where to write it, such as my-game")
    .action(init);
}

async function init(folder: string): Promise<void> {
  const files = Object.entries(await projectFiles()).map(([path, text]: [string, string]) => ({
    path: join(folder, path),
    text,
  }));
  const taken = files.find(({ path }) => existsSync(path));
  if (taken) throw new StartupError(`${taken.path} already exists, so nothing was written. Choose another folder.`);
  try {
    for (const { path, text } of files) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    }
  } catch (error) {
    throw new StartupError(`cannot write to ${folder} (${messageOf(error)}). Choose another folder.`);
  }
  console.log(`Wrote a game to ${folder}. In that folder:

  ninegrid serve game.ts     runs it
  npm install && npm test    tests it, and completes your editor's types`);
}
