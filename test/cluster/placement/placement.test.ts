import { expect, test } from "bun:test";
import { fromBinary } from "@bufbuild/protobuf";
import { LocalTally } from "../../../src/base/tally";
import { isBatch } from "../../../src/cluster/batch";
import { centreOf } from "../../../src/cluster/placement/geometry";
import { EnvelopeSchema } from "../../../src/gen/ninegrid/cluster_pb";
import { cluster, type SimulatedNode } from "../../support/cluster";

const world = { minX: 0, maxX: 2048, minZ: 0, maxZ: 2048 };
const urlOf = (name: string) => `ws://${name}.test`;
const placementOf = (node: SimulatedNode) => node.engine.parts.cluster.placement;
const idOf = (node: SimulatedNode) => node.engine.parts.cluster.node;
const mainOf = (node: SimulatedNode) => node.engine.parts.zones.main;
const nameOf = (machine) => machine && (/\/\/(\w+)/.exec(machine.urls[0])?.[1] ?? "?");
const sharesOf = (node: SimulatedNode) => placementOf(node).sharesOf(mainOf(node));
/** The machines in the order of their places. */
const layoutOf = (node: SimulatedNode) =>
  sharesOf(node)
    .map(({ machine }) => nameOf(machine))
    .join("");
const targetOf = (node: SimulatedNode, x: number, z: number, hasJumped = false) =>
  nameOf(placementOf(node).targetOf(mainOf(node), { x, z }, hasJumped));
const ownersOf = (node: SimulatedNode) =>
  placementOf(node)
    .regionsOf(mainOf(node))
    .map(({ index }) => placementOf(node).nodeOf(mainOf(node), index));
const isNews = (payload) => !isBatch(payload) && fromBinary(EnvelopeSchema, payload).body.case === "placement";
const worker = (index: number, workers: number) => ({
  siblings: { index, process: { id: 7, workers }, tally: new LocalTally(), listenAs() {} },
});

/** A machine for each letter, started in turn. With four, a and c have the low x, and a and b the low z. */
async function machines(names: string, common = {}, setUp = (game, _index) => game.allowTransfers()) {
  const simulation = await cluster(0, setUp, { world, ...common });
  async function add(name: string, values = {}, parts = {}) {
    const node = await simulation.addNode({ publicUrl: urlOf(name), ...values }, parts);
    await simulation.wait(50);
    return node;
  }
  async function stop(node: SimulatedNode) {
    await simulation.settled(node.engine.stop());
    await simulation.wait(50);
  }
  for (const name of names) await add(name);
  return { ...simulation, add, stop };
}

test("every node sends a player to the machine whose area it is in", async () => {
  const { nodes, warnings } = await machines("abcd");
  for (const [index, node] of nodes.entries()) {
    const targets = sharesOf(node).map(({ area }) => targetOf(node, centreOf(area).x, centreOf(area).z));
    expect(targets).toEqual([..."abcd"].with(index, undefined));
    expect(ownersOf(node)).toEqual(ownersOf(nodes[0]));
  }
  expect(targetOf(nodes[0], 2048, 2048)).toBe("d");
  expect(warnings()).toEqual([]);
});

test("nodes that start at the same moment agree, with no publicUrl too, and share the regions evenly", async () => {
  const { nodes, wait } = await cluster(8, () => {}, { world });
  await wait(3000);
  const owners = ownersOf(nodes[0]);
  for (const node of nodes) {
    expect(ownersOf(node)).toEqual(owners);
    expect(owners.filter((owner) => owner === idOf(node)).length).toBe(owners.length / 8);
    expect(targetOf(node, 0, 0) ?? targetOf(node, 2048, 2048)).toBeUndefined();
  }
});

test("a player leaves only a cell and a half past the border, unless it has jumped there", async () => {
  const [a, b] = (await machines("ab")).nodes;
  expect([1024 + 47, 1024 + 49].map((x) => targetOf(a, x, 9))).toEqual([undefined, "b"]);
  expect([1024 - 47, 1024 - 49].map((x) => targetOf(b, x, 9))).toEqual([undefined, "a"]);
  expect([targetOf(a, 1025, 9, true), targetOf(b, 1023, 9, true)]).toEqual(["b", "a"]);
  expect([targetOf(a, 1024, 9, true), targetOf(b, 1024, 9, true)]).toEqual([undefined, "a"]);
});

test("a full machine keeps its area and takes nobody, until it has some room again", async () => {
  const { nodes, wait } = await machines("abcd", { maxConnections: 100 });
  const [a, b] = nodes;
  const { version } = placementOf(a);
  const targets = [];
  for (const change of [97, 1, -2, -2]) {
    b.engine.parts.tally.add("connections", change);
    await wait(600);
    targets.push(targetOf(a, 2000, 900));
  }
  expect(targets).toEqual(["b", undefined, undefined, "b"]);
  expect([layoutOf(a), placementOf(a).version]).toEqual(["abcd", version]);
});

