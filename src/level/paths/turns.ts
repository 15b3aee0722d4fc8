import { NO_PARENT, type NodeTable } from "./node-table";

/** Follows a finished search's parents from one turn to the next. The way to a parent is straight, and then diagonal. */
export class Turns {
  x: number;
  z: number;

  constructor(
    private readonly nodes: NodeTable,
    private node: number,
  ) {
    this.x = nodes.xOf(node);
    this.z = nodes.zOf(node);
  }

  /** Gives false if it was at the end. */
  advance(): boolean {
    const { nodes } = this;
    let headingX = 0;
    let headingZ = 0;
    while (this.node !== NO_PARENT) {
      const spanX = nodes.xOf(this.node) - this.x;
      const spanZ = nodes.zOf(this.node) - this.z;
      const excess = Math.abs(spanX) - Math.abs(spanZ);
      const count = Math.abs(excess || spanX);
      if (count === 0) {
        this.node = nodes.parents[this.node] ?? NO_PARENT;
        continue;
      }
      const stepX = excess < 0 ? 0 : (spanX >> 31) | 1;
      const stepZ = excess > 0 ? 0 : (spanZ >> 31) | 1;
      if ((headingX | headingZ) !== 0 && (stepX !== headingX || stepZ !== headingZ)) return true;
      headingX = stepX;
      headingZ = stepZ;
      this.x += stepX * count;
      this.z += stepZ * count;
    }
    return (headingX | headingZ) !== 0;
  }
}
