// Random scenes of boxes, held to a model that knows only boxes.

import { expect, test } from "bun:test";
import { join } from "node:path";
import type { Volume } from "../../src/api/level";
import type { Vector } from "../../src/api/position";
import { temporaryFolders } from "../support/folder";
import { seeded, seeds } from "../support/random";
import { box, floor, glb } from "../support/scenes";
import { along, at, lengthOf, openScene } from "./mesh-support";

const SIDE = 24;
const RADIUS = 0.4;
const folder = temporaryFolders();
type Box = Required<Volume>;

async function sceneOf(seed: number) {
  const random = seeded(seed);
  const within = (low: number, high: number) => low + random() * (high - low);
  function randomBox(): Box {
    const sides = [within(0.1, 3), within(1, 10)];
    const [width, depth] = random() < 0.5 ? sides : sides.reverse();
    // Half of the scenes are on a grid, where edges and corners coincide.
    const snap = (value: number) => (seed % 2 ? Math.fround(value) : Math.ceil(value));
    const [minX, minZ] = [snap(within(-1, SIDE - 2)), snap(within(-1, SIDE - 2))];
    return { minX, minZ, maxX: snap(minX + width), maxZ: snap(minZ + depth), minY: 0, maxY: 4 };
  }
  const [walls, closed] = [Array.from({ length: 14 }, randomBox), Array.from({ length: 5 }, randomBox)];
  const nodes = walls.map(({ minX, minZ, maxX, maxZ }) => box([minX, 0, minZ], [maxX, 4, maxZ]));
  const scene = await openScene(join(folder({ "a.glb": glb([floor(SIDE), ...nodes]) }), "a.glb"));
  for (const door of closed) scene.doors.add(door);
  const boxes = [...walls, ...closed];
  const gapAt = ({ x, z }: Vector) =>
    Math.min(...boxes.map((b) => Math.hypot(Math.max(b.minX - x, 0, x - b.maxX), Math.max(b.minZ - z, 0, z - b.maxZ))));
  const roomAt = (point: Vector) => Math.min(gapAt(point), point.x, point.z, SIDE - point.x, SIDE - point.z);
  function place(room: number) {
    for (;;) {
      const point = at(within(0, SIDE), 0, within(0, SIDE));
      if (roomAt(point) > room) return point;
    }
  }
  return { ...scene, within, boxes, gapAt, roomAt, place };
}

/** Lengths of eight-way walks on a fine grid, from one point to each that has `room` all the way. */
function walksFrom(start: Vector, room: number, roomAt: (point: Vector) => number) {
  const [size, count] = [0.2, SIDE * 5 + 1];
  const indexOf = ({ x, z }: Vector) => Math.round(z / size) * count + Math.round(x / size);
  const lengths = Array.from({ length: count ** 2 }, (_, index) =>
    roomAt(at((index % count) * size, 0, Math.floor(index / count) * size)) >= room ? Infinity : Number.NaN,
  );
  const open = [indexOf(start)];
  lengths[open[0]] = 0;
  for (const index of open)
    for (const [across, down] of [-1, 0, 1].flatMap((a) => [-1, 0, 1].map((b) => [a, b]))) {
      const [next, length] = [index + down * count + across, lengths[index] + Math.hypot(across, down) * size];
      if (!(length < lengths[next] - 1e-9)) continue;
      lengths[next] = length;
      open.push(next);
    }
  return (to: Vector) => lengths[indexOf(to)];
}

test.each(seeds(6))("paths are short, keep clear, and exist when the model's do (seed %d)", async (seed) => {
  const { geometry, findPath, roomAt, place } = await sceneOf(seed);
  const from = place(1);
  const [roomy, tight] = [walksFrom(from, RADIUS + 0.35, roomAt), walksFrom(from, 0.1, roomAt)];
  for (let count = 0; count < 30; count++) {
    const to = place(1);
    const path = findPath(from, to);
    expect(geometry.paths.hasPath(from, to, RADIUS)).toBe(path !== undefined);
    if (roomy(to) < Infinity) expect(path).toBeDefined();
    if (!path) continue;
    expect(tight(to)).toBeLessThan(Infinity);
    expect([path[0], path.at(-1)]).toEqual([from, to]);
    expect(lengthOf(path)).toBeLessThan(roomy(to) * 1.15 + 1);
    expect(Math.min(...along(path, 0.05).map(roomAt))).toBeGreaterThan(RADIUS / 2);
    expect(path.filter(({ y }) => y !== 0)).toEqual([]);
  }
});

