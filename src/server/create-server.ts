import type { Kind } from "../api/kinds";
import type { Server, ServerOptions } from "../api/server";
import { resolveSettings } from "../config/resolve";
import { guestsGame } from "../game/built-in-games";
import { isGameDefinition } from "../game/define";
import { createLog } from "./log-output";
import { startServer } from "./server";

/** Runs a server inside your own Bun program. It installs no signal handlers: call `stop` yourself. */
export function createServer<P extends Kind = Kind>(options?: ServerOptions<P>): Promise<Server<P>>;
export async function createServer(options: ServerOptions = {}): Promise<Server> {
  const { game: definition = guestsGame, log, clock, random, ...values } = options;
  if (!isGameDefinition(definition)) throw new TypeError("createServer's game must come from defineGame");
  // Off unless asked for, so that a listener added in a later version never opens in someone's program.
  const closed = {
    origin: "by default",
    values: { port: "off", wsPort: "off", compactPort: "off", adminPort: "off", data: "memory" },
  };
  const settings = resolveSettings([closed, { origin: "in createServer's options", values }]);
  return startServer({ definition }, settings, {
    log: log ?? createLog(process.stdout, settings.logLevel),
    clock,
    random,
  });
}
