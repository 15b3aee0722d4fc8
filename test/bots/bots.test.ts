import { expect, test } from "bun:test";
import { join } from "node:path";
import { Measurements, recordMs } from "../../src/bots/measurements";
import { figuresOf, reportLines, reportOf } from "../../src/bots/report";
import { selfSigned } from "../support/certificates";
import { builtExecutable } from "../support/executable";
import { openServers } from "../support/servers";
import { until } from "../support/socket-client";

const { run, serve: serveExecutable, folderWith } = builtExecutable();
const serve = openServers();
const { cert, key } = await selfSigned();
const certificates = folderWith({ "cert.pem": cert, "key.pem": key });
const TLS = { tlsCert: join(certificates, "cert.pem"), tlsKey: join(certificates, "key.pem") };

async function bots(url: string, ...flags: string[]) {
  const { stdout, code } = await run([
    "bots",
    url,
    "--players",
    "12",
    "--seconds",
    "0.7",
    "--mode",
    "gather",
    "--json",
    ...flags,
  ]);
  return { ...JSON.parse(stdout), code };
}

test("KCP bots reach a server by its name", async () => {
  const { server } = await serve({});
  expect(await bots(`kcp://localhost:${server.kcpPort}`)).toMatchObject({ connected: 12, wrongViews: 0, code: 0 });
}, 20_000);

test.each([
  ["tcp", "port", "classic", {}, []],
  ["tcp", "port", "classic", { frameLayout: "big-endian", heartbeatIntervalMs: 100 }, ["--frame-layout", "big-endian"]],
  ["tcp", "compactPort", "compact", {}, []],
  ["kcp", "kcpPort", "classic", {}, []],
  ["ws", "wsPort", "classic", {}, ["--protocol", "classic"]],
  ["wss", "wsPort", "compact", TLS, ["--ca", TLS.tlsCert]],
])(
  "over %s to %s, bots speak %s and find every view right",
  async (scheme, port, protocol, settings, flags) => {
    const { server, warnings } = await serve(settings);
    const report = await bots(`${scheme}://127.0.0.1:${server[port]}`, ...flags);
    expect(report).toMatchObject({
      protocol,
      connected: 12,
      disconnects: 0,
      refused: 0,
      wrongViews: 0,
      checkedViews: 12,
      code: 0,
    });
    expect([
      report.delayMs.samples > 50,
      report.bytesPerSecond.received > report.bytesPerSecond.sent,
      warnings(),
    ]).toEqual([true, true, []]);
  },
  20_000,
);

test.each(["port", "compactPort"])(
  "at %s, bots chat and churn, under a top speed",
  async (port) => {
    let lines = 0;
    const { server } = await serve({ topSpeed: 10 }, (game) => game.onChat(() => void lines++));
    const url = `tcp://127.0.0.1:${server[port]}`;
    const flags = ["--players", "100", "--seconds", "1", "--protocol", port === "port" ? "classic" : "compact"];
    const [chat, churn] = [await bots(url, ...flags, "--mode", "chat"), await bots(url, ...flags, "--mode", "churn")];
    expect([chat.code, churn.code, chat.chatLines > 0, churn.rejoins > 0, lines]).toEqual([
      0,
      0,
      true,
      true,
      chat.chatLines,
    ]);
  },
  30_000,
);

test.each(["port", "compactPort"])(
  "at %s, refusals, disconnects and wrong views are counted, with their causes",
  async (port) => {
    const { server } = await serve({ maxConnections: 10 }, (game) =>
      game.onJoin((player) => {
        if (player.id === 1) player.visibility = "none";
        if (player.id === 2) player.after(400, () => player.kick("Out you go."));
      }),
    );
    const report = await bots(`tcp://127.0.0.1:${server[port]}`, "--protocol", port === "port" ? "classic" : "compact");
    expect(report).toMatchObject({
      connected: 9,
      refused: 2,
      disconnects: 1,
      wrongViews: 8,
      viewFaults: { missing: 8, ghosts: 0, misplaced: 0 },
      code: 1,
    });
    expect(Object.keys(report.causes).join()).toMatch(/server is full.*Out you go/);
  },
  30_000,
);

test.each([
  ["tcp", "compactPort", {}, [], true],
  ["tcp", "compactPort", {}, ["--no-udp"], false],
  ["tls", "compactPort", TLS, ["--ca", TLS.tlsCert], true],
  ["ws", "wsPort", {}, [], false],
  ["ws", "wsPort", {}, ["--interpolate"], false],
  ["tcp", "port", {}, ["--protocol", "classic"], undefined],
])(
  "over %s to %s, watchers and light bots alike send the game's message, and are seen where they stand",
  async (scheme, port, settings, flags, udp) => {
    const last = new Map();
    const { server, warnings } = await serve(settings, (game) =>
      game.on(1001, (player, body) => last.set(player.id, { hex: body.toHex(), udp: player.link?.udp })),
    );
    const url = `${scheme}://localhost:${server[port]}`;
    const report = await bots(url, "--players", "80", "--seconds", "2.5", "--send", "1001:0d00002041", ...flags);
    expect(report).toMatchObject({ connected: 80, checkedViews: 27, wrongViews: 0, code: 0 });
    expect([[...last.values()], warnings()]).toEqual([Array(80).fill({ hex: "0d00002041", udp }), []]);
  },
  30_000,
);

