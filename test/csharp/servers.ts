import { afterAll, afterEach, expect } from "bun:test";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { builtExecutable } from "../support/executable";
import { until } from "../support/socket-client";
import { Relay } from "./relay";

/** Servers of the real executable, which last for all of the calling file's tests. None may log an error. */
export function sharedServers() {
  const executable = builtExecutable();
  const cleanUps: (() => unknown)[] = [];
  const faults: string[] = [];
  afterEach(() => expect(faults.splice(0)).toEqual([]));
  afterAll(() => {
    for (const cleanUp of cleanUps) cleanUp();
  });

  type Options = { game?: string; env?: Record<string, string>; cwd?: string };

  async function serve({
    game = join(import.meta.dir, "game/game.ts"),
    env,
    cwd = executable.folderWith(),
  }: Options = {}) {
    const ports = ["--port", "off", "--admin-port", "off", "--ws-port", "0", "--compact-port", "0"];
    const child = Bun.spawn([executable.path, "serve", game, "--host", "127.0.0.1", ...ports], {
      cwd,
      env: { NINEGRID_LOGIN: "device,password", NINEGRID_ALLOW_GUESTS: "true", ...env },
    });
    cleanUps.push(() => child.kill("SIGKILL"));
    let output = "";
    createInterface(Readable.from(child.stdout)).on("line", (line) => {
      output += `${line}\n`;
      if (JSON.parse(line).level === "ERROR") faults.push(line);
    });
    const portOf = (scheme: string) => Number(output.match(`listening on (?:${scheme})://[\\d.]+:(\\d+)\\D`)?.[1]);
    await until(() => (portOf("wss?") && portOf("tcp|tls")) || child.exitCode !== null);
    if (child.exitCode !== null) throw new Error(`the server did not start:\n${output}`);
    return { child, ws: portOf("wss?"), compact: portOf("tcp|tls") };
  }

  /** Its ports are the relay's, so they are known before it starts, and outlast a restart. */
  async function serveBehindRelay(options: Options = {}, publicUrlAt?: (ports) => string) {
    const relay = new Relay();
    cleanUps.push(() => relay.close());
    const ports = await relay.listen();
    const env: Options["env"] = { ...options.env, NINEGRID_UDP_PUBLIC_PORT: String(ports.udp) };
    if (publicUrlAt) env.NINEGRID_PUBLIC_URL = publicUrlAt(ports);
    const same = { cwd: executable.folderWith(), ...options, env };
    let server = await serve(same);
    relay.target = server;
    function stop() {
      server.child.kill("SIGTERM");
      return server.child.exited;
    }
    async function restart() {
      await stop();
      server = await serve(same);
      relay.target = server;
    }
    return { ...ports, relay, stop, restart };
  }

  return { executable, serve, serveBehindRelay };
}
