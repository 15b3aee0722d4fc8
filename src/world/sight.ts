import type { Entity, WorldCell } from "./entity";
import { inSight } from "./grid";
import type { Sighting } from "./viewer";
import { admits, type GroupNames, NO_GROUPS } from "./visibility";

/** Where a viewer is and which groups it is in, now and at the last flush. */
export interface Viewpoint {
  readonly cell: WorldCell | undefined;
  readonly shownCell: WorldCell | undefined;
  readonly groups: GroupNames;
  readonly shownGroups: GroupNames;
}

/** The viewpoint of anyone who stays in a cell and is in no group. */
export function publicViewFrom(cell: WorldCell | undefined): Viewpoint {
  return { cell, shownCell: cell, groups: NO_GROUPS, shownGroups: NO_GROUPS };
}

export function sightingOf(entity: Entity): Sighting<Entity> {
  const { id, x, y, z, facing, state } = entity;
  return { entity, id, x, y, z, facing, state, wasShown: false };
}

/** Whether `entity` lets `from` see it, wherever the two are. */
export function maySee(from: Viewpoint, entity: Entity): boolean {
  return from === entity || admits(entity.visibility, from.groups);
}

export function sees(from: Viewpoint, entity: Entity): boolean {
  return inSight(from.cell, entity.cell) && maySee(from, entity);
}

export function saw(from: Viewpoint, entity: Entity): boolean {
  return (
    inSight(from.shownCell, entity.shownCell) && (from === entity || admits(entity.shownVisibility, from.shownGroups))
  );
}

/** As `saw`, for a compact client, which sees a wide entity at any distance. */
export function sawCompact(from: Viewpoint, entity: Entity): boolean {
  const { isWide, replication, shownCell, shownVisibility } = entity;
  if (!isWide || shownCell === undefined) return saw(from, entity);
  const isInScope = replication.seenFrom === "world" || shownCell.grid === from.shownCell?.grid;
  return isInScope && (from === entity || admits(shownVisibility, from.shownGroups));
}
