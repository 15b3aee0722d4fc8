import { expect, test } from "bun:test";
import { fromBinary } from "@bufbuild/protobuf";
import { mintToken } from "../../src/accounts/tokens";
import { EnvelopeSchema } from "../../src/gen/ninegrid/cluster_pb";
import { HelloSchema, WelcomeSchema } from "../../src/gen/ninegrid/compact_pb";
import { controlFrame, FrameType } from "../../src/protocol/compact/frames";
import { cipher } from "../support/cipher";
import { cluster } from "../support/cluster";
import { settingsWith } from "../support/logs";
import { record } from "../support/network";
import { stallable } from "../support/stalling";

const ECHO = 11;
const jwtSecret = "a secret of at least thirty-two bytes";

function mailIn(payload: Uint8Array) {
  try {
    const { body } = fromBinary(EnvelopeSchema, payload);
    return body.case === "tunnel" ? body.value.body.case : undefined;
  } catch {}
}

/** Three nodes behind a load balancer that the test steers. */
async function balanced(settings = {}) {
  const all = await cluster(3, (game) => game.on(ECHO, (hero, body) => hero.send(ECHO, body)), settings);
  const { nodes, settled, wait } = all;

  async function joinAt(home, options = {}) {
    let target = home;
    const { path, joining } = home.dialCompact(options, () => target.engine);
    path.hasUdp = false;
    const client = await settled(joining);
    const echoes = [];
    client.on(ECHO, (body) => echoes.push(Number(Buffer.from(body).toString())));
    const heard = record(client, "reconnect", "close");
    await wait(200);
    const steer = (node) => (target = node);
    const next = () =>
      settled(
        new Promise((resolve) => {
          client.on("reconnect", resolve);
          client.on("close", ({ reason }) => resolve(reason));
        }),
      );
    function comeBackAt(node) {
      steer(node);
      path.cut("client");
      return next();
    }
    const send = (number: number) => client.send(ECHO, Buffer.from(String(number)));
    return { client, path, echoes, heard, player: home.playerOf(client), steer, next, comeBackAt, send };
  }

  const counts = () => nodes.map(({ game }) => game.localPlayers().length);
  return { ...all, joinAt, counts };
}

test("a resume that reaches another node continues the same session, at one node after another", async () => {
  const { nodes, joinAt, wait, counts, warnings } = await balanced();
  const { client, player, echoes, send, comeBackAt } = await joinAt(nodes[0]);
  for (const [round, index] of [1, 2, 2, 0, 1].entries()) {
    send(round);
    expect(await comeBackAt(nodes[index])).toBe(true);
    const { isRelayed = false, address } = player.session.connection;
    expect([isRelayed, address]).toEqual([index !== 0, "127.0.0.1"]);
  }
  await wait(60_000);
  expect([echoes, client.id, client.status, counts()]).toEqual([[0, 1, 2, 3, 4], player.id, "connected", [1, 0, 0]]);
  client.close();
  await wait(200);
  const connections = nodes.map(({ engine }) => engine.parts.tally.total("connections"));
  expect([counts(), connections, warnings()]).toEqual([[0, 0, 0], [0, 0, 0], []]);
});

test.each([1, 2, 3])("on a lossy bus, a tunnelled client's messages come once and in order (seed %d)", async (seed) => {
  const { nodes, joinAt, wait, counts } = await balanced({ seed });
  const { echoes, heard, send, comeBackAt } = await joinAt(nodes[0]);
  await comeBackAt(nodes[1]);
  nodes[1].link.loss = 0.03;
  for (let number = 0; number < 400; number++) {
    send(number);
    await wait(50);
  }
  nodes[1].link.loss = 0;
  await wait(10_000);
  expect(echoes).toEqual(Array.from({ length: 400 }, (_, number) => number));
  expect(heard.length).toBeGreaterThan(3);
  expect([new Set(heard.map(String)), counts()]).toEqual([new Set(["reconnect,true"]), [1, 0, 0]]);
});

