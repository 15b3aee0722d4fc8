import { beforeAll, expect, test } from "bun:test";
import { createSocket } from "node:dgram";
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { nativeSendMany, sendingOneByOne } from "../../../src/transport/udp";
import { selfSigned } from "../../support/certificates";
import { closingClients } from "../../support/clients";
import { hasIpv6 } from "../../support/dial";
import { temporaryFolders } from "../../support/folder";
import { failure } from "../../support/game";
import { openServers } from "../../support/servers";
import { SocketClient, until } from "../../support/socket-client";

const root = join(import.meta.dir, "../../..");
const folderWith = temporaryFolders();
const { cert, key } = await selfSigned();
const certificates = folderWith({ "cert.pem": cert, "key.pem": key });
const TLS = { tlsCert: join(certificates, "cert.pem"), tlsKey: join(certificates, "key.pem") };
const connect = closingClients();
const serve = openServers();

test.each([
  ["tcp", {}, true],
  ["tcp", { udp: false }, false],
  ["tls", TLS, true],
  ["ws", {}, false],
  ["wss", TLS, false],
])("over %s with %p, two clients see each other move and chat", async (scheme, settings, udp) => {
  const { url, server } = await serve(settings);
  const [a, b] = [await connect(url(scheme, "localhost"), { ca: cert }), await connect(url(scheme), { ca: cert })];
  const heard = new Promise((resolve) => b.on("chat", resolve));
  const stopped = new Promise((resolve) => b.on("disconnect", resolve));
  await until(() => a.link.roundTripMs > 0 && a.link.udp === udp && b.link.udp === udp);
  a.move({ x: 170, y: 1, z: 150, facing: 90 });
  b.move({ x: 171, z: 150 });
  await until(() => Bun.deepEquals(b.entities.get(a.id)?.position, a.position));
  a.say("goodbye");
  a.close();
  expect(await heard).toBe("goodbye");
  await until(() => b.entities.size === 0);
  await server.stop();
  expect(await stopped).toMatchObject({ reason: "shutdown" });
});

test.skipIf(!hasIpv6).each(["[::1]", "127.0.0.1"])("a dual-stack server has UDP for a client at %s", async (host) => {
  const { url } = await serve({ host: "::" });
  const client = await connect(url("tcp", host));
  await until(() => client.link.udp);
  expect(client.status === "connected").toBe(true);
});

test("a classic socket and a compact one share the world", async () => {
  const { url, server } = await serve({ random: () => 0.5 });
  const [classic, client] = [await SocketClient.join(server.port), await connect(url("tcp"))];
  client.move({ x: 190.5, z: 150 });
  await until(() => classic.view.get(client.id)?.x === 190.5);
  expect([...client.entities.keys()]).toEqual([classic.id]);
  classic.socket.destroy();
});

test("the classic port is a clear error, whatever the size of the id that it gives", async () => {
  for (const id of [[1], [0x80, 1], [0x80, 0x80, 1], [0x80, 0x80, 0x80, 1]]) {
    const syncPid = Uint8Array.of(1 + id.length, 0, 0, 0, 1, 0, 0, 0, 8, ...id);
    using classic = Bun.listen({
      hostname: "127.0.0.1",
      port: 0,
      socket: { data: (socket) => void socket.write(syncPid) },
    });
    expect((await failure(connect(`tcp://127.0.0.1:${classic.port}`))).reason).toBe("bad-frame");
  }
});

test("a wrong address is a clear error", async () => {
  const { server, url } = await serve();
  const secure = await serve(TLS);
  expect(await failure(connect(`tcp://127.0.0.1:${server.port}`))).toMatchObject({
    reason: "bad-frame",
    message: expect.stringContaining("does not speak the compact protocol"),
  });
  expect((await failure(connect(secure.url("tls")))).message).toContain("certificate");
  expect((await failure(connect("127.0.0.1:9000"))).message).toContain("must start with ws://");
  await server.stop();
  for (const scheme of ["tcp", "ws"]) expect((await failure(connect(url(scheme)))).reason).toBe("unreachable");
});

test("a UDP port that is taken stops start-up, by its flag", async () => {
  const taken = await Bun.udpSocket({ hostname: "127.0.0.1" });
  expect((await failure(serve({ compactPort: taken.port }))).message).toContain("choose another with --compact-port");
  taken.close();
});

