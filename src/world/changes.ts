import { empty } from "../base/lists";
import type { Entity, WorldCell } from "./entity";

/** The changes since the last flush. The cost grows with their number, and not with the size of the map. */
export class Changes {
  /** During a flush: the cells that hold a player and have a change in sight. */
  readonly watchingCells: WorldCell[] = [];
  readonly entities: Entity[] = [];
  private readonly cells: WorldCell[] = [];

  constructor(private readonly requestFlush: () => void) {}

  note(entity: Entity): void {
    if (entity.isChanged) return;
    entity.isChanged = true;
    this.entities.push(entity);
    this.requestFlush();
  }

  /** Any cell that an entity leaves must be noted, so that it is released if it ends up empty. */
  noteCell(cell: WorldCell): void {
    if (cell.isChanged) return;
    cell.isChanged = true;
    this.cells.push(cell);
  }

  /** Sorts the changes into their cells for `publish` to read, then records them as the state that clients know. */
  flush(publish: (changes: Changes) => void): void {
    for (const entity of this.entities) this.fileByCell(entity);
    for (const cell of this.cells) this.findWatchers(cell);
    publish(this);
    this.commit();
  }

  private fileByCell(entity: Entity): void {
    const { cell, shownCell, hasSightChanged } = entity;
    const isPublic = entity.visibility === "all";
    const isHidden = !isPublic || entity.shownVisibility !== "all";
    if (shownCell && hasSightChanged) {
      this.noteCell(shownCell);
      shownCell.departed = append(shownCell.departed, entity);
      shownCell.hasHiddenChange ||= isHidden;
    }
    if (cell === undefined || cell.watchers === 0) return;
    this.noteCell(cell);
    cell.hasHiddenChange ||= isHidden;
    if (hasSightChanged) cell.arrived = append(cell.arrived, entity);
    if (!entity.hasMoved) return;
    if (isPublic) cell.moved = append(cell.moved, entity);
    else cell.movedHidden = append(cell.movedHidden, entity);
  }

  private findWatchers(changed: WorldCell): void {
    if (changed.watchers === 0) return;
    for (const cell of changed.around) {
      if (cell.seesChange || cell.players.length === 0) continue;
      cell.seesChange = true;
      this.watchingCells.push(cell);
    }
  }

  private commit(): void {
    for (const entity of this.entities) {
      entity.shownCell = entity.cell;
      entity.shownVisibility = entity.visibility;
      entity.shownGroups = entity.groups;
      entity.hasMoved = entity.needsCorrection = entity.isChanged = false;
    }
    for (const cell of this.cells) {
      cell.arrived = cell.departed = cell.moved = cell.movedHidden = undefined;
      cell.isChanged = cell.hasHiddenChange = false;
      if (cell.entities.length === 0) cell.grid.release(cell);
    }
    for (const cell of this.watchingCells) cell.seesChange = false;
    empty(this.entities);
    empty(this.cells);
    empty(this.watchingCells);
  }
}

function append(list: Entity[] | undefined, entity: Entity): Entity[] {
  list?.push(entity);
  return list ?? [entity];
}
