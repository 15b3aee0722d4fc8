import { Command } from "commander";
import { loadSettings } from "../config/load";
import { systemClock } from "../core/clock";
import { startServer } from "../server/server";
import { createLog } from "./log-output";

const MORE_HELP: string = `
A port is a number, 0 for any free one, or "off".

A flag beats its environment variable (NINEGRID_PORT), which beats its key in the
config file ("port"). The map and the other limits are set in those two places.`;

export function serveCommand(): Command {
  return new Command("serve")
    .description("run the server (the default command)")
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

async function serve(flags: Record<string, string | undefined>): Promise<void> {
  const { settings, warnings } = loadSettings({ flags, env: process.env, directory: process.cwd() });
  // A log reader that goes away must not take the players with it.
  process.stdout.on("error", () => {});
  const log = createLog(process.stdout, settings.logLevel);
  for (const warning of warnings) log("warn", warning);

  const signalled = untilSignal();
  const server = startServer(settings, { clock: systemClock(), random: Math.random, log });
  log("info", "shutting down", { signal: await signalled });
  await server.stop();
}

function untilSignal(): Promise<string> {
  const { promise, resolve } = Promise.withResolvers<string>();
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => resolve(signal));
  // Signal handlers do not keep the process alive, and with every port off nothing else would.
  const keepAlive = setInterval(() => {}, 2 ** 30);
  return promise.finally(() => clearInterval(keepAlive));
}
