import type { Entity, WorldCell } from "./entity";
import type { Message, Viewer } from "./viewer";

/** What happened since the last flush. All its work is in proportion to that, and none to the map. */
export class Changes {
  /** During a flush: the cells that hold a viewer and have a change in sight. */
  readonly watchingCells: WorldCell[] = [];
  readonly viewersWithMail: Viewer[] = [];
  private readonly entities: Entity[] = [];
  private readonly cells: WorldCell[] = [];

  constructor(private readonly requestFlush: () => void) {}

  noteEntity(entity: Entity): void {
    if (entity.isChanged) return;
    entity.isChanged = true;
    this.entities.push(entity);
    this.requestFlush();
  }

  noteCell(cell: WorldCell): void {
    if (cell.content.isChanged) return;
    cell.content.isChanged = true;
    this.cells.push(cell);
  }

  post(viewer: Viewer, message: Message): void {
    if (viewer.mail.push(message) > 1) return;
    this.viewersWithMail.push(viewer);
    this.requestFlush();
  }

  /** Sorts the changes into their cells for `publish` to read, then makes them what clients know. */
  flush(publish: (changes: Changes) => void): void {
    for (const entity of this.entities) this.fileByCell(entity);
    for (const cell of this.cells) this.findWatchers(cell);
    try {
      publish(this);
    } finally {
      this.commit();
    }
  }

  private fileByCell(entity: Entity): void {
    const { cell, shownCell } = entity;
    if (cell !== shownCell) {
      shownCell?.content.departed.push(entity);
      cell?.content.arrived.push(entity);
    }
    if (entity.hasMoved) cell?.content.moved.push(entity);
  }

  private findWatchers(changed: WorldCell): void {
    for (const cell of changed.around) {
      if (cell.content.seesChange || cell.content.viewers.length === 0) continue;
      cell.content.seesChange = true;
      this.watchingCells.push(cell);
    }
  }

  private commit(): void {
    for (const entity of this.entities) {
      entity.shownCell = entity.cell;
      entity.hasMoved = entity.isChanged = false;
    }
    for (const cell of this.cells) {
      const { content } = cell;
      empty(content.arrived);
      empty(content.departed);
      empty(content.moved);
      content.isChanged = false;
      if (content.entities.length === 0) cell.grid.release(cell);
    }
    for (const cell of this.watchingCells) cell.content.seesChange = false;
    for (const viewer of this.viewersWithMail) empty(viewer.mail);
    empty(this.entities);
    empty(this.cells);
    empty(this.watchingCells);
    empty(this.viewersWithMail);
  }
}

/** Assigning to `length` is a slow call and frees the array's storage; popping is neither. */
export function empty(list: unknown[]): void {
  while (list.length > 0) list.pop();
}
