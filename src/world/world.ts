import { Grid, type GridMap, removeUnordered } from "../aoi/grid";
import type { Position } from "../wire/position";
import { Changes } from "./changes";
import { CellContent, Entity, type WorldCell, type WorldGrid } from "./entity";
import type { Message, Viewer } from "./viewer";

/** The classic protocol carries ids as int32. */
const MAX_ENTITY_ID: number = 2 ** 31 - 1;

/** Where everything is. Each method takes effect at once, and clients hear of it at the next flush. */
export class World {
  readonly changes: Changes;
  readonly grid: WorldGrid;
  private readonly entities: Map<number, Entity> = new Map();
  private readonly viewers: Set<Viewer> = new Set();
  private lastId: number = 0;

  constructor(map: GridMap, requestFlush: () => void) {
    this.grid = new Grid(map, () => new CellContent());
    this.changes = new Changes(requestFlush);
  }

  spawn(position: Position, viewer?: Viewer): Entity {
    const entity = new Entity(this.nextId(), viewer);
    this.entities.set(entity.id, entity);
    if (viewer) {
      viewer.entity = entity;
      this.viewers.add(viewer);
    }
    this.place(entity, position);
    return entity;
  }

  move(entity: Entity, position: Position): void {
    entity.hasMoved = true;
    this.place(entity, position);
  }

  despawn(entity: Entity): void {
    this.entities.delete(entity.id);
    if (entity.viewer) this.viewers.delete(entity.viewer);
    this.enterCell(entity, undefined);
  }

  send(viewer: Viewer, message: Message): void {
    this.changes.post(viewer, message);
  }

  sendToAll(message: Message): void {
    for (const viewer of this.viewers) this.changes.post(viewer, message);
  }

  /** To everyone who sees `about`, its own client included. */
  sendNearby(about: Entity, id: number, body: Uint8Array): void {
    const message: Message = { id, body, about };
    for (const cell of about.cell?.around ?? []) {
      for (const viewer of cell.content.viewers) this.changes.post(viewer, message);
    }
  }

  private place(entity: Entity, { x, y, z, facing }: Position): void {
    entity.x = this.grid.clampX(x);
    entity.y = y;
    entity.z = this.grid.clampZ(z);
    entity.facing = facing;
    this.enterCell(entity, this.grid.cellAt(x, z));
  }

  private enterCell(entity: Entity, cell: WorldCell | undefined): void {
    const { cell: previous, viewer } = entity;
    this.changes.noteEntity(entity);
    if (cell) this.changes.noteCell(cell);
    if (cell === previous) return;
    if (previous) {
      this.changes.noteCell(previous);
      removeUnordered(previous.content.entities, entity);
      if (viewer) removeUnordered(previous.content.viewers, viewer);
    }
    entity.cell = cell;
    cell?.content.entities.push(entity);
    if (viewer) cell?.content.viewers.push(viewer);
  }

  private nextId(): number {
    do this.lastId = (this.lastId % MAX_ENTITY_ID) + 1;
    while (this.entities.has(this.lastId));
    return this.lastId;
  }
}
