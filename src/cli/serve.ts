import { Command } from "commander";
import { defineGame } from "../api/game";
import type { Server } from "../api/server";
import { systemClock } from "../base/clock";
import type { Log } from "../base/log";
import { loadSettings } from "../config/load";
import { ThrottledLog } from "../core/throttled-log";
import { Faults } from "../game/faults";
import { createLog } from "../server/log-output";
import { startServer } from "../server/server";
import { loadGame } from "./load-game";

const MORE_HELP: string = `
A port is a number, 0 for any free one, or "off".

A flag beats its environment variable (NINEGRID_PORT), which beats its key in the
config file ("port"). The map and the other limits are set in those two places.`;

export function serveCommand(): Command {
  return new Command("serve")
    .description("run the server (the default command)")
    .argument("[game]", "a game module, such as game.ts (default: chat, moves and actions alone)")
    .option("--config <file>", "the config file (default: ninegrid.json, if there is one)")
    .option("--host <address>", "the address to listen on (default: 0.0.0.0)")
    .option("--port <port>", "the classic protocol over TCP (default: 8999)")
    .option("--ws-port <port>", 'WebSocket; only "off" in this version')
    .option("--kcp-port <port>", 'KCP; only "off" in this version')
    .option("--compact-port <port>", 'the compact protocol; only "off" in this version')
    .option("--admin-port <port>", 'health checks and metrics; only "off" in this version')
    .option("--max-connections <count>", "the most players at once (default: 12000)")
    .option("--log-level <level>", "debug, info, warn or error (default: info)")
    .addHelpText("after", MORE_HELP)
    .action(serve);
}

async function serve(gameFile: string | undefined, flags: Record<string, string | undefined>): Promise<void> {
  const { settings, warnings } = loadSettings({ flags, env: process.env, directory: process.cwd() });
  // A log reader that goes away must not take the players with it.
  process.stdout.on("error", () => {});
  const log = createLog(process.stdout, settings.logLevel);
  for (const warning of warnings) log("warn", warning);

  const start = async (): Promise<Server> => {
    const module = gameFile === undefined ? { definition: defineGame(() => {}) } : await loadGame(gameFile);
    return startServer(module, settings, { log });
  };
  surviveStrayErrors(log);
  const signalled = untilSignal();
  // A signal must also end a set-up that never finishes.
  const server = await Promise.race([start(), signalled.then(() => undefined)]);
  if (server && server.port === undefined) log("warn", "not listening: every port is off");
  log("info", "shutting down", { signal: await signalled });
  await server?.stop();
}

/** A game's own timers and unawaited promises are outside every guard, and by default would end the process. */
function surviveStrayErrors(log: Log): void {
  const faults = new Faults(new ThrottledLog(systemClock(), log).log);
  process.on("uncaughtException", (error: unknown) => faults.report(undefined, error));
  process.on("unhandledRejection", (error: unknown) => faults.report(undefined, error));
}

function untilSignal(): Promise<string> {
  const { promise, resolve } = Promise.withResolvers<string>();
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => resolve(signal));
  // Signal handlers do not keep the process alive, and with every port off nothing else would.
  const keepAlive = setInterval(() => {}, 2 ** 30);
  return promise.finally(() => clearInterval(keepAlive));
}