test("a stopping node is left out at once, and sends everyone to the nearest machine with room", async () => {
  const { nodes, wait } = await machines("abcd", { maxConnections: 100 });
  const [a, b, c, d] = nodes;
  d.engine.parts.cluster.retire();
  await wait(5);
  expect([layoutOf(a), layoutOf(d), placementOf(a).includes(idOf(d))]).toEqual(["abc", "abc", false]);
  expect(ownersOf(a)).not.toContain(idOf(d));
  const targets = () => [targetOf(d, 2000, 100), targetOf(d, 2000, 2000)];
  expect(targets()).toEqual(["b", "b"]);
  b.engine.parts.tally.add("connections", 100);
  await wait(600);
  expect(targets()).toEqual(["a", "c"]);
  for (const node of [a, c]) node.engine.parts.tally.add("connections", 100);
  await wait(600);
  expect(targets()).toEqual([undefined, undefined]);
});

test.each(["b", "x"])("a machine that replaces a stopped one as %s gets its area", async (name) => {
  const { nodes, add, stop, wait } = await machines("abcde");
  await stop(nodes[1]);
  expect(layoutOf(nodes[0])).toBe("aecd");
  await wait(20_000);
  await add(name);
  expect(layoutOf(nodes[0])).toBe(`a${name}cde`);
});

test("machines that are each started before another stops get those areas", async () => {
  const { nodes, add, stop, wait } = await machines("abcde");
  await add("x");
  await stop(nodes[1]);
  expect(layoutOf(nodes[0])).toBe("axcde");
  await wait(31_000);
  await add("y");
  expect(layoutOf(nodes[0])).toBe("axcdey");
  await stop(nodes[3]);
  expect(layoutOf(nodes[0])).toBe("axcye");
});

test("a process that is restarted before its crash is noticed changes no area, and no warning is given", async () => {
  const { nodes, add, wait, warnings } = await machines("abc");
  nodes[1].kill();
  const again = await add("b");
  for (let step = 0; step < 24; step++) {
    expect([layoutOf(nodes[0]), layoutOf(again)]).toEqual(["abc", "abc"]);
    await wait(500);
  }
  expect(ownersOf(nodes[0])).toContain(idOf(again));
  expect(warnings()).toEqual([]);
});

test("a node is in the placement only once it listens", async () => {
  const { nodes, add, wait } = await machines("a");
  const { promise: listening, resolve } = Promise.withResolvers<void>();
  const b = await add("b", {}, { listening });
  await wait(3000);
  expect([layoutOf(nodes[0]), layoutOf(b)]).toEqual(["a", "a"]);
  resolve();
  await wait(5);
  expect([layoutOf(nodes[0]), layoutOf(b)]).toEqual(["ab", "ab"]);
});

test("a node that loses its lease is left out, and sends nobody until it knows its peers again", async () => {
  const { nodes, wait } = await machines("abc");
  const [a, b] = nodes;
  b.link.awayBuckets = ["leases", "spare"];
  await wait(4200);
  expect([layoutOf(a), targetOf(b, 0, 0)]).toEqual(["ac", undefined]);
  b.link.awayBuckets = [];
  await wait(1500);
  expect([layoutOf(a), targetOf(b, 0, 0)]).toEqual(["abc", undefined]);
  await wait(4000);
  expect(targetOf(b, 0, 0)).toBe("a");
});

test("after a long outage of the bus every machine has its old area, and nobody was sent astray", async () => {
  const { nodes, wait } = await machines("dbeac");
  for (const node of nodes) node.link.isCut = true;
  await wait(60_000);
  for (const node of nodes) {
    node.link.isCut = false;
    await wait(400);
  }
  for (let step = 0; step < 80; step++) {
    await wait(100);
    for (const node of nodes) if (placementOf(node).isInformed) expect(layoutOf(node)).toBe("dbeac");
  }
  expect(nodes.map((node) => targetOf(node, 0, 0))).toEqual([undefined, "d", "d", "d", "d"]);
});

test("a status that was lost is asked for, and heartbeats alone carry none", async () => {
  const { nodes, wait } = await machines("abc");
  const [a, b] = nodes;
  a.link.drops = isNews;
  b.engine.parts.cluster.retire();
  await wait(1100);
  expect([layoutOf(a), targetOf(a, 0, 2000)]).toEqual(["abc", undefined]);
  a.link.drops = () => false;
  await wait(1100);
  expect(layoutOf(a)).toBe("ac");
  let count = 0;
  a.link.drops = (payload) => isNews(payload) && ++count < 0;
  await wait(5000);
  expect(count).toBe(0);
});

