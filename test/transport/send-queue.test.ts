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
