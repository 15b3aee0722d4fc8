// Installs Colyseus from npm outside this package, and runs the room on Node 22 or later, as Colyseus asks.

import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { $ } from "bun";
import { ATTACK_ID, FIGHT, HIT_ID } from "../games/fight-rules";
import { type Target, withProgram } from "../harness";
import type { LoadPlan } from "../load/plan";
import { mapOf } from "../walker";

export interface Colyseus extends Disposable {
  readonly folder: string;
  withRoom<Result>(plan: LoadPlan, work: (server: Target) => Promise<Result>): Promise<Result>;
}

export async function installColyseus(node: string): Promise<Colyseus> {
  const version = await $`${node} --version`.text();
  if (Number.parseInt(version.slice(1), 10) < 22)
    throw new Error(
      `Colyseus needs Node 22, and ${node} is ${version.trim()}: name another with --node, or leave Colyseus out with --only`,
    );
  const folder = mkdtempSync(join(tmpdir(), "ninegrid-colyseus-"));
  for (const name of ["package.json", "room.js"]) cpSync(join(import.meta.dir, name), join(folder, name));
  await $`npm install --ignore-scripts`.cwd(folder).quiet();
  return {
    folder,
    withRoom<Result>(plan: LoadPlan, work: (server: Target) => Promise<Result>): Promise<Result> {
      const fight = plan.fights ? { ...FIGHT, attackId: ATTACK_ID, hitId: HIT_ID } : undefined;
      return withProgram([node, join(folder, "room.js"), JSON.stringify({ map: mapOf(plan), fight })], work);
    },
    [Symbol.dispose]: (): void => rmSync(folder, { recursive: true }),
  };
}
