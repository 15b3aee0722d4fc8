// The same world as a Colyseus room: a StateView for each client's nine cells, quantized fields, and the default patch rate.

import { Room, Server } from "@colyseus/core";
import { Encoder, StateView, schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

const MAP = { minX: 85, minZ: 75, size: 325, cellX: 32, cellZ: 16, columns: 10, rows: 20 };
const Walker = schema(
  {
    id: t.uint16(),
    x: t.quantized({ min: MAP.minX, max: MAP.minX + MAP.size }),
    z: t.quantized({ min: MAP.minZ, max: MAP.minZ + MAP.size }),
    facing: t.quantized({ min: 0, max: 360, mode: "wrap", bits: 8 }),
  },
  "Walker",
);
const World = schema({ walkers: t.map(Walker).view() }, "World");
// The default of a few kilobytes would be outgrown, with a warning, in the middle of a run.
Encoder.BUFFER_SIZE = 4 * 1024 * 1024;

function cellOf(x, z) {
  const column = Math.min(Math.floor((x - MAP.minX) / MAP.cellX), MAP.columns - 1);
  return Math.min(Math.floor((z - MAP.minZ) / MAP.cellZ), MAP.rows - 1) * MAP.columns + column;
}

const cells = Array.from({ length: MAP.columns * MAP.rows }, (_, cell) => cell);
const apart = (a, b) =>
  Math.max(
    Math.abs((a % MAP.columns) - (b % MAP.columns)),
    Math.abs(Math.floor(a / MAP.columns) - Math.floor(b / MAP.columns)),
  );
const AROUND = cells.map((cell) => new Set(cells.filter((other) => apart(cell, other) <= 1)));
const NOWHERE = new Set();

class WorldRoom extends Room {
  state = new World();
  occupants = cells.map(() => new Set());
  messages = {
    move: (client, [x, z, facing]) => {
      const { walker } = client.userData;
      walker.x = x;
      walker.z = z;
      walker.facing = facing;
      this.enter(client, cellOf(x, z));
    },
  };

  onJoin(client, { id }) {
    const walker = new Walker({ id, x: MAP.minX, z: MAP.minZ, facing: 0 });
    this.state.walkers.set(String(id), walker);
    client.view = new StateView();
    client.userData = { walker, cell: undefined };
  }

  onLeave(client) {
    this.enter(client, undefined);
    this.state.walkers.delete(String(client.userData.walker.id));
  }

  /** Only the cells that come into sight or go out of it are looked at. */
  enter(client, cell) {
    const { cell: old } = client.userData;
    if (cell === old) return;
    const [before, after] = [AROUND[old] ?? NOWHERE, AROUND[cell] ?? NOWHERE];
    this.occupants[old]?.delete(client);
    this.pair(client, before.difference(after), "remove");
    this.pair(client, after.difference(before), "add");
    this.occupants[cell]?.add(client);
    client.userData.cell = cell;
  }

  pair(client, among, verb) {
    for (const cell of among) {
      for (const other of this.occupants[cell]) {
        client.view[verb](other.userData.walker);
        other.view[verb](client.userData.walker);
      }
    }
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false });
server.define("world", WorldRoom);
await server.listen(0, "127.0.0.1");
console.log(`${transport.server.address().port}`);