test("datagrams go out through Bun's own socket, and could without it", async () => {
  const socket = createSocket("udp4");
  await new Promise<void>((resolve) => socket.bind(0, "127.0.0.1", resolve));
  const got: number[] = [];
  socket.on("message", ([byte]) => got.push(byte));
  for (const [byte, send] of [nativeSendMany(socket), sendingOneByOne(socket)].entries())
    send([Uint8Array.of(byte), socket.address().port, "127.0.0.1"]);
  await until(() => got.length === 2);
  expect(got).toEqual([0, 1]);
  socket.close();
});

// The package as it is after a build, with the manual's first sample beside it.
const sample = /```ts\n(.*?)```/s.exec(readFileSync(join(root, "docs/client.md"), "utf8"))?.[1] ?? "";
const built = folderWith();
beforeAll(async () => {
  cpSync(join(root, "package.json"), join(built, "package.json"));
  for (const folder of ["src", "node_modules"]) symlinkSync(join(root, folder), join(built, folder), "junction");
  await Bun.$`${process.execPath} ${join(root, "scripts/build-client.ts")} ${join(built, "dist/client")}`.quiet();
});

// Bun poses as Node to the scripts that it runs, where there is none.
const hasNode = (await Bun.$`node -p "typeof Bun"`.nothrow().text()).trim() === "undefined";
if (!hasNode) console.warn("Node is not installed, so the client is not tried on it.");

for (const runtime of ["node", process.execPath]) {
  const isSkipped = runtime === "node" && !hasNode && !process.env.CI;
  test.skipIf(isSkipped).each(["ws", "tcp"])(
    `the sample runs and exits in ${runtime.split("/").at(-1)}, over %s`,
    async (scheme) => {
      const { url, server } = await serve({ random: () => 0.5 });
      await server.connect();
      const script = `const draw = (id, { x }) => console.log("drew", id, x);\n${sample.replace("ws://127.0.0.1:9000", url(scheme))}`;
      await Bun.write(join(built, "sample.mjs"), script);
      const output = await Bun.$`${runtime} sample.mjs`.cwd(built).env({ PATH: process.env.PATH }).text();
      expect(output.replace(/\s+/g, " ")).toStartWith("drew 1 184.5 2 { x: 170, y: 0, z: 150, facing: 90");
    },
  );
}

test.skipIf(!hasNode && !process.env.CI)(
  "in Node, a udpPublicHost that is a name is not looked up for each datagram",
  async () => {
    const { url } = await serve({ udpPublicHost: "localhost" }, (game) =>
      game.on(11, (player, body) => player.send(11, body, { reliable: false })),
    );
    const script = `
    import dns from "node:dns";
    import { syncBuiltinESMExports } from "node:module";
    import { connect } from "ninegrid/client";
    const { lookup } = dns;
    let count = 0;
    dns.lookup = (host, ...rest) =>
      host === "localhost" && ++count === 1 ? setImmediate(rest.at(-1), new Error("not yet")) : lookup(host, ...rest);
    syncBuiltinESMExports();
    const client = await connect("${url("tcp")}");
    while (!client.link.udp) await new Promise((resolve) => setTimeout(resolve, 5));
    for (let sent = 0; sent < 20; sent++) {
      client.send(11, new Uint8Array(1), { reliable: false });
      await new Promise((resolve) => client.on(11, resolve));
    }
    client.close();
    console.log(count);`;
    await Bun.write(join(built, "lookups.mjs"), script);
    // The first look-up fails, and the second serves from then on.
    expect((await Bun.$`node lookups.mjs`.cwd(built).env({ PATH: process.env.PATH }).text()).trim()).toBe("2");
  },
);

test("a browser's bundle is at most 36.5 kB gzipped, with the protobuf runtime", async () => {
  await Bun.write(join(built, "page.js"), 'export * from "ninegrid/client";');
  const { outputs } = await Bun.build({ entrypoints: [join(built, "page.js")], target: "browser", minify: true });
  const code = await outputs[0].text();
  expect([code.includes("node:"), /\bfrom ?"/.test(code.slice(0, 200)), code.includes("ninegrid.v1")]).toEqual([
    false,
    false,
    true,
  ]);
  expect(Bun.gzipSync(code).length).toBeLessThanOrEqual(36_500);
});
