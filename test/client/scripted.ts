// The real client, against nodes whose every frame a test writes. The network has no delay.

import { fromBinary } from "@bufbuild/protobuf";
import { dialAt } from "../../src/client/addresses";
import { SCHEMES } from "../../src/client/dial";
import { join } from "../../src/client/join";
import type { ServerLink } from "../../src/client/server-link";
import type { ClientSocketEvents } from "../../src/client/socket";
import * as compact from "../../src/gen/ninegrid/compact_pb";
import { CompactWriter, controlFrame, FrameType, frameOf, isNumbered } from "../../src/protocol/compact/frames";
import { Column, MotionCodec, TRACK_COLUMNS } from "../../src/protocol/compact/motion-rows";
import { appendVarint } from "../../src/protocol/varint";
import { FakeClock } from "../../src/testing/fake-clock";
import { cipher } from "../support/cipher";
import { forEachFrame } from "../support/frames";
import { record } from "../support/network";
import { appendTable } from "../support/rows";

export const OWN_ID = 7;
export const HOUR_MS = 3_600_000;
/** The first node's server time when the fake clock reads 0. */
export const ORIGIN_MS = 10 * HOUR_MS;
export const EPOCH_MS = 1.7e12;
export const codec = new MotionCodec(1 / 256);
export const UDP = { port: 9002, session: 1, clientKey: new Uint8Array(32), serverKey: new Uint8Array(32) };
const NAMES = Object.keys(FrameType);
const EVENTS = ["enter", "leave", "state", "ownState", "place", "zone", "disconnect", "reconnect", "close"] as const;

/** Along x, from a time on the fake clock. */
export type Course = { id: number; x: number; atMs: number } & Partial<
  Record<"speed" | "durationMs" | "jumps" | "kind" | "lagMs" | "flags", number>
>;
export type Parts = Record<number, Uint8Array>;

/** A node's end of one connection. */
export class Wire {
  frames: { name: string; payload: Uint8Array }[] = [];
  datagrams: Uint8Array[] = [];
  isClosed = false;
  originMs = ORIGIN_MS;
  private pingId = 0;

  constructor(
    readonly url: string,
    readonly client: ClientSocketEvents,
    private readonly clock: FakeClock,
  ) {}

  socket = {
    send: (bytes: Uint8Array) =>
      forEachFrame(bytes, 0, bytes.length, (type, _, start, end) =>
        this.frames.push({ name: NAMES[type], payload: bytes.slice(start, end) }),
      ),
    close: () => {
      this.isClosed = true;
    },
    udp: { cipher, open: () => ({ send: (bytes: Uint8Array) => this.datagrams.push(bytes), close() {} }) },
  };

  get hello() {
    return fromBinary(compact.HelloSchema, this.frames[0].payload);
  }

  get numbered() {
    return this.frames.filter(({ name }) => isNumbered(FrameType[name]));
  }

  get names() {
    return this.frames.map(({ name }) => name);
  }

  last(name: string) {
    return this.frames.findLast((frame) => frame.name === name).payload;
  }

  control(name: string, content = {}) {
    this.client.receive(controlFrame(FrameType[name.toLowerCase()], Reflect.get(compact, `${name}Schema`), content));
  }

  write(type: number, append: (out: CompactWriter) => unknown) {
    const out = new CompactWriter();
    append(out);
    this.client.receive(frameOf(type, out.contents()));
  }

  welcome(fields = {}) {
    const limits = { maxMessageBytes: 4096, timeoutMs: 60_000, snapshotIntervalMs: 50, tolerance: 0.4 };
    const times = { epochMs: EPOCH_MS + ORIGIN_MS - this.originMs, timeMs: this.originMs + this.clock.now() };
    const resumeSecret = Buffer.from(this.url);
    this.control("Welcome", {
      version: 1,
      id: OWN_ID,
      precision: codec.precision,
      resumeSecret,
      ...limits,
      ...times,
      ...fields,
    });
  }

  logIn(fields = {}) {
    this.welcome(fields);
    const zone = { name: "main", maxX: 1000, maxZ: 1000, cellX: 50, cellZ: 50 };
    this.control("Place", { number: 1, x: 100, z: 100, isTeleport: true, zone });
    this.kinds(1);
    this.view([{ id: OWN_ID, x: 100, atMs: 0 }]);
    this.ping();
  }