test("an entry that is cut off ends its tunnels and starts no new session, so the client resumes elsewhere", async () => {
  const { nodes, joinAt, wait, counts } = await balanced();
  const { client, echoes, send, comeBackAt, steer, next } = await joinAt(nodes[0]);
  await comeBackAt(nodes[1]);
  nodes[1].link.isCut = true;
  send(1);
  await wait(4200);
  expect(client.status).toBe("reconnecting");
  await wait(8000);
  steer(nodes[2]);
  expect(await next()).toBe(true);
  await wait(200);
  expect([echoes, counts()]).toEqual([[1], [1, 0, 0]]);
});

test("a session outlasts an outage of the whole bus, though its client keeps trying another node", async () => {
  const { nodes, joinAt, wait, counts } = await balanced();
  const { comeBackAt, next } = await joinAt(nodes[0]);
  await comeBackAt(nodes[1]);
  for (const { link } of nodes) link.isCut = true;
  await wait(10_000);
  // The entry has its lease again well before it hears of the session's node.
  nodes[1].link.isCut = false;
  await wait(3000);
  nodes[0].link.isCut = false;
  expect([await next(), counts()]).toEqual([true, [1, 0, 0]]);
});

test("a resume waits for an owner that is alive but does not answer", async () => {
  const { nodes, joinAt, clock, counts } = await balanced();
  const { comeBackAt } = await joinAt(nodes[0]);
  const untilMs = clock.now() + 15_000;
  nodes[0].link.drops = (payload) => clock.now() < untilMs && mailIn(payload) === "answer";
  expect([await comeBackAt(nodes[1]), clock.now() > untilMs, counts()]).toEqual([true, true, [1, 0, 0]]);
});

test("when the session's node dies, its tunnelled client logs in afresh from the saved state", async () => {
  const { nodes, joinAt, settled } = await balanced({ jwtSecret });
  const token = await mintToken(settingsWith({ jwtSecret }), "ada", 600);
  const { client, player, comeBackAt, next } = await joinAt(nodes[0], { token });
  await settled(nodes[0].game.transact({ player }, ({ player }) => player.items.push("kept")));
  expect(await comeBackAt(nodes[1])).toBe(true);
  nodes[0].kill();
  // A real death would free its accounts.
  await settled(nodes[0].engine.parts.store.close());
  expect([await next(), nodes[1].playerOf(client).saved.items]).toEqual([false, ["kept"]]);
});

test.each(["dismissal is lost", "node has stopped"])(
  "a kicked client is told so at any node, though the %s",
  async (fault) => {
    const { nodes, joinAt, wait, settled, counts } = await balanced();
    const { path, player, comeBackAt } = await joinAt(nodes[0]);
    if (fault === "dismissal is lost") nodes[0].link.drops = (payload) => mailIn(payload) === "dismissal";
    path.cut("server");
    player.kick("Cheating.");
    await wait(50);
    if (fault === "node has stopped") await settled(nodes[0].engine.stop());
    expect([await comeBackAt(nodes[1]), counts()]).toEqual(["kicked", [0, 0, 0]]);
  },
);

test("a client whose account has logged in elsewhere is told so at a third node", async () => {
  const { nodes, joinAt, counts } = await balanced({ jwtSecret });
  const token = await mintToken(settingsWith({ jwtSecret }), "ada", 600);
  const first = await joinAt(nodes[0], { token });
  first.path.cut("server");
  await joinAt(nodes[1], { token });
  expect([await first.comeBackAt(nodes[2]), counts()]).toEqual(["replaced", [0, 1, 0]]);
});

test("a wrong secret for a real player costs one question, and is answered as any other wrong secret", async () => {
  const { nodes, joinAt, wait } = await balanced();
  const { path, heard } = await joinAt(nodes[0]);
  const { resumeSecret } = fromBinary(WelcomeSchema, path.take("down", FrameType.welcome)[0].payload);
  const mail = [];
  nodes[1].link.drops = (payload) => void (mailIn(payload) && mail.push(mailIn(payload)));
  const answers = new Set();
  for (const secret of [resumeSecret.with(31, resumeSecret[31] ^ 1), new Uint8Array(32).fill(255), Uint8Array.of(1)]) {
    const write = (bytes, start, end) => answers.add(Buffer.from(bytes.subarray(start, end)).toString());
    nodes[1].engine
      .acceptCompact({ address: "192.0.2.1", queuedBytes: 0, write, close() {} })
      .receive(controlFrame(FrameType.hello, HelloSchema, { version: 1, resume: { secret, orNothing: true } }));
    await wait(50);
  }
  expect([mail, [...answers], heard]).toEqual([["question", "answer"], [expect.stringContaining("no session")], []]);
});

