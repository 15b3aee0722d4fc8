// Plays the scenarios of clients/csharp/Ninegrid.EndToEnd against the real executable.

import { afterAll, beforeAll, describe, expect, setDefaultTimeout, test } from "bun:test";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { adaptToMono } from "../../scripts/mono";
import { browserTabs } from "../support/browser";
import { selfSigned } from "../support/certificates";
import { brokers, skipsNats } from "../support/nats";
import { BUILD_MS, built, ROOT, skipsDotnet, skipsMono, succeed } from "./dotnet";
import { sharedServers } from "./servers";

const PROJECT = "Ninegrid.EndToEnd";
const SCHEMES = ["ws", "wss", "tcp", "tls"];
const PRECISION = 1 / 32;

setDefaultTimeout(90_000);

describe.skipIf(skipsDotnet)("the C# client", () => {
  const { executable, serve, serveBehindRelay } = sharedServers();
  const { open, inBrowser } = browserTabs();
  const startBroker = brokers();
  const children: Bun.Subprocess[] = [];
  let dotnet: string[];
  let mono: string[];
  let ca: string;
  let tls: Record<string, string>;
  let plain: Awaited<ReturnType<typeof serveBehindRelay>>;
  let secure: typeof plain;

  const serverFor = (scheme: string) => (scheme === "wss" || scheme === "tls" ? secure : plain);

  function urlOf(server, scheme: string) {
    const host = serverFor(scheme) === secure ? "localhost" : "127.0.0.1";
    return `${scheme}://${host}:${scheme.startsWith("ws") ? server.ws : server.compact}`;
  }

  /** Each line that a scenario prints asks for one of the deeds, and it waits for the answer. */
  async function play(
    program: string[],
    scenario: string,
    scheme: string,
    { server = serverFor(scheme), deeds = {} } = {},
  ) {
    const { relay, restart } = server;
    const child = Bun.spawn([...program, scenario, urlOf(server, scheme)], {
      env: { ...process.env, CA: ca },
      stdin: "pipe",
      stderr: "pipe",
    });
    children.push(child);
    const all = { swallow: () => relay.swallow(), cut: () => relay.cut(), restart, ...deeds };
    let hasPassed = false;
    for await (const line of createInterface(Readable.from(child.stdout))) {
      const [deed, ...words] = line.split(" ");
      hasPassed = deed === "passed";
      if (!hasPassed) child.stdin.write(`${await all[deed](...words)}\n`);
    }
    expect([await child.stderr.text(), await child.exited, hasPassed]).toEqual(["", 0, true]);
  }

  beforeAll(async () => {
    const bin = await built(PROJECT);
    dotnet = ["dotnet", join(bin, "release_net10.0", `${PROJECT}.dll`)];
    const adapted = executable.folderWith();
    if (!skipsMono) await adaptToMono(join(bin, "release_netstandard2.1"), adapted);
    mono = ["mono", join(adapted, `${PROJECT}.dll`)];
    const { cert, key } = await selfSigned();
    ca = cert;
    const pems = executable.folderWith({ "cert.pem": cert, "key.pem": key });
    plain = await serveBehindRelay({ env: { NINEGRID_WEB_ROOT: await webRoot() } });
    tls = { NINEGRID_TLS_CERT: join(pems, "cert.pem"), NINEGRID_TLS_KEY: join(pems, "key.pem") };
    secure = await serveBehindRelay({ env: tls });
  }, BUILD_MS);
  afterAll(() => {
    for (const child of children) child.kill("SIGKILL");
  });

  async function webRoot() {
    const { outputs } = await Bun.build({ entrypoints: [join(ROOT, "src/client/browser.ts")], target: "browser" });
    return executable.folderWith({ "index.html": "<!doctype html>", "client.js": await outputs[0].text() });
  }

  // These only wait, so they run beside all the others.
  const longFrames: Promise<void>[] = [];
  beforeAll(async () => {
    const server = await serve({ env: { NINEGRID_LINK_TIMEOUT_MS: "10000" } });
    for (const program of skipsMono ? [dotnet] : [dotnet, mono])
      for (const scheme of ["ws", "tcp"]) longFrames.push(play(program, "long-frame", scheme, { server }));
    void Promise.allSettled(longFrames);
  });

  test.each(SCHEMES)("moves, sends, asks and gets state on %s", (scheme) => play(dotnet, "main", scheme));
  test.each(SCHEMES)("resumes a cut link on %s, with nothing lost or repeated", (scheme) =>
    play(dotnet, "cut", scheme),
  );
  test.each(SCHEMES)("plays on %s while the thread pool is full", (scheme) => play(dotnet, "full-pool", scheme));
  test.each(["wss", "tls"])("refuses an unknown certificate on %s", (scheme) => play(dotnet, "untrusted", scheme));
  test.each(["wss", "tcp"])("logs in again after a restart on %s", (scheme) => play(dotnet, "restart", scheme));

  test.each([
    ["gets maps by key", "state", "ws"],
    ["tells chat channels apart", "chat", "ws"],
    ["gives the reasons for refusals", "refusals", "tcp"],
    ["logs in by device, password and token", "logins", "tls"],
    ["loads a zone before it appears there", "zones", "tcp"],
    ["slides along walls and doors, uncorrected", "walls", "tcp"],
    ["interpolates, and the server knows what it drew", "interpolation", "tcp"],
    ["is pushed, and dashes", "glides", "tcp"],
    ["draws a projectile's flight", "projectiles", "ws"],
  ])("%s", (_, scenario, scheme) => play(dotnet, scenario, scheme));

  test.each(["tcp", "tls"])("plays on %s while a fifth of its datagrams are lost", async (scheme) => {
    const { relay } = serverFor(scheme);
    const lose = () => Object.assign(relay, { loss: 0.2 });
    await play(dotnet, "loss", scheme, { deeds: { lose } }).finally(() => Object.assign(relay, { loss: 0 }));
    expect(relay.lost).toBeGreaterThan(10);
  });

  test.skipIf(process.platform !== "linux")("plays with --workers", async () => {
    const server = await serve({ env: { NINEGRID_WORKERS: "2" } });
    for (const scheme of ["ws", "tcp"]) await play(dotnet, "main", scheme, { server });
  });

  /** One player joins the first node by `scheme`, and another the second by `other`. */
  async function playTransfers(program: string[], scheme: string, other: string) {
    const { url } = await startBroker();
    const world = { MIN_X: 0, MAX_X: 80, MIN_Z: 0, MAX_Z: 20, CELL_X: 20, CELL_Z: 20 };
    const env = {
      ...(serverFor(scheme) === secure && tls),
      ...Object.fromEntries(Object.entries(world).map(([key, value]) => [`NINEGRID_WORLD_${key}`, `${value}`])),
      NINEGRID_NATS: url,
      // Logins on a cluster need a store that the nodes share.
      NINEGRID_LOGIN: undefined,
    };
    const game = join(import.meta.dir, "game/roaming.ts");
    const publicUrlAt = (ports) => `${urlOf(ports, scheme)},${urlOf(ports, other)}`;
    const nodes = await Promise.all(
      ["0", "1"].map((NODE_NAME) => serveBehindRelay({ game, env: { ...env, NODE_NAME } }, publicUrlAt)),
    );
    const deeds = { other: () => urlOf(nodes[1], other), stop: (name) => nodes[name].stop() };
    await play(program, "transfers", scheme, { server: nodes[0], deeds });
    expect(await Promise.all(nodes.map((node) => node.stop()))).toEqual([0, 0]);
  }

  test.skipIf(skipsNats)("notices nothing when it crosses to another node, or its node stops", () =>
    playTransfers(dotnet, "tcp", "ws"),
  );
  test.skipIf(skipsNats || skipsMono)("is transferred over TLS under Mono", () => playTransfers(mono, "tls", "wss"));

  inBrowser("and a browser see each other within the precision", async () => {
    const page = await open(`http://127.0.0.1:${plain.ws}/`);
    const deeds = {
      open: (room: string) =>
        page.evaluate(`import("/client.js").then(async ({ connect }) => {
          window.client = await connect("ws://" + location.host, { params: { room: "${room}" } });
          client.move({ x: 97.77, z: 104.44, facing: 90 });
          return client.id;
        })`),
      see: (id: string, x: string, z: string) =>
        page.waitForFunction(([id, x, z, most]) => {
          const at = window.client.entities.get(id)?.position;
          return at && Math.hypot(at.x - x, at.z - z) <= most;
        }, [id, x, z, PRECISION].map(Number)),
    };
    await play(dotnet, "browser", "tcp", { deeds });
  });

  describe.skipIf(skipsMono)("under Mono", () => {
    test.each(SCHEMES)("plays on %s", (scheme) => play(mono, "main", scheme));
    test.each(SCHEMES)("plays on %s while the thread pool is full", (scheme) => play(mono, "full-pool", scheme));
    test.each(["wss", "tcp"])("resumes on %s", (scheme) => play(mono, "cut", scheme));
    test.each(["state", "logins", "walls"])("passes the scenario %s", (scenario) => play(mono, scenario, "tls"));
    test.each(["wss", "tls"])("refuses an unknown certificate on %s", (scheme) => play(mono, "untrusted", scheme));
  });

  test("keeps its link and its messages through a frame longer than the server's link time-out", async () => {
    await Promise.all(longFrames);
  });

  test(
    "plays when it is trimmed and compiled ahead of time",
    async () => {
      const folder = executable.folderWith();
      const flags = ["-f", "net10.0", "-p:Native=true", "-nodeReuse:false", "-o", folder];
      await succeed(["dotnet", "publish", PROJECT, ...flags]);
      for (const scheme of ["wss", "tcp"]) await play([join(folder, PROJECT)], "main", scheme);
      for (const scenario of ["state", "logins", "walls"]) await play([join(folder, PROJECT)], scenario, "tls");
    },
    BUILD_MS,
  );
});
