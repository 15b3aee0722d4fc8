// A bot on Colyseus's own client. Only a watcher decodes what it is sent.

import type { GridMap } from "../../src/api/map";
import type { Position } from "../../src/api/position";
import type { Bot, BotOptions } from "../../src/bots/bot";
import type { Target } from "../../src/bots/target";
import type { TrafficMeter } from "../../src/bots/traffic";
import { HIT_ID } from "../games/fight-rules";

/** The largest value of a quantized field. */
const TOP_STEP: number = 65_535;

type Walker = Position & { readonly id: number };

/** What is used of @colyseus/sdk, which is not installed here. */
interface Sdk {
  Client: new (url: string) => { joinOrCreate(name: string, options: object): Promise<Room> };
  Callbacks: {
    get(room: Room): {
      onAdd(field: string, added: (walker: Walker) => void): void;
      onRemove(field: string, removed: (walker: Walker) => void): void;
      onChange(walker: Walker, changed: () => void): void;
    };
  };
}

interface Room {
  readonly state: { readonly walkers?: Map<string, Walker> };
  readonly connection: { readonly events: { onmessage(event: { data: ArrayBuffer }): void } };
  send(type: string, payload: unknown): void;
  sendBytes(type: number, bytes: Uint8Array): void;
  onMessage(type: number, received: (bytes: Uint8Array) => void): void;
  onLeave(left: (code: number) => void): void;
  leave(): void;
}

export async function colyseusTarget(port: number, folder: string, map: GridMap): Promise<Target> {
  const { Client, Callbacks }: Sdk = await import(Bun.resolveSync("@colyseus/sdk", folder));
  const url = new URL(`http://127.0.0.1:${port}`);
  const [stepX, stepZ] = [(map.maxX - map.minX) / TOP_STEP, (map.maxZ - map.minZ) / TOP_STEP];
  const stepsOf = ({ x, z }: Position): [number, number] => [
    Math.round((x - map.minX) / stepX),
    Math.round((z - map.minZ) / stepZ),
  ];
  let count = 0;

  function watch(room: Room, id: number, { sentMoves, heard, entered, left, received }: BotOptions): void {
    const callbacks = Callbacks.get(room);
    callbacks.onAdd("walkers", (walker: Walker): void => {
      let isEntering = true;
      entered(walker.id);
      // Neither an entry nor a change of health is a move.
      let timedMs: number | undefined;
      callbacks.onChange(walker, (): void => {
        const sentAtMs = sentMoves.sentAtMs(walker.id, ...stepsOf(walker));
        if (sentAtMs !== undefined && sentAtMs !== timedMs && !isEntering && walker.id !== id)
          heard(walker.id, sentAtMs);
        [timedMs, isEntering] = [sentAtMs, false];
      });
    });
    callbacks.onRemove("walkers", (walker: Walker) => left(walker.id));
    room.onMessage(HIT_ID, (hits: Uint8Array) => received(HIT_ID, hits));
  }

  async function join(options: BotOptions, meter: TrafficMeter): Promise<Bot> {
    const id = ++count;
    const room = await new Client(url.origin).joinOrCreate("world", { id });
    const { events } = room.connection;
    const decode = events.onmessage;
    events.onmessage = (event: { data: ArrayBuffer }): void => {
      meter.received(event.data.byteLength, false);
      if (options.isWatcher) decode(event);
    };
    room.onLeave((code: number) => options.dropped(`closed with code ${code}`));
    if (options.isWatcher) watch(room, id, options);
    const others = (): [number, Position][] =>
      Array.from(room.state.walkers?.values() ?? []).flatMap((walker: Walker) =>
        walker.id === id ? [] : [[walker.id, walker]],
      );
    const bot = {
      id,
      position: { x: 0, y: 0, z: 0, facing: 0 },
      zone: undefined,
      maxError: 0,
      view: () => (options.isWatcher ? new Map(others()) : undefined),
      move(to: Position): void {
        // It stands where the room's quantizing puts it, so that views can be checked exactly.
        const [x, z] = stepsOf(to);
        bot.position = { ...to, x: map.minX + x * stepX, z: map.minZ + z * stepZ };
        options.sentMoves.note(id, x, z);
        room.send("move", [bot.position.x, bot.position.z, to.facing]);
      },
      say(): void {},
      send: (type: number, body: Uint8Array): void => room.sendBytes(type, body),
      close: (): void => room.leave(),
    };
    return bot;
  }
  return { url, protocol: "compact", join };
}
