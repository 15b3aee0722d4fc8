import { expect, test } from "bun:test";
import fc from "fast-check";
import { predict } from "../../src/motion/predict";
import { Entity } from "../../src/world/entity";
import { Timeline } from "../../src/world/timeline";
import { World } from "../../src/world/world";

const MAP = { minX: -20, maxX: 55, minZ: 0, maxZ: 30, cellX: 16, cellZ: 8 };
const speed = fc.oneof(fc.constant(0), fc.integer({ min: -80, max: 80 }));
const order = fc.record({
  who: fc.nat(4),
  x: fc.integer({ min: MAP.minX, max: MAP.maxX }),
  z: fc.integer({ min: MAP.minZ, max: MAP.maxZ }),
  velocity: fc.record({ x: speed, y: speed, z: speed }),
  durationMs: fc.oneof(fc.constant(0), fc.nat(1200)),
  waitsMs: fc.array(fc.nat(200)),
});

test("an entity on a course is where stepping would put it, in the cell that holds it, and rests at the end", () => {
  const property = fc.property(fc.array(order, { size: "medium" }), (orders) => {
    const world = new World(() => {}, { maxBytes: 1e6, flushNow() {} });
    const [grid, timeline] = [world.createGrid(MAP), new Timeline(100, () => {})];
    const entities = Array.from({ length: 5 }, (_, id) => new Entity(id, "orc", grid, undefined));
    const motions = new Map();
    for (const entity of entities) world.show(entity);
    for (const { who, x, z, velocity, durationMs, waitsMs } of orders) {
      const motion = { position: { x, y: 1, z, facing: who }, velocity, timeMs: timeline.timeMs, durationMs };
      motions.set(entities[who], motion);
      world.follow(entities[who], motion, timeline, motion.timeMs);
      for (const waitMs of waitsMs) {
        world.advance(timeline, timeline.timeMs + waitMs);
        for (const [entity, each] of motions) {
          const expected = grid.clamp(predict(each, timeline.timeMs));
          for (const axis of ["x", "y", "z"]) expect(entity[axis]).toBeCloseTo(expected[axis], 9);
          expect(grid.isIn(entity.cell, entity.x, entity.z) && entity.cell.entities.includes(entity)).toBe(true);
          expect(entity.motion.durationMs > 0).toBe(timeline.timeMs < each.timeMs + each.durationMs);
        }
      }
    }
    world.advance(timeline, timeline.timeMs + 1200);
    expect(timeline.isEmpty).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