test.each(seeds(4))(
  "a path from anywhere free crosses nothing, and the nearest place is free (seed %d)",
  async (seed) => {
    const { geometry, findPath, gapAt, place, within } = await sceneOf(seed);
    for (let count = 0; count < 60; count++) {
      const [from, to] = [place(0), place(0)];
      const path = findPath(from, to);
      expect(geometry.paths.hasPath(from, to, RADIUS)).toBe(path !== undefined);
      if (path) expect(Math.min(...along(path, 0.05).map(gapAt))).toBeGreaterThan(0);
      const anywhere = at(within(0, SIDE), 0, within(0, SIDE));
      if (gapAt(anywhere) === 0) expect(geometry.isWalkable(anywhere, 0)).toBe(false);
      const nearest = geometry.nearestWalkable(anywhere, RADIUS) ?? anywhere;
      expect(geometry.isWalkable(nearest, RADIUS)).toBe(true);
      expect(gapAt(nearest)).toBeGreaterThan(RADIUS / 2);
    }
  },
);

test.each(seeds(4))("a ray stops where the model first touches (seed %d)", async (seed) => {
  const { geometry, gapAt, place, within } = await sceneOf(seed);
  for (let count = 0; count < 60; count++) {
    const radius = count % 2 ? 0 : within(0.1, 0.8);
    const [from, to] = [place(radius), place(0)].map((point) => ({ ...point, y: within(0.5, 3.5) }));
    const hit = geometry.raycast(from, to, radius);
    if (hit) expect(gapAt(hit)).toBeCloseTo(radius, 3);
    const before = along([from, hit ?? to], 0.02).slice(0, -1);
    expect(Math.min(...before.map(gapAt))).toBeGreaterThan(Math.max(0, radius - 0.001));
  }
});

test.each(seeds(4))("a thin player who hugs walls at full speed is never refused (seed %d)", async (seed) => {
  const { geometry, gapAt, roomAt, place, within } = await sceneOf(seed);
  let [position, heading, checked] = [place(0.3), 0, 0];
  const height = seed % 4 < 2 ? 0 : 0.9;
  for (let report = 0; report < 300; report++) {
    const trail = [position];
    for (let frame = 0; frame < 40; frame++) {
      // It keeps turning right, and left only as far as it must.
      heading += report % 10 === 0 ? 0 : -0.2;
      for (let tries = 0; tries < 64; tries++, heading += 0.1) {
        const next = at(position.x + 0.1 * Math.cos(heading), 0, position.z + 0.1 * Math.sin(heading));
        if (roomAt(next) < 0.3) continue;
        trail.push(next);
        position = next;
        break;
      }
    }
    const [from, to] = [trail[0], position].map((point) => ({ ...point, y: height }));
    const chord = along([from, to], 0.05);
    const strays = trail.map(({ x, z }) => Math.min(...chord.map((point) => Math.hypot(point.x - x, point.z - z))));
    if (Math.max(...strays) <= 1.4) {
      expect([from, geometry.checkStep(from, to, 0)]).toEqual([from, to]);
      if (chord.some((point) => gapAt(point) === 0)) checked++;
    }
    if (report % 10 === 9) [position, heading] = [place(0.3), within(0, 7)];
  }
  expect(checked).toBeGreaterThan(0);
});

test.each(seeds(4))("no step or slide gets a player to where it cannot walk (seed %d)", async (seed) => {
  const { geometry, gapAt, place, within } = await sceneOf(seed);
  // Near the floor's edge, there is a way around it.
  const isInland = ({ x, z }: Vector) => Math.min(x, z, SIDE - x, SIDE - z) >= 2;
  let position = place(0.1);
  while (!isInland(position)) position = place(0.1);
  for (let count = 0; count < 300; count++) {
    const from = position;
    const to = at(from.x + within(-3, 3), within(-1, 1), from.z + within(-3, 3));
    if (!isInland(to)) continue;
    const stop = geometry.reach(from, to);
    const predicted = at(
      from.x + (to.x - from.x) * stop,
      from.y + (to.y - from.y) * stop,
      from.z + (to.z - from.z) * stop,
    );
    for (const end of [predicted, geometry.slide(from, to)])
      expect(along([from, end], 0.02).filter((point) => gapAt(point) === 0 || point.y < -0.25)).toEqual([]);
    position = geometry.checkStep(from, to, 0.02) ?? from;
    expect(gapAt(position)).toBeGreaterThan(0);
    expect(position.y).toBeGreaterThanOrEqual(-0.25);
    // Where the straight line is blocked, there must be free ground beside all of it.
    const aside = (point: Vector, by: number) => {
      const share = by / (lengthOf([from, position]) || 1);
      return at(point.x + (position.z - from.z) * share, 0, point.z - (position.x - from.x) * share);
    };
    for (const point of along([from, position], 0.1))
      expect(along([aside(point, -1.5), aside(point, 1.5)], 0.05).some((near) => gapAt(near) > 0)).toBe(true);
  }
});
