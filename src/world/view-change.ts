import { inSight } from "../aoi/grid";
import { empty } from "./changes";
import type { Entity, WorldCell } from "./entity";

/**
 * Who entered and who left a view during this flush. No list of what each client sees is kept:
 * it follows from the cells that the viewer and the others were in, and are in now.
 */
export class ViewChange {
  readonly appeared: Entity[] = [];
  readonly left: Entity[] = [];

  /** For a viewer that went from one cell to another. Everyone who stayed in a cell shares one answer. */
  compute(from: WorldCell | undefined, to: WorldCell): void {
    empty(this.appeared);
    empty(this.left);
    for (const cell of to.around) {
      // In a cell that was already in sight, only an arrival can be new.
      for (const entity of inSight(cell, from) ? cell.content.arrived : cell.content.entities) {
        if (!inSight(entity.shownCell, from)) this.appeared.push(entity);
      }
    }
    if (from === undefined) return;
    for (const cell of from.around) {
      for (const entity of cell.content.departed) {
        if (!inSight(entity.cell, to)) this.left.push(entity);
      }
      if (inSight(cell, to)) continue;
      for (const entity of cell.content.entities) {
        if (entity.shownCell === cell) this.left.push(entity);
      }
    }
  }
}
