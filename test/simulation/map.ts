export const CELL = 16;
const spawn = { minX: 20, maxX: 40, minZ: 20, maxZ: 40 };
export const MAP = { minX: 0, maxX: 16 * CELL, minZ: 0, maxZ: 5 * CELL, cellX: CELL, cellZ: CELL, spawn };
export const NEARBY = 40;
/** Each node has a trigger here. It lies across the borders of their areas. */
export const YARD = { minX: 60, maxX: 200, minZ: 20, maxZ: 60 };