test.each([
  ["tls", "compactPort"],
  ["wss", "wsPort"],
])(
  "over %s, bots refuse a certificate that they do not trust",
  async (scheme, port) => {
    const { server } = await serve(TLS);
    const { stderr, code } = await run(["bots", `${scheme}://127.0.0.1:${server[port]}`, "--protocol", "compact"]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/cannot join.*(certificate|TLS)/)]);
  },
  20_000,
);

test.skipIf(process.platform === "win32")(
  "a server that freezes is reported, with the moves that it swallowed",
  async () => {
    const { child, port, log } = await serveExecutable();
    const running = bots(`tcp://127.0.0.1:${port}`, "--players", "4", "--seconds", "5", "--protocol", "classic");
    await until(() => log().filter(({ message }) => message === "player joined").length === 4);
    // The freeze is the input here, and so must take real time.
    await Bun.sleep(300);
    child.kill("SIGSTOP");
    await Bun.sleep(3300);
    child.kill("SIGCONT");
    const { code, longestSilenceMs, delayMs } = await running;
    expect([code, longestSilenceMs > 3000, delayMs.p99 > 2500]).toEqual([1, true, true]);
  },
  30_000,
);

test("bots say when they were the bottleneck", () => {
  const [late, short] = [new Measurements(), new Measurements()];
  late.steps = 1000;
  expect(figuresOf(late, 1).bots.isBottleneck).toBe(false);
  recordMs(late.ownLags, 80);
  expect([figuresOf(late, 1).bots.isBottleneck, figuresOf(short, 1000).bots.isBottleneck]).toEqual([true, true]);
});

test("the report has a row for transfers only if there were any", () => {
  const rowsOf = (transfers) => {
    const pool = { bots: [], refusals: new Map(), disconnects: new Map(), transfers };
    const target = { url: new URL("tcp://127.0.0.1:9002") };
    const report = reportOf(target, { players: 1 }, pool, figuresOf(new Measurements(), 1), { views: 0 });
    return [report.transfers, ...reportLines(report).filter((line) => line.startsWith("Transfers"))];
  };
  expect(rowsOf({ done: 0, failed: 0 })).toEqual([undefined]);
  expect(rowsOf({ done: 0, failed: 2 })).toEqual([{ done: 0, failed: 2 }, "Transfers    0 done, 2 failed"]);
});

test("a server that is not there, or a bad argument, is one clear line", async () => {
  const { server } = await serve();
  await server.stop();
  for (const [args, words] of [
    [[`tcp://127.0.0.1:${server.port}`], /^ninegrid: cannot join tcp:.*ECONNREFUSED/],
    [[`ws://127.0.0.1:${server.wsPort}`], /^ninegrid: cannot join ws:/],
    [["localhost:9002"], /is not an address such as/],
    [["tcp://127.0.0.1:1", "--players", "0"], /whole number above 0/],
    [["tcp://127.0.0.1:1", "--map", "1,2"], /six numbers/],
    [["tcp://127.0.0.1:1", "--send", "1001:abc"], /its bytes in hex/],
    [["tcp://127.0.0.1:1", "--send", "3:00"], /reserved message id 3/],
  ]) {
    const { stdout, stderr, code } = await run(["bots", ...args]);
    expect([stdout, stderr.split("\n").length, code]).toEqual(["", 2, 1]);
    expect(stderr).toMatch(words);
  }
}, 20_000);

test("the bare executable has a demo, both pages and a health check, and a second signal ends its drain", async () => {
  const { child, log } = await serveExecutable(["--demo", "--ws-port", "0", "--admin-port", "0"], {
    env: { NINEGRID_DRAIN_MS: "600000" },
  });
  await until(() => log().some(({ message }) => message.startsWith("play at")));
  const [, wsPort, adminPort] = log().flatMap(({ port }) => port ?? []);
  const get = async (port: number, path: string) => (await fetch(`http://127.0.0.1:${port}/${path}`)).text();
  for (const port of [wsPort, adminPort]) {
    const script = /src="\.\/(.*?\.js)"/.exec(await get(port, ""))?.[1];
    expect((await get(port, script)).length).toBeGreaterThan(10_000);
  }
  expect(await get(adminPort, "metrics")).toMatch(/ninegrid_entities [1-9]\d+/);
  const health = async () =>
    (await run(["health", "--admin-port", adminPort], { env: { HTTP_PROXY: "http://127.0.0.1:1" } })).code;
  expect(await health()).toBe(0);
  child.kill("SIGTERM");
  while ((await get(adminPort, "readyz")) === "ready\n");
  child.kill("SIGTERM");
  expect([await child.exited, await health()]).toEqual([0, 1]);
}, 20_000);
