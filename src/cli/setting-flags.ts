import type { Command } from "commander";
import { checkNoFileIgnored } from "../config/ignored-files";
import { type LoadedSettings, loadSettings, type Sources } from "../config/load";

const MORE_HELP: string = `
A port is a number, 0 for any free one, or "off".

Every setting, the map and the limits among them, has a key in the config file
("maxConnections") and a variable (NINEGRID_MAX_CONNECTIONS). A flag overrides the
variable, which overrides the file. "ninegrid config" lists them all.`;

/** No flag has a default here, so that one which is left out does not hide the file or the environment. */
export function withSettingFlags(command: Command, defaultHost: string = "0.0.0.0"): Command {
  return command
    .option("--config <file>", "a ninegrid.json or a zinx.json (default: ninegrid.json and conf/zinx.json, if there)")
    .option("--host <address>", `the address to listen on (default: ${defaultHost})`)
    .option("--port <port>", "the classic protocol over TCP (default: 8999)")
    .option("--ws-port <port>", "both protocols over WebSocket, and the play page (default: 9000)")
    .option("--kcp-port <port>", "the classic protocol over KCP (default: off)")
    .option("--compact-port <port>", "the compact protocol over TCP and UDP (default: 9002)")
    .option("--admin-port <port>", "health checks, metrics and the live map (default: 9003)")
    .option("--admin-host <address>", "the admin port's address; a non-loopback one needs a token (default: 127.0.0.1)")
    .option("--admin-token <token>", "the admin port's token; NINEGRID_ADMIN_TOKEN keeps it out of process lists")
    .option("--web-root <folder>", 'served on the WebSocket port in place of the play page, or "off"')
    .option("--data <place>", "where accounts are saved: a folder, or a postgres:// URL (default: ./data)")
    .option("--workers <count>", 'threads that share the ports and the world, or "auto" for one per core (default: 1)')
    .option("--nats <url>", "join one world with other servers through NATS, such as nats://host:4222")
    .option(
      "--public-url <url>",
      "where clients reach this one node, so that players can move to it: wss://node1.example.com",
    )
    .option("--level <file>", "the main zone's walls: a Tiled map or a glTF scene")
    .option("--demo", "add a crowd to the game; with no game file, serve the demo game")
    .option("--tls-cert <file>", "a PEM certificate chain, for TLS on TCP and WebSocket")
    .option("--tls-key <file>", "the certificate's PEM private key")
    .option("--max-connections <count>", "the most players at once (default: 12000)")
    .option("--log-level <level>", "debug, info, warn or error (default: info)")
    .addHelpText("after", MORE_HELP);
}

/** These flags, and this process's environment and folder. */
export function sourcesFor(flags: Sources["flags"]): Sources {
  return { flags, env: process.env, directory: process.cwd() };
}

export function settingsFor(flags: Sources["flags"]): LoadedSettings {
  return loadSettings(sourcesFor(flags));
}

/** For `serve`, `config`, `backup` and `restore`. It also throws if they seem to run in the wrong folder. */
export function serverSettingsFor(flags: Sources["flags"], gameFile?: string): LoadedSettings {
  const loaded = settingsFor(flags);
  checkNoFileIgnored(loaded, sourcesFor(flags), gameFile);
  return loaded;
}
