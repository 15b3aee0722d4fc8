import type { Entity, WorldCell } from "./entity";

/** What happened since the last flush. All its work is in proportion to that, and none to the map. */
export class Changes {
  /** During a flush: the cells that hold a player and have a change in sight. */
  readonly watchingCells: WorldCell[] = [];
  readonly entities: Entity[] = [];
  private readonly cells: WorldCell[] = [];

  constructor(private readonly requestFlush: () => void) {}

  /** Call it before and after a change of cell, so that both cells are noted. */
  note(entity: Entity): void {
    if (entity.cell) this.noteCell(entity.cell);
    if (entity.isChanged) return;
    entity.isChanged = true;
    this.entities.push(entity);
    this.requestFlush();
  }

  private noteCell(cell: WorldCell): void {
    if (cell.content.isChanged) return;
    cell.content.isChanged = true;
    this.cells.push(cell);
  }

  /** Sorts the changes into their cells for `publish` to read, then makes them what clients know. */
  flush(publish: (changes: Changes) => void): void {
    for (const entity of this.entities) this.fileByCell(entity);
    for (const cell of this.cells) this.findWatchers(cell);
    publish(this);
    this.commit();
  }

  private fileByCell(entity: Entity): void {
    const now = entity.cell?.content;
    const before = entity.shownCell?.content;
    if (entity.hasShifted) {
      before?.departed.push(entity);
      now?.arrived.push(entity);
    }
    const isPublic = entity.visibility === "all";
    if (entity.hasMoved) (isPublic ? now?.moved : now?.movedInSecret)?.push(entity);
    if (isPublic && entity.shownVisibility === "all") return;
    if (now) now.hasSecret = true;
    if (before) before.hasSecret = true;
  }

  private findWatchers(changed: WorldCell): void {
    for (const cell of changed.around) {
      if (cell.content.seesChange || cell.content.players.length === 0) continue;
      cell.content.seesChange = true;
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
      const { content } = cell;
      empty(content.arrived);
      empty(content.departed);
      empty(content.moved);
      empty(content.movedInSecret);
      content.isChanged = content.hasSecret = false;
      if (content.entities.length === 0) cell.grid.release(cell);
    }
    for (const cell of this.watchingCells) cell.content.seesChange = false;
    empty(this.entities);
    empty(this.cells);
    empty(this.watchingCells);
  }
}

/** Assigning to `length` is a slow call and frees the array's storage; popping is neither. */
export function empty(list: unknown[]): void {
  while (list.length > 0) list.pop();
}
