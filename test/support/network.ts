// The real client and the real engine, joined by a network that a test controls, on a fake clock.

import { defineGame, type Game, type Player } from "ninegrid";
import type { Client, ConnectOptions } from "ninegrid/client";
import type { Clock } from "../../src/base/clock";
import { join } from "../../src/client/join";
import type { ClientSocketEvents, Dial } from "../../src/client/socket";
import { DATAGRAM_HEADER_BYTES, TAG_BYTES } from "../../src/protocol/compact/datagram";
import type { Engine } from "../../src/server/engine";
import { cipher } from "./cipher";
import { forEachFrame } from "./frames";
import { Hero } from "./game";
import { seeded } from "./random";
import { simulate } from "./simulation";

type Way = "up" | "down";
/** `bytes` is what the network sees, and `frames` is what that holds. */
export type Packet = {
  way: Way;
  bytes: Uint8Array;
  frames: Uint8Array;
  isDatagram: boolean;
  atMs: number;
  port?: number;
};

/** One client's path. Change its fields at any time. */
export class Path {
  delayMs = 25;
  hasUdp = true;
  /** For datagrams, each way. */
  loss = 0;
  duplication = 0;
  jitterMs = 0;
  /** The stream has the same jitter and loss. A lost write comes a round trip late, and holds up those behind it. */
  isStreamImpaired = false;
  blocked: Way[] = [];
  /** The share of datagrams that the server's own send buffer has no room for. */
  ownDrops = 0;
  /** Toward the client. What is over waits unseen, as in a kernel's buffer. */
  bytesPerSecond = Number.POSITIVE_INFINITY;
  /** The stream delivers nothing before this time. */
  stalledUntilMs = 0;
  /** No connection can be made. */
  isDown = false;
  /** The client's UDP port, as the server sees it. */
  port = 5000;
  /** Where a transfer's first URL leads. Nothing means that no connection can be made. Unset, the client declines. */
  resolve?: (url: string) => Path | Engine | undefined;
  /** The paths that transfers have taken, oldest first. One that is made for an engine shares this list. */
  onward: Path[] = [];
  /** All that was sent, lost or not. */
  packets: Packet[] = [];
  toClient!: ClientSocketEvents;
  toServer!: ReturnType<Engine["accept"]>;
  datagramToClient = (_: Uint8Array) => {};
  /** Loses all that is in flight on the latest connection. Only the ends that are named find out. */
  cut = (..._told: ("client" | "server")[]) => {};
  private wireFreeAtMs = 0;
  private readonly streamFreeAtMs = { up: 0, down: 0 };
  private lastSealed = new Uint8Array();
  private readonly cipher = {
    scratch: cipher.scratch,
    decrypt: cipher.decrypt.bind(cipher),
    encrypt: (key: Uint8Array, length: number) => {
      this.lastSealed = cipher.scratch.bytes.slice(DATAGRAM_HEADER_BYTES, length - TAG_BYTES);
      cipher.encrypt(key, length);
    },
  };

  constructor(
    private readonly engine: Engine,
    private readonly clock: Clock,
    private readonly random: () => number,
  ) {
    this.dial.to = ([url]) => this.resolve && this.toward(this.resolve(url)).dial;
  }

  /** A new path starts with this one's qualities. */
  private toward(target: Path | Engine | undefined) {
    const { delayMs, hasUdp, loss, duplication, jitterMs, isStreamImpaired, resolve, onward } = this;
    const fields = { delayMs, hasUdp, loss, duplication, jitterMs, isStreamImpaired, resolve, onward, isDown: !target };
    const path = target instanceof Path ? target : Object.assign(new Path(target, this.clock, this.random), fields);
    onward.push(path);
    return path;
  }

  /** The frames of a type that were sent, and clears the record. Each write holds whole frames. */
  take(way: Way, type: number) {
    return this.packets.splice(0).flatMap((packet) => {
      const { frames } = packet;
      if (packet.way !== way) return [];
      const found: (Packet & { payload: Uint8Array })[] = [];
      forEachFrame(frames, 0, frames.length, (each, _, start, end) => {
        if (each === type) found.push({ ...packet, payload: frames.subarray(start, end) });
      });
      return found;
    });
  }

  dial: Dial = (events: ClientSocketEvents) => {
    if (this.isDown) {
      this.clock.after(this.delayMs, () => events.closed("no route"));
      return { send() {}, close() {} };
    }
    const queues = { up: [], down: [] };
    let isCut = false;
    const stream = (way: Way, bytes: Uint8Array, arrive: (bytes: Uint8Array) => void) =>
      this.stream(queues[way], way, bytes, (copy) => isCut || arrive(copy));
    const hangUp = () => stream("down", new Uint8Array(), () => events.closed("closed"));
    const write = (bytes: Uint8Array, start: number, end: number) =>
      isOpen && stream("down", bytes.slice(start, end), events.receive);
    let isOpen = true;
    const close = () => {
      if (isOpen) hangUp();
      isOpen = false;
    };
    this.cut = (...told) => {
      isCut = true;
      this.datagramToClient = () => {};
      if (told.includes("client")) events.closed("cut");
      if (told.includes("server")) server.closed("cut");
    };
    const socket = {
      port: 9002,
      send: (bytes: Uint8Array, to: { port: number; dropped?(): void }) => {
        const { port } = to;
        if (this.ownDrops > 0 && this.random() < this.ownDrops) to.dropped?.();
        else this.datagram("down", bytes.slice(), port, (copy) => port === this.port && this.datagramToClient(copy));
      },
    };
    const connection = { address: "127.0.0.1", queuedBytes: 0, write, close, abort: close };
    this.toClient = events;
    const server = this.engine.acceptCompact(connection, this.hasUdp ? { socket, cipher: this.cipher } : undefined);
    this.toServer = server;
    const open = (_: string, __: number, receive: (datagram: Uint8Array) => void) => {
      this.datagramToClient = receive;
      const send = (bytes: Uint8Array, port = this.port) =>
        isCut ||
        this.datagram("up", bytes, port, (copy) => this.engine.receiveDatagram(copy, { host: "127.0.0.1", port }));
      return { send, close() {} };
    };
    return {
      send: (bytes: Uint8Array) => stream("up", bytes, (copy) => server.receive(copy)),
      close: () => stream("up", new Uint8Array(), () => server.closed("closed")),
      udp: { cipher: this.cipher, open },
    };
  };

