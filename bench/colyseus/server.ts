// Installs Colyseus from npm outside this package, and runs the room on Node 22 or later, as Colyseus asks.

import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { $ } from "bun";
import type { Target } from "../harness";

export interface Colyseus extends Disposable {
  readonly folder: string;
  withRoom<Result>(work: (server: Target) => Promise<Result>): Promise<Result>;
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
    async withRoom<Result>(work: (server: Target) => Promise<Result>): Promise<Result> {
      const server = Bun.spawn(["taskset", "-c", "0", node, "room.js"], {
        cwd: folder,
        stderr: "inherit",
        env: { ...process.env, NODE_ENV: "production" },
      });
      try {
        const { value } = await server.stdout.getReader().read();
        return await work({ port: Number(new TextDecoder().decode(value)), pid: server.pid });
      } finally {
        server.kill("SIGKILL");
        await server.exited;
      }
    },
    [Symbol.dispose]: (): void => rmSync(folder, { recursive: true }),
  };
}
