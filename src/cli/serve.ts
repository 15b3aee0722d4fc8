import { existsSync } from "node:fs";
import { Command } from "commander";
import type { Server } from "../api/server";
import { systemClock } from "../base/clock";
import type { Log } from "../base/log";
import { loadSettings } from "../config/load";
import type { Settings } from "../config/settings";
import { guestsGame } from "../game/built-in-games";
import { strayErrorReporter } from "../game/faults";
import { createLog } from "../server/log-output";
import { startServer } from "../server/server";
import { loadGame } from "./load-game";
import { PatientStdout } from "./patient-stdout";
import { withSettingFlags } from "./setting-flags";

const LOG_DRAIN_MS: number = 250;

export function serveCommand(): Command {
  const command = new Command("serve")
    .description("run the server (the default command)")
    .argument("[game]", "a game module, such as game.ts (default: chat, moves and actions alone)");
  return withSettingFlags(command).action(serve);
}

async function serve(gameFile: string | undefined, flags: Record<string, string | undefined>): Promise<void> {
  const { settings, remarks } = loadSettings({ flags, env: process.env, directory: process.cwd() });
  const stdout = new PatientStdout((lines: number) =>
    log("warn", "dropped log lines: the log's reader fell behind", { lines }),
  );
  const log = createLog(stdout, settings.logLevel);
  for (const { level, text } of remarks) log(level, text);
  try {
    await serveUntilSignal(gameFile, flags.config, settings, log);
  } finally {
    await stdout.drained(LOG_DRAIN_MS);
  }
}

async function serveUntilSignal(
  gameFile: string | undefined,
  configFile: string | undefined,
  settings: Settings,
  log: Log,
): Promise<void> {
  const start = async (): Promise<Server> => {
    const module = gameFile === undefined ? { definition: guestsGame } : await loadGame(gameFile);
    const configFiles = [
      configFile ?? process.env.NINEGRID_CONFIG,
      ...["ninegrid.json", "conf/zinx.json"].filter(existsSync),
    ];
    return startServer(module, settings, {
      log,
      privateFiles: [gameFile, ...configFiles],
      hurried: signalled.then(untilSignal),
    });
  };
  surviveStrayErrors(log);
  const signalled = untilSignal();
  // A signal must also end a set-up that never finishes.
  const server = await Promise.race([start(), signalled.then(() => undefined)]);
  if (server && (server.port ?? server.wsPort ?? server.kcpPort ?? server.compactPort) === undefined)
    log("warn", "not listening: every port is off");
  log("info", "shutting down", { signal: await signalled });
  await server?.stop();
}

/** A game's own timers and unawaited promises are outside every guard, and by default would end the process. */
function surviveStrayErrors(log: Log): void {
  const report = strayErrorReporter(log, systemClock());
  process.on("uncaughtException", report);
  process.on("unhandledRejection", report);
}

function untilSignal(): Promise<string> {
  const { promise, resolve } = Promise.withResolvers<string>();
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => resolve(signal));
  // Signal handlers do not keep the process alive, and with every port off nothing else would.
  const keepAlive = setInterval(() => {}, 2 ** 30);
  return promise.finally(() => clearInterval(keepAlive));
}
