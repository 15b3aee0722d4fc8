import { type AddressInfo, createServer } from "node:net";
import type { Subprocess } from "bun";
import { EXECUTABLE } from "../harness";

export type Scheme = "tcp" | "ws";

export interface MachinePlan {
  /** The game reads it from MACHINE. */
  readonly name: string;
  readonly game: string;
  readonly env: Readonly<Record<string, string>>;
  /** Is given each of its URLs before it starts. */
  readonly prepare?: (url: URL) => Promise<void>;
}

/** One process of the executable, with a `publicUrl` on loopback. Its warnings and errors go to the console. */
export class Machine {
  private constructor(
    readonly name: string,
    readonly urls: Readonly<Record<Scheme, string>>,
    readonly adminPort: number,
    private readonly child: Subprocess,
  ) {}

  /** Resolves once it listens. */
  static async start({ name, game, env, prepare }: MachinePlan): Promise<Machine> {
    const [wsPort, compactPort] = await Promise.all([freePort(), freePort()]);
    const urls = { tcp: `tcp://127.0.0.1:${compactPort}`, ws: `ws://127.0.0.1:${wsPort}` };
    for (const url of Object.values(urls)) await prepare?.(new URL(url));
    const ports = ["--port", "off", "--ws-port", wsPort, "--compact-port", compactPort, "--admin-port", 0].map(String);
    const child = Bun.spawn([EXECUTABLE, "serve", game, "--host", "127.0.0.1", ...ports], {
      stderr: "inherit",
      env: { ...process.env, ...env, MACHINE: name, NINEGRID_PUBLIC_URL: Object.values(urls).join() },
    });
    process.once("exit", () => child.kill("SIGKILL"));
    const listening = Promise.withResolvers<number>();
    void (async (): Promise<void> => {
      for await (const line of linesOf(child.stdout)) {
        const { level, message, protocol, port } = JSON.parse(line);
        if (protocol === "admin") listening.resolve(port);
        // A busy machine holds up ticks all the time.
        if (!["INFO", "DEBUG"].includes(level) && !/held up a tick|skipped ticks/.test(message))
          console.error(`${name}: ${line}`);
      }
      listening.reject(new Error(`${name} exited before it listened`));
    })();
    return new Machine(name, urls, await listening.promise, child);
  }

  /** Sends SIGTERM, and resolves with the exit code. */
  stop(): Promise<number> {
    this.child.kill("SIGTERM");
    return this.child.exited;
  }
}

async function* linesOf(stream: ReadableStream<Uint8Array<ArrayBuffer>>): AsyncIterable<string> {
  let rest = "";
  for await (const text of stream.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    yield* lines;
  }
}

/** A `publicUrl` cannot name port 0. */
function freePort(): Promise<number> {
  return new Promise((resolve: (port: number) => void): void => {
    const server = createServer().listen(0, "127.0.0.1", (): void => {
      const { port } = server.address() as AddressInfo;
      server.close(() => resolve(port));
    });
  });
}