test("nodes agree again after joins and crashes on a lossy bus", async () => {
  const { nodes, add, wait, random } = await machines("abcd");
  for (const name of "efghij") {
    for (const node of nodes) node.link.loss = 0.3;
    const living = nodes.filter(({ isDead }) => !isDead);
    living[Math.floor(random() * living.length)].kill();
    await wait(random() * 6000);
    await add(name);
  }
  for (const node of nodes) node.link.loss = 0;
  await wait(8000);
  const layouts = nodes.filter(({ isDead }) => !isDead).map(layoutOf);
  expect([layouts[0].length, new Set(layouts).size]).toEqual([4, 1]);
});

test("workers are one machine, with an area for each, and the map stays while one is replaced", async () => {
  const { nodes, add, wait, warnings } = await machines("a");
  const workers = [];
  for (const index of [0, 1, 2]) workers.push(await add("b", {}, worker(index, 3)));
  const [a] = nodes;
  const before = ownersOf(a);
  expect(sharesOf(a).map(({ area }) => area.minX)).toEqual([0, 512]);
  for (const node of nodes)
    expect(Math.abs(before.filter((id) => id === idOf(node)).length - before.length / 4)).toBeLessThanOrEqual(2);
  for (const node of workers) expect([targetOf(node, 0, 0), targetOf(node, 2000, 0)]).toEqual(["a", undefined]);

  workers[1].kill();
  await wait(5000);
  expect(sharesOf(a).map(({ area }) => area.minX)).toEqual([0, 512]);
  expect(ownersOf(a)).not.toContain(idOf(workers[1]));
  const again = await add("b", {}, worker(1, 3));
  expect(ownersOf(a)).toEqual(before.map((id) => (id === idOf(workers[1]) ? idOf(again) : id)));

  again.engine.parts.cluster.retire();
  expect(targetOf(again, 2000, 0)).toBe("a");
  await wait(10_000);
  expect(warnings()).toEqual([]);
});

test("an instance's players go to its owner, and from stopping nodes all to its heir", async () => {
  const { nodes, settled, wait } = await machines("abcde");
  const [a, b] = nodes;
  const heirs = new Set();
  const targetsIn = (node: SimulatedNode, name: string) =>
    [0, 400].map((x) => nameOf(placementOf(node).targetOf(node.engine.parts.zones.find(name), { x, z: 100 })));
  const names = Array.from({ length: 20 }, (_, index) => `cave ${index}`);
  placementOf(b).relieverFor = () => undefined;
  for (const name of names) await settled(b.game.createZone(name));
  await wait(50);
  expect(nodes.map((node) => targetsIn(node, "cave 0")[1])).toEqual(["b", undefined, "b", "b", "b"]);
  for (const node of [a, b]) placementOf(node).isStopping = true;
  await wait(5);
  for (const name of names) {
    const heir = placementOf(b).heirOf(b.engine.parts.zones.find(name));
    const machine = "abcde"[nodes.map(idOf).indexOf(heir)];
    expect([...targetsIn(a, name), ...targetsIn(b, name)]).toEqual(Array(4).fill(machine));
    expect(targetsIn(nodes[2], name)).toEqual([undefined, undefined]);
    heirs.add(machine);
  }
  expect([...heirs].sort()).toEqual(["c", "d", "e"]);
});

test("a machine with no publicUrl, or whose game allows no transfers, gets nobody and keeps its own", async () => {
  const { nodes, add } = await machines("ab", {}, (game, index) => index === 1 || game.allowTransfers());
  const [a, b] = nodes;
  const c = await add("c", { publicUrl: [] });
  expect([targetOf(a, 2000, 0), targetOf(a, 0, 2000)]).toEqual([undefined, undefined]);
  expect([targetOf(b, 0, 0), targetOf(c, 0, 0)]).toEqual([undefined, undefined]);
  for (const node of [b, c]) node.engine.parts.cluster.retire();
  expect([targetOf(b, 0, 0), targetOf(c, 0, 0)]).toEqual([undefined, "a"]);
});

test("a missing publicUrl is logged once for a process, and only where it matters", async () => {
  const { add, wait, warnings } = await machines("", {}, (game, index) => index === 0 || game.allowTransfers());
  const nats = "nats://127.0.0.1";
  await add("a", { publicUrl: [], nats });
  await add("b", { publicUrl: [] });
  await add("c", { nats });
  expect(warnings()).toEqual([]);
  for (const index of [0, 1]) await add("d", { publicUrl: [], nats }, worker(index, 2));
  await wait(10_000);
  expect(JSON.stringify(warnings()).match(/has no publicUrl/g).length).toBe(1);
});

test("two running processes with one publicUrl each say so once, and pass nobody between them", async () => {
  const { nodes, wait, lines } = await machines("aa");
  await wait(30_000);
  const said = lines.filter(({ message }) => /not the load balancer's/.test(message));
  expect(said.map(({ publicUrl }) => publicUrl)).toEqual([urlOf("a"), urlOf("a")]);
  expect(nodes.flatMap((node) => [targetOf(node, 0, 0), targetOf(node, 2000, 2000)]).filter(Boolean)).toEqual([]);
  expect(new Set(ownersOf(nodes[0])).size).toBe(2);
});
