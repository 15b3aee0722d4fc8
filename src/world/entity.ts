import type { Cell, Grid } from "../aoi/grid";
import type { Position } from "../wire/position";
import type { Viewer } from "./viewer";

export type WorldGrid = Grid<CellContent>;
export type WorldCell = Cell<CellContent>;

/** Something that stands in the world. Only `World` changes it. */
export class Entity implements Position {
  x: number = 0;
  y: number = 0;
  z: number = 0;
  facing: number = 0;
  /** Where it is now. Undefined once it has despawned. */
  cell: WorldCell | undefined;
  /** Where it was at the last flush, which is all that clients know. Undefined before its first. */
  shownCell: WorldCell | undefined;
  hasMoved: boolean = false;
  isChanged: boolean = false;

  constructor(
    readonly id: number,
    readonly viewer: Viewer | undefined,
  ) {}
}

export class CellContent {
  readonly entities: Entity[] = [];
  /** The viewers of those entities that have one. */
  readonly viewers: Viewer[] = [];

  // Since the last flush. `Changes` fills these when a flush begins, and empties them when it ends.
  readonly arrived: Entity[] = [];
  readonly departed: Entity[] = [];
  readonly moved: Entity[] = [];
  isChanged: boolean = false;
  seesChange: boolean = false;
}
