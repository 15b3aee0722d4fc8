/** Takes a point to a·x + c·y + e and b·x + d·y + f. */
export interface Affine {
  readonly a: number;
  readonly b: number;
  readonly c: number;
  readonly d: number;
  readonly e: number;
  readonly f: number;
}

export const IDENTITY: Affine = linear(1, 0, 0, 1);
export const TRANSPOSE: Affine = linear(0, 1, 1, 0);

export function linear(a: number, b: number, c: number, d: number): Affine {
  return { a, b, c, d, e: 0, f: 0 };
}

export function translate(x: number, y: number): Affine {
  return { a: 1, b: 0, c: 0, d: 1, e: x, f: y };
}

export function scale(x: number, y: number): Affine {
  return linear(x, 0, 0, y);
}

/** Clockwise, where y points down. */
export function rotate(degrees: number): Affine {
  const angle = (degrees * Math.PI) / 180;
  return linear(Math.cos(angle), Math.sin(angle), -Math.sin(angle), Math.cos(angle));
}

/** One after the other, from the first to the last. */
export function chain(...steps: readonly Affine[]): Affine {
  return steps.reduce(
    (first: Affine, { a, b, c, d, e, f }: Affine): Affine => ({
      a: a * first.a + c * first.b,
      b: b * first.a + d * first.b,
      c: a * first.c + c * first.d,
      d: b * first.c + d * first.d,
      e: a * first.e + c * first.f + e,
      f: b * first.e + d * first.f + f,
    }),
  );
}

/** `points` holds the x and y of each in turn. */
export function transform(points: readonly number[], { a, b, c, d, e, f }: Affine): number[] {
  const moved: number[] = [];
  for (let at = 0; at < points.length; at += 2) {
    const x = points[at] ?? 0;
    const y = points[at + 1] ?? 0;
    moved.push(a * x + c * y + e, b * x + d * y + f);
  }
  return moved;
}
