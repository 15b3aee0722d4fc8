import { afterEach, describe, expect, test } from "bun:test";
import { join } from "node:path";
import { createServer, type Server } from "ninegrid";
import { selfSigned } from "../support/certificates";
import { ClassicView, hex, move, talk } from "../support/classic";
import { type Dialled, dialKcp, dialTcp, dialWebSocket } from "../support/dial";
import { temporaryFolders } from "../support/folder";
import { failure } from "../support/game";
import { recordLog } from "../support/logs";
import { until } from "../support/socket-client";

const folderWith = temporaryFolders();
const pair = await selfSigned();
const DIALS = { port: dialTcp, wsPort: dialWebSocket, kcpPort: dialKcp };
const PORTS = Object.keys(DIALS) as (keyof typeof DIALS)[];
let server: Server | undefined;
const links: Dialled[] = [];
afterEach(async () => {
  await server?.stop();
  for (const link of links.splice(0)) link.vanish();
});

async function serve(options = {}) {
  const { log, warnings } = recordLog();
  server = await createServer({
    host: "127.0.0.1",
    port: 0,
    wsPort: 0,
    kcpPort: 0,
    maxConnections: 100,
    random: () => 0.5,
    log,
    ...options,
  });
  return warnings;
}

async function enter(port: keyof typeof DIALS, options = {}) {
  const view = new ClassicView();
  const link = await DIALS[port]({ port: server?.[port] ?? 0, onData: (bytes) => view.read(bytes), ...options });
  links.push(link);
  await until(() => view.events.length > 0);
  return Object.assign(view, link);
}

function tlsFiles({ cert, key }: { cert: string; key: string }) {
  const folder = folderWith({ "site.crt": cert, "site.key": key });
  return { tlsCert: join(folder, "site.crt"), tlsKey: join(folder, "site.key") };
}

test.each([
  ["plain", {}, undefined],
  ["with TLS", tlsFiles(pair), pair.cert],
])("players on every transport share one world, %s, with frames cut and joined anywhere", async (_, options, ca) => {
  await serve(options);
  const clients = [];
  for (const port of PORTS) clients.push(await enter(port, { ca }));
  for (const client of clients) {
    const stream = Buffer.concat([talk("one"), talk("two"), move(180 + client.id, 150)]);
    for (const part of [stream.subarray(0, 3), stream.subarray(3, 30), stream.subarray(30)]) client.send(part);
  }
  await until(() => clients.every(({ view }) => [1, 2, 3].every((id) => view.get(id)?.x === 180 + id)));
  await server?.stop();
  await until(() => clients.every((client) => client.linesFrom(0).length > 0));
  for (const client of clients) {
    expect([1, 2, 3, 0].map((id) => client.linesFrom(id).join())).toEqual([
      ...Array(3).fill("one,two"),
      "The server is shutting down.",
    ]);
  }
});

test.each(["maxConnections", "maxConnectionsPerAddress"])("%s holds across transports together", async (limit) => {
  await serve({ [limit]: 3 });
  for (const port of PORTS) expect((await enter(port)).id).toBeGreaterThan(0);
  for (const port of PORTS) expect((await enter(port)).take()).toMatchObject([{ type: "chat", pid: 0 }]);
});

test.each(PORTS)("an oversized frame on %s drops its sender, who is told why", async (port) => {
  await serve();
  const [witness, client] = [await enter("port"), await enter(port)];
  client.send(hex("ffffffff 03000000"));
  await until(() => witness.events.some(({ type }) => type === "left") && client.linesFrom(0).length > 0);
  expect(client.linesFrom(0)).toEqual([expect.stringContaining("too large")]);
});

test("a flood of empty WebSocket messages is over the byte rate", async () => {
  await serve({ maxBytesPerSecond: 1024 });
  const client = await enter("wsPort");
  for (let count = 0; count < 1000; count++) client.send(new Uint8Array());
  await until(() => client.linesFrom(0).length > 0);
  expect(client.linesFrom(0)).toEqual([expect.stringContaining("too fast")]);
});

test("a proxied client counts, and is known to the game, by its own address", async () => {
  await serve({ proxyProtocol: true, trustedProxies: ["127.0.0.1"], maxConnectionsPerAddress: 1 });
  for (const last of [7, 8, 8]) await enter("port", { prefix: `PROXY TCP4 192.0.2.${last} 192.0.2.1 1 2\r\n` });
  expect(server?.game.localPlayers().map(({ address }) => address)).toEqual(["192.0.2.7", "192.0.2.8"]);
});

test("when one port is in use, the others are given back", async () => {
  await serve();
  const taken = server;
  const free = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const { port } = free;
  free.stop();
  expect((await failure(serve({ port, kcpPort: taken?.kcpPort }))).message).toContain("--kcp-port");
  Bun.listen({ hostname: "127.0.0.1", port, socket: { data() {} } }).stop();
});

describe("TLS files", async () => {
  const other = await selfSigned();
  const encrypted = await selfSigned({ passphrase: "sesame" });

  test.each([
    [{ ...tlsFiles(pair), tlsCert: "absent.crt" }, /cannot read the TLS certificate absent\.crt/],
    [tlsFiles({ cert: pair.key, key: pair.cert }), /site\.crt is not a certificate/],
    [tlsFiles({ ...pair, key: "junk" }), /site\.key is not a usable private key/],
    [tlsFiles({ ...pair, key: other.key }), /site\.key does not match the certificate .*site\.crt/],
    [tlsFiles({ ...pair, cert: `${pair.cert}\n${other.cert.slice(0, 200)}` }), /site\.crt has a damaged certificate/],
    [tlsFiles(encrypted), /site\.key .* check tlsPassphrase/],
    [{ tlsCert: "site.crt" }, /Set tlsKey too/],
  ])("that cannot work fail at start-up, by name (%#)", async (options, message) => {
    expect(await failure(serve(options))).toMatchObject({
      name: "StartupError",
      message: expect.stringMatching(message),
    });
  });

  test("an encrypted key works with its passphrase", async () => {
    await serve({ ...tlsFiles(encrypted), tlsPassphrase: "sesame" });
    expect((await enter("port", { ca: encrypted.cert })).id).toBe(1);
  });

  test("an expired certificate gets a warning", async () => {
    const warnings = await serve(
      tlsFiles(await selfSigned({ notBeforeDate: new Date(2001, 1), notAfterDate: new Date(2002, 1) })),
    );
    expect(warnings()).toMatchObject([{ message: "the TLS certificate has expired" }]);
  });
});
