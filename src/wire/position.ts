/** A place in a zone. X and Z lie on the ground, Y is height, and facing is in degrees. */
export interface Position {
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly facing: number;
}