test("a resume finds its session though its entry takes another node for the owner", async () => {
  const { nodes, joinAt, counts } = await balanced();
  const { comeBackAt } = await joinAt(nodes[0]);
  const [, former, entry] = nodes.map(({ engine }) => engine.parts.cluster);
  entry.ownerOf = () => former.node;
  expect([await comeBackAt(nodes[2]), counts()]).toEqual([true, [1, 0, 0]]);
});

test("tunnels count toward their entry's maxConnections", async () => {
  const { nodes, addNode, joinAt, wait } = await balanced();
  const small = await addNode({ maxConnections: 1 });
  const members = [await joinAt(nodes[0]), await joinAt(nodes[0]), await joinAt(nodes[0])];
  // A resume replaces a connection, and so may exceed the limit by one.
  for (const { comeBackAt } of members.slice(0, 2)) expect(await comeBackAt(small)).toBe(true);
  members[2].steer(small);
  members[2].path.cut("client");
  await wait(1000);
  expect([members[2].client.status, small.engine.parts.incidents.counts["server-full"] > 0]).toEqual([
    "reconnecting",
    true,
  ]);
  members[2].steer(nodes[1]);
  expect(await members[2].next()).toBe(true);
});

test("a tunnelled client that stops reading is dropped at maxQueuedBytes, and its entry holds little", async () => {
  const { nodes, joinAt, wait, clock } = await balanced({ maxQueuedBytes: 200_000 });
  const { player, comeBackAt } = await joinAt(nodes[0]);
  const { acceptCompact } = nodes[1].engine;
  let socket: ReturnType<typeof stallable>;
  nodes[1].engine.acceptCompact = (wire) => {
    socket = stallable(wire, acceptCompact, clock);
    return socket.receiver;
  };
  await comeBackAt(nodes[1]);
  socket.stall();
  const held = [];
  while (player.exists && held.length < 30) {
    player.send(ECHO, new Uint8Array(10_000));
    await wait(50);
    held.push(socket.connection.queuedBytes);
  }
  expect([nodes[0].engine.parts.incidents.counts, Math.max(...held)]).toEqual([{ "slow-reader": 1 }, 32_768]);
});

test("a stopping entry sends its clients to resume elsewhere, and a stopping exit says why", async () => {
  const { nodes, joinAt, settled, wait } = await balanced();
  const { client, heard, comeBackAt, steer } = await joinAt(nodes[0]);
  await comeBackAt(nodes[1]);
  nodes[0].engine.parts.cluster.retire();
  await settled(nodes[1].engine.stop());
  steer(nodes[2]);
  await wait(1000);
  expect(heard).toEqual([
    ["reconnect", true],
    ["reconnect", true],
  ]);
  const reasons = [];
  client.on("disconnect", ({ reason }) => reasons.push(reason));
  await settled(nodes[0].engine.stop());
  await wait(100);
  expect(reasons).toEqual(["shutdown"]);
});

test.each([
  [{}, undefined],
  [{ publicUrl: "wss://a.example.com" }, undefined],
  [{ publicUrl: "wss://a.example.com, tcp://[2001:db8::1]:9002" }, "2001:db8::1"],
  [{ udpPublicHost: "a.example.com", publicUrl: "tls://b.example.com:9002" }, "a.example.com"],
])("with %j, a client that comes through another machine is offered UDP at %j", async (settings, host) => {
  const { nodes, joinAt } = await balanced(settings);
  nodes[0].engine.offerUdpToTunnels({ socket: { port: 9002, send() {} }, cipher });
  const { path, comeBackAt } = await joinAt(nodes[0]);
  const { acceptCompact } = nodes[1].engine;
  nodes[1].engine.acceptCompact = (connection) => acceptCompact(Object.assign(connection, { transport: "tcp" }));
  await comeBackAt(nodes[1]);
  expect(fromBinary(WelcomeSchema, path.take("down", FrameType.welcome).at(-1).payload).udp?.host).toBe(host);
});
