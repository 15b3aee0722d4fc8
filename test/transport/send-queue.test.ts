import { expect, test } from "bun:test";
import fc from "fast-check";
import { SendQueue } from "../../src/transport/send-queue";

test("bytes come out as they went in, however they are taken", () => {
  const property = fc.property(fc.array(fc.tuple(fc.uint8Array({ size: "medium" }), fc.nat(120))), (steps) => {
    const queue = new SendQueue();
    const model: number[] = [];
    for (const [pushed, taken] of steps) {
      queue.push(pushed);
      model.push(...pushed);
      queue.consume(model.splice(0, taken).length);
      expect([queue.length, [...queue.peek()]]).toEqual([model.length, model]);
    }
  });
  fc.assert(property, { seed: 1 });
});

test("a reader that stays a little behind does not make the buffer grow", () => {
  const queue = new SendQueue();
  queue.push(new Uint8Array(10));
  for (let round = 0; round < 1000; round++) {
    queue.push(new Uint8Array(100));
    queue.consume(100);
  }
  expect(queue.peek().buffer.byteLength).toBeLessThan(500);
});
