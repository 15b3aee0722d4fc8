// The same world as a Colyseus room: a StateView for each client's nine cells, quantized fields, and the default patch rate.
// Its argument is JSON: the map, and for a fight the rules of bench/games/fight.ts.

import { Room, Server } from "@colyseus/core";
import { Encoder, StateView, schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

const { map: MAP, fight: FIGHT } = JSON.parse(process.argv[2]);
const [COLUMNS, ROWS] = [Math.floor((MAP.maxX - MAP.minX) / MAP.cellX), Math.floor((MAP.maxZ - MAP.minZ) / MAP.cellZ)];
/** Monsters step as often as players do. */
const MONSTER_STEP_MS = 100;
/** A monster's id is its player's plus this. */
const MONSTER_IDS = 32_768;

const Walker = schema(
  {
    id: t.uint16(),
    x: t.quantized({ min: MAP.minX, max: MAP.maxX }),
    z: t.quantized({ min: MAP.minZ, max: MAP.maxZ }),
    facing: t.quantized({ min: 0, max: 360, mode: "wrap", bits: 8 }),
    health: t.uint8(),
  },
  "Walker",
);
const World = schema({ walkers: t.map(Walker).view() }, "World");
// The default of a few kilobytes would be outgrown, with a warning, in the middle of a run.
Encoder.BUFFER_SIZE = 4 * 1024 * 1024;

function cellOf(x, z) {
  const column = Math.min(Math.floor((x - MAP.minX) / MAP.cellX), COLUMNS - 1);
  return Math.min(Math.floor((z - MAP.minZ) / MAP.cellZ), ROWS - 1) * COLUMNS + column;
}

const cells = Array.from({ length: COLUMNS * ROWS }, (_, cell) => cell);
const apart = (a, b) =>
  Math.max(Math.abs((a % COLUMNS) - (b % COLUMNS)), Math.abs(Math.floor(a / COLUMNS) - Math.floor(b / COLUMNS)));
const AROUND = cells.map((cell) => new Set(cells.filter((other) => apart(cell, other) <= 1)));
const NOWHERE = new Set();
const between = (min, max) => min + Math.random() * (max - min);

class WorldRoom extends Room {
  state = new World();
  /** Each cell's entities. An entity is its synchronized `walker`, with what only the server needs. */
  occupants = cells.map(() => new Set());
  monsters = new Set();
  /** The hits in each cell since the last patch. */
  hits = cells.map(() => []);
  messages = { move: (client, [x, z, facing]) => this.move(client.userData.player, x, z, facing) };

  onCreate() {
    if (!FIGHT) return;
    this.onMessageBytes(FIGHT.attackId, (client, attack) => this.attack(client.userData.player, attack));
    this.clock.setInterval(() => this.stepMonsters(), MONSTER_STEP_MS);
  }

  onJoin(client, { id }) {
    client.view = new StateView();
    client.userData = { player: this.add(id, client.view), monster: FIGHT && this.addMonster(MONSTER_IDS + id) };
  }

  onLeave({ userData: { player, monster } }) {
    for (const entity of monster ? [player, monster] : [player]) {
      this.enter(entity, undefined);
      this.state.walkers.delete(String(entity.walker.id));
    }
    this.monsters.delete(monster);
  }

  /** Each send is a system call, so a client gets all its hits since the last patch in one message. */
  onBeforePatch() {
    if (!FIGHT) return;
    const seen = AROUND.map((around) => Buffer.concat([...around].flatMap((cell) => this.hits[cell])));
    for (const client of this.clients) {
      const hits = seen[client.userData?.player.cell];
      if (hits?.length > 0) client.sendBytes(FIGHT.hitId, hits);
    }
    for (const hits of this.hits) hits.length = 0;
  }

  add(id, view) {
    const walker = new Walker({ id, x: MAP.minX, z: MAP.minZ, facing: 0, health: FIGHT?.health });
    this.state.walkers.set(String(id), walker);
    return { walker, view, cell: undefined, x: 0, z: 0, course: undefined };
  }

  addMonster(id) {
    const monster = this.add(id, undefined);
    this.move(monster, between(MAP.minX, MAP.maxX), between(MAP.minZ, MAP.maxZ), 0);
    this.monsters.add(monster);
    return monster;
  }

  stepMonsters() {
    for (const monster of this.monsters) {
      const near = (at, min, max) => between(Math.max(min, at - FIGHT.maxWalk), Math.min(max, at + FIGHT.maxWalk));
      monster.course ??= {
        x: near(monster.x, MAP.minX, MAP.maxX),
        z: near(monster.z, MAP.minZ, MAP.maxZ),
        step: (between(FIGHT.minSpeed, FIGHT.maxSpeed) * MONSTER_STEP_MS) / 1000,
      };
      const [dx, dz] = [monster.course.x - monster.x, monster.course.z - monster.z];
      const share = Math.min(1, monster.course.step / Math.hypot(dx, dz));
      this.move(monster, monster.x + dx * share, monster.z + dz * share, (Math.atan2(dx, dz) * 180) / Math.PI);
      if (share === 1) monster.course = undefined;
    }
  }

  attack(player, attack) {
    const neighbours = [];
    for (const cell of AROUND[player.cell] ?? NOWHERE)
      for (const other of this.occupants[cell])
        if (other !== player && (other.x - player.x) ** 2 + (other.z - player.z) ** 2 <= FIGHT.reach ** 2)
          neighbours.push(other);
    const { walker, cell } = neighbours[Math.floor(Math.random() * neighbours.length)] ?? player;
    walker.health = walker.health - 1 || FIGHT.health;
    const hit = Buffer.allocUnsafe(12);
    hit.set(attack);
    hit.writeUInt32LE(player.walker.id, 4);
    hit.writeUInt32LE(walker.id, 8);
    this.hits[cell]?.push(hit);
  }

  move(entity, x, z, facing) {
    const { walker } = entity;
    walker.x = entity.x = x;
    walker.z = entity.z = z;
    walker.facing = facing;
    this.enter(entity, cellOf(x, z));
  }

  /** Only the cells that come into sight or go out of it are looked at. */
  enter(entity, cell) {
    const { cell: old } = entity;
    if (cell === old) return;
    const [before, after] = [AROUND[old] ?? NOWHERE, AROUND[cell] ?? NOWHERE];
    this.occupants[old]?.delete(entity);
    this.pair(entity, before.difference(after), "remove");
    this.pair(entity, after.difference(before), "add");
    this.occupants[cell]?.add(entity);
    entity.cell = cell;
  }

  pair(entity, among, verb) {
    for (const cell of among) {
      for (const other of this.occupants[cell]) {
        entity.view?.[verb](other.walker);
        other.view?.[verb](entity.walker);
      }
    }
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false });
server.define("world", WorldRoom);
await server.listen(0, "127.0.0.1");
console.log(`${transport.server.address().port}`);