  /** An orc has the given number, and a bolt the next. */
  kinds(number: number, lagMs = 52) {
    this.control("Kind", { number, name: "orc", nameField: 1 });
    this.control("Kind", { number: number + 1, name: "bolt", isProjectile: true, lagMs });
  }

  ping(link?: object, received = 0) {
    this.control("Ping", { id: ++this.pingId, link: link && { clockOffsetMs: this.originMs, ...link }, received });
  }

  takeOver(fields = {}) {
    this.welcome({ isResumed: true, isTransferred: true, ...fields });
  }

  rebase(from: Wire) {
    this.control("Rebase", { shiftMs: this.originMs - from.originMs, epochMs: EPOCH_MS + ORIGIN_MS - this.originMs });
  }

  message(id: number, ticket = 0) {
    const out = new CompactWriter();
    out.appendMessage(ticket ? FrameType.ticketed : FrameType.message, ticket, id, new Uint8Array());
    this.client.receive(out.take());
  }

  view(courses: Course[], states: Record<number, Parts> = {}) {
    this.write(FrameType.view, (out) => {
      appendTable(
        out,
        courses.map((course) => this.rowOf(course, course.kind ?? 1)),
        12,
      );
      for (const [id, parts] of Object.entries(states)) {
        appendVarint(out, Number(id));
        appendPatch(out, parts);
      }
    });
  }

  privateState(parts: Parts) {
    this.write(FrameType.privateState, (out) => appendPatch(out, parts));
  }

  leave(id: number) {
    this.write(FrameType.leave, (out) => appendTable(out, [[id]], 1));
  }

  snapshot(courses: Course[]) {
    this.write(FrameType.snapshot, (out) =>
      appendTable(
        out,
        courses.map((course) => this.rowOf(course, 0)),
        11,
      ),
    );
  }

  track(courses: Course[]) {
    this.write(FrameType.track, (out) => {
      appendVarint(out, this.originMs + this.clock.now());
      appendTable(
        out,
        courses.map((course) => this.rowOf(course, (course.lagMs ?? 52) / 4)),
        TRACK_COLUMNS,
      );
    });
  }

  private rowOf(
    { id, x, atMs, speed = 0, durationMs = speed && 1200, jumps = 0, flags = 0 }: Course,
    eleventh: number,
  ) {
    const row = [id, ...Array(Column.vy).fill(0), jumps, eleventh, flags];
    const [position, velocity] = [
      { x, y: 0, z: 100, facing: 0 },
      { x: speed, y: 0, z: 0 },
    ];
    codec.store(row, 0, { position, velocity, timeMs: atMs, durationMs }, this.originMs);
    return row;
  }
}

function appendPatch(out: CompactWriter, parts: Parts) {
  appendVarint(out, Object.keys(parts).length);
  for (const [number, bytes] of Object.entries(parts)) {
    for (const each of [Number(number), bytes.length]) appendVarint(out, each);
    out.append(bytes);
  }
}

/** A client that has joined on the wire `a`. */
export async function scripted({ url = "tls://given", welcome = {}, ...options } = {}) {
  const clock = new FakeClock();
  const wires: Wire[] = [];
  const dial = dialAt(new URL(url), SCHEMES, (address) => (events) => {
    wires.push(new Wire(`${address.protocol}//${address.host}`, events, clock));
    return wires.at(-1).socket;
  });
  let link: ServerLink;
  const joining = join(dial, options, clock, (own) => {
    link = own;
    return () => {};
  });
  await clock.advance();
  const [a] = wires;
  a.logIn(welcome);
  if (options.loadZone) a.control("Loaded", { place: 1 });
  const client = await joining;
  const heard = record(client, ...EVENTS);

  /** Returns the connection that the client opens, if it does. */
  function offer(from: Wire, urls = ["tls://b"], shiftMs = 0) {
    const count = wires.length;
    from.control("Transfer", { urls, ticket: Uint8Array.of(count) });
    if (wires[count]) wires[count].originMs = from.originMs + shiftMs;
    return wires[count];
  }

  /** A transfer, as far as its Rebase. */
  function move(from: Wire, urls?: string[], shiftMs = 3 * HOUR_MS) {
    const to = offer(from, urls, shiftMs);
    to.ping();
    to.takeOver();
    to.rebase(from);
    return to;
  }

  /** Cuts the latest connection, and returns the next. */
  async function cut() {
    const count = wires.length;
    wires.at(-1).client.closed("cut");
    while (wires.length === count) await clock.advance(50);
    return wires[count];
  }

  return { clock, wires, a, client, link, heard, offer, move, cut };
}
