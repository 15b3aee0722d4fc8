import { expect, test } from "bun:test";
import { AngleFollower, LinearFollower, SplineFollower } from "ninegrid/client";

const at = (x: number, z = 0) => ({ x, y: 0, z });

test.each([LinearFollower, SplineFollower])(
  "%p meets a moving target on time, and its velocity is its position's slope",
  (Follower) => {
    const follower = new Follower(200);
    follower.follow({ position: at(0), velocity: at(0, 4) }, 0);
    const before = follower.positionAt(1000);
    follower.follow({ position: at(3, 4), velocity: at(10), timeMs: 900 }, 1000);
    expect([before, follower.positionAt(1000), follower.positionAt(1200), follower.velocityAt(1200)]).toEqual([
      at(0, 4),
      before,
      at(6, 4),
      at(10),
    ]);
    for (let nowMs = 1010; nowMs < 1300; nowMs += 20) {
      const [a, b] = [follower.positionAt(nowMs - 0.01), follower.positionAt(nowMs + 0.01)];
      expect(follower.velocityAt(nowMs).x).toBeCloseTo((b.x - a.x) / 2e-5, 3);
      expect(follower.velocityAt(nowMs).z).toBeCloseTo((b.z - a.z) / 2e-5, 3);
    }
  },
);

test("a linear follower keeps one velocity on its way, and a spline's never jumps", () => {
  const [linear, spline] = [new LinearFollower(), new SplineFollower()];
  for (const follower of [linear, spline]) {
    follower.follow({ position: at(0), velocity: at(5) }, 0);
    follower.follow({ position: at(1) }, 0);
  }
  expect([linear.durationMs, linear.velocityAt(1), linear.velocityAt(99)]).toEqual([100, at(10), at(10)]);
  const midway = spline.velocityAt(40);
  expect([spline.velocityAt(0), spline.velocityAt(99.999).x < 0.01]).toEqual([at(5), true]);
  spline.follow({ position: at(-9), velocity: at(-1) }, 40);
  expect(spline.velocityAt(40).x).toBeCloseTo(midway.x);
});

test("a target stops after its duration, a snap leaves no trail, and a target's vectors may be reused", () => {
  const follower = new SplineFollower();
  const position = at(0);
  follower.follow({ position, velocity: at(10), durationMs: 500 }, 0);
  position.x = 99;
  expect([follower.positionAt(9000), follower.velocityAt(9000)]).toEqual([at(5), at(0)]);
  follower.snap({ position: at(70) }, 9000);
  expect([follower.positionAt(9000), follower.velocityAt(9000)]).toEqual([at(70), at(0)]);
  expect(() => follower.follow({ position: { x: 1, z: 1 } }, 0)).toThrow("finite x, y and z");
  expect(() => new LinearFollower(-1)).toThrow("at least 0");
});

test.each([
  [350, 10, 0, 200],
  [10, 350, 0, -200],
  [0, 450, 45, 900],
])("an angle goes from %d to %d by way of %d", (from, to, midway, velocity) => {
  const follower = new AngleFollower();
  follower.follow(from, 0);
  follower.follow(to, 0);
  expect([0, 50, 100].map((nowMs) => follower.angleAt(nowMs))).toEqual([from, midway, to % 360]);
  expect([follower.velocityAt(50), follower.velocityAt(100)]).toEqual([velocity, 0]);
});
