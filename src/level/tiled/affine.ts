/** Takes x and y to a·x + c·y + e and b·x + d·y + f. */
export type Affine = readonly [a: number, b: number, c: number, d: number, e: number, f: number];

export const IDENTITY: Affine = [1, 0, 0, 1, 0, 0];
export const TRANSPOSE: Affine = [0, 1, 1, 0, 0, 0];

export function translate(x: number, y: number): Affine {
  return [1, 0, 0, 1, x, y];
}

export function scale(x: number, y: number): Affine {
  return [x, 0, 0, y, 0, 0];
}

/** Clockwise, where y points down. */
export function rotate(degrees: number): Affine {
  const angle = (degrees * Math.PI) / 180;
  return [Math.cos(angle), Math.sin(angle), -Math.sin(angle), Math.cos(angle), 0, 0];
}

/** One after the other, from the first to the last. */
export function chain(...steps: readonly Affine[]): Affine {
  return steps.reduce(
    ([a, b, c, d, e, f]: Affine, [g, h, i, j, k, l]: Affine): Affine => [
      g * a + i * b,
      h * a + j * b,
      g * c + i * d,
      h * c + j * d,
      g * e + i * f + k,
      h * e + j * f + l,
    ],
  );
}

/** `points` holds the x and y of each in turn. */
export function transform(points: readonly number[], [a, b, c, d, e, f]: Affine): number[] {
  const moved: number[] = [];
  for (let at = 0; at < points.length; at += 2) {
    const [x, y] = [points[at] ?? 0, points[at + 1] ?? 0];
    moved.push(a * x + c * y + e, b * x + d * y + f);
  }
  return moved;
}
