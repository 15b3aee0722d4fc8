// Queries about a player's own screen, for judging its attacks.

import type { EntityRef, RayHit } from "../../api/entities";
import type { Position, Vector } from "../../api/position";
import type { Geometry } from "../../level/geometry";
import { lengthOf } from "../../level/walls";
import { circleHit, difference, shifted } from "../../motion/predict";
import type { Entity, PlayerEntity } from "../../world/entity";
import { maySee } from "../../world/sight";
import { freePlace } from "../movement/free-place";
import { refOf } from "../node/population";

/** An entity that is now further than this from a place is not looked for there. Only a teleport goes so far in a rewind. */
const MAX_REWOUND_DISTANCE: number = 24;

export interface Screen {
  readonly entity: PlayerEntity;
  /** Where the player is, as its client last said. */
  readonly eye: Position;
  readonly walls: Geometry | undefined;
  positionOf(other: Entity): Position;
}

/** `drawn` gives where the client drew an entity, if that is known. */
export function screenOf(
  entity: PlayerEntity,
  eye: Position,
  walls: Geometry | undefined,
  drawn: (other: Entity) => Position | undefined,
): Screen {
  function positionOf(other: Entity): Position {
    const { x, y, z, facing } = other;
    const seen = drawn(other) ?? { x, y, z, facing };
    // As the client does, for what smoothing has put in a wall.
    return walls?.isFlat && walls.isWalkable(other, 0) ? freePlace(seen, seen, walls) : seen;
  }
  return { entity, eye, walls, positionOf };
}

export function positionSeen(screen: Screen, other: EntityRef): Position {
  if (typeof other?.id !== "number") throw new TypeError("positionSeen takes an entity, or a reference to one");
  if (other.id === screen.entity.id) return screen.eye;
  for (const cell of screen.entity.cell?.around ?? []) {
    const entity = cell.entities.find(({ id }: Entity) => id === other.id);
    if (entity) return screen.positionOf(entity);
  }
  return other.position;
}

/** Nearest first. */
export function nearbySeen(screen: Screen, radius: number): EntityRef[] {
  const { eye, walls } = screen;
  return seenWithin(screen, radius)
    .map(([other, position]) => ({ other, position, distance: lengthOf(eye, position) }))
    .filter(({ position, distance }) => distance <= radius && !walls?.raycast(eye, position, 0))
    .sort((a, b) => a.distance - b.distance)
    .map(({ other }) => refOf(other));
}

export function raycastSeen(
  screen: Screen,
  to: Vector,
  radius: number,
  canHit: (other: EntityRef) => unknown,
): RayHit | undefined {
  const { eye, walls } = screen;
  const wall = walls?.raycast(eye, to, 0);
  const end = wall ?? to;
  const hits = seenWithin(screen, lengthOf(eye, end) + radius).flatMap(([other, position]) => {
    const share = circleHit(eye, end, position, radius);
    return share === undefined ? [] : { other, position, share };
  });
  for (const { other, position, share } of hits.sort((a, b) => a.share - b.share)) {
    const { x, y, z } = shifted(eye, difference(end, eye), share);
    const point = { x, y, z };
    // A body may reach through a thin wall, or stand on another floor.
    if (!walls?.raycast(point, position, 0) && canHit(refOf(other))) return { point, entity: refOf(other) };
  }
  return wall && { point: wall, entity: undefined };
}

function seenWithin(screen: Screen, radius: number): [Entity, Position][] {
  const { entity, eye } = screen;
  const found: [Entity, Position][] = [];
  for (const cell of entity.cell?.around ?? []) {
    for (const other of cell.entities) {
      const isNear = lengthOf(eye, other) <= radius + MAX_REWOUND_DISTANCE;
      if (isNear && other !== entity && !other.isProjectile && maySee(entity, other))
        found.push([other, screen.positionOf(other)]);
    }
  }
  return found;
}