  private stream(queue: (() => void)[], way: Way, bytes: Uint8Array, arrive: (bytes: Uint8Array) => void) {
    const stallMs = Math.max(0, this.stalledUntilMs - this.clock.now());
    this.packets.push({ way, bytes, frames: bytes, isDatagram: false, atMs: this.clock.now() });
    queue.push(() => arrive(bytes));
    // Whichever timer fires takes the oldest, so order holds.
    this.clock.after(stallMs + this.travelMs(way, bytes) + this.impairmentMs(way), () => queue.shift()?.());
  }

  private impairmentMs(way: Way) {
    if (!this.isStreamImpaired) return 0;
    const ownMs = this.random() * this.jitterMs + (this.random() < this.loss ? 2.5 * this.delayMs : 0);
    this.streamFreeAtMs[way] = Math.max(this.streamFreeAtMs[way], this.clock.now() + ownMs);
    return this.streamFreeAtMs[way] - this.clock.now();
  }

  private datagram(way: Way, bytes: Uint8Array, port: number, arrive: (bytes: Uint8Array) => void) {
    this.packets.push({ way, bytes, frames: this.lastSealed, isDatagram: true, atMs: this.clock.now(), port });
    if (this.blocked.includes(way) || this.random() < this.loss) return;
    for (let copies = this.random() < this.duplication ? 2 : 1; copies > 0; copies--)
      this.clock.after(this.travelMs(way, bytes) + this.random() * this.jitterMs, () => arrive(bytes.slice()));
  }

  private travelMs(way: Way, bytes: Uint8Array) {
    if (way === "up") return this.delayMs;
    const nowMs = this.clock.now();
    this.wireFreeAtMs = Math.max(this.wireFreeAtMs, nowMs) + (bytes.length * 1000) / this.bytesPerSecond;
    return this.wireFreeAtMs - nowMs + this.delayMs;
  }
}

export type Member = { client: Client; path: Path; player: Player<typeof Hero> };
export type Joining = { path?: Partial<Path> } & ConnectOptions;

export async function world(setUp: (game: Game<typeof Hero>) => unknown = () => {}, { seed = 1, ...settings } = {}) {
  const simulation = await simulate({ game: defineGame(Hero, setUp), ...settings });
  const { engine, clock, flush: wait } = simulation;
  const game = engine.game as Game<typeof Hero>;
  const random = seeded(seed);
  const newPath = (fields?: Partial<Path>) => Object.assign(new Path(engine, clock, random), fields);

  /** Each client's clock has an origin of its own. */
  function start({ path: fields, ...options }: Joining = {}) {
    const path = newPath(fields);
    const originMs = random() * 1e7;
    const joining = join(path.dial, options, { now: () => clock.now() + originMs, after: clock.after.bind(clock) });
    joining.catch(() => {});
    return { path, joining };
  }

  /** Lets time pass until a promise settles. A token is checked on another thread, in real time. */
  async function settled<Value>(promise: Promise<Value>) {
    let isSettled = false;
    void Promise.allSettled([promise]).then(() => {
      isSettled = true;
    });
    while (!isSettled) await wait(1);
    return promise;
  }

  /** A player standing at a spot, with its link measured and its UDP up. */
  async function joinAt(x: number, z: number, options?: Joining): Promise<Member> {
    const { path, joining } = start(options);
    const client = await settled(joining);
    client.move({ x, z });
    await wait(6 * path.delayMs + 500);
    path.packets = [];
    return { client, path, player: game.localPlayers().find(({ id }) => id === client.id) };
  }

  /** Calls `frame` at 50 Hz, with the seconds so far. */
  async function play(ms: number, frame: (seconds: number) => unknown) {
    for (let elapsed = 20; elapsed <= ms; elapsed += 20) {
      await wait(20);
      frame(elapsed / 1000);
    }
  }

  return { ...simulation, game, random, wait, newPath, start, settled, joinAt, play };
}

/** What a client was told, in order. */
export function record(client: Client, ...events: Parameters<Client["on"]>[0][]) {
  const heard: unknown[][] = [];
  for (const event of events)
    client.on(event, (first, ...rest) => heard.push([event.name ?? event, first?.id ?? first, ...rest]));
  return heard;
}

export const apart = (a: { x: number; z: number }, b: { x: number; z: number }) => Math.hypot(a.x - b.x, a.z - b.z);
