// Queries about a player's own screen, for judging its attacks.

import type { EntityRef, RayHit, RayOptions } from "../../api/entities";
import type { Area } from "../../api/map";
import type { Point, Position } from "../../api/position";
import { checkKeys } from "../../base/checks";
import { overlaps } from "../../level/area-index";
import { contactShare, firstWall, lineOfFire } from "../../level/contact";
import type { Geometry } from "../../level/geometry";
import { boxAround, lengthOf } from "../../level/walls";
import { between } from "../../motion/predict";
import type { Entity, PlayerEntity } from "../../world/entity";
import { maySee } from "../../world/sight";
import { checkAnswer, checkPlace, checkRadius } from "../hooks/arguments";
import { freePlace } from "../movement/free-place";
import { refOf } from "../node/population";
import type { Controller } from "./controller";

const DEFAULT_RADIUS: number = 0.5;

export interface Screen {
  readonly entity: PlayerEntity;
  /** Where its own screen had the player. */
  readonly eye: Position;
  readonly walls: Geometry | undefined;
  positionOf(other: Entity): Position;
  /** False only if it was not drawn there. It costs far less than `positionOf`. */
  mayBeIn(other: Entity, area: Area): boolean;
}

/** For a message that arrived at that time. With no controller, the screen is taken to show the present. */
export function screenOf(
  entity: PlayerEntity,
  eye: Position,
  walls: Geometry | undefined,
  controller: Controller | undefined,
  arrivedAtMs: number,
): Screen {
  function positionOf(other: Entity): Position {
    const { x, y, z, facing } = other;
    const seen = controller?.positionSeen(other, arrivedAtMs) ?? { x, y, z, facing };
    // As the client does, for what smoothing has put in a wall.
    return walls?.isFlat && walls.isWalkable(other, 0) ? freePlace(seen, seen, walls) : seen;
  }
  function mayBeIn(other: Entity, area: Area): boolean {
    return controller?.mayHaveDrawn(other, area, arrivedAtMs) ?? overlaps(boxAround(other, other), area);
  }
  return { entity, eye, walls, positionOf, mayBeIn };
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
  return seenIn(screen, boxAround(eye, eye, radius))
    .map(([other, position]) => ({ other, position, distance: lengthOf(eye, position) }))
    .filter(({ position, distance }) => distance <= radius && !walls?.raycast(eye, position, 0))
    .sort((a, b) => a.distance - b.distance)
    .map(({ other }) => refOf(other));
}

/** It meets a body as a projectile does. */
export function raycastSeen(screen: Screen, to: Point, options: RayOptions): RayHit | undefined {
  const { eye, walls } = screen;
  const { radius, canHit } = checkRayOptions(options);
  const [start, aim] = lineOfFire(walls, eye, checkPlace(to));
  const wall = firstWall(walls, start, aim);
  const end = wall ?? aim;
  const hits = seenIn(screen, boxAround(start, end, radius)).flatMap(([other, position]) => {
    const share = contactShare([start, end], [position, position], radius, walls);
    return share === undefined ? [] : { other, share };
  });
  const hit = hits.sort((a, b) => a.share - b.share).find(({ other }) => checkAnswer("canHit", canHit(refOf(other))));
  if (hit === undefined) return wall && { point: wall, entity: undefined };
  const { x, y, z } = between(start, end, hit.share);
  return { point: { x, y, z }, entity: refOf(hit.other) };
}

function checkRayOptions(options: RayOptions): Required<RayOptions> {
  if (typeof options !== "object" || options === null)
    throw new TypeError("raycastSeen takes its options second, as in { radius: 0.5 }");
  checkKeys("raycastSeen's options", options, ["radius", "canHit"]);
  const { radius = DEFAULT_RADIUS, canHit = (): boolean => true } = options;
  if (typeof canHit !== "function") throw new TypeError(`the canHit callback must be a function, not ${typeof canHit}`);
  return { radius: checkRadius(radius), canHit };
}

/** It may give some more. */
function seenIn(screen: Screen, area: Area): [Entity, Position][] {
  const { entity } = screen;
  const found: [Entity, Position][] = [];
  for (const cell of entity.cell?.around ?? []) {
    for (const other of cell.entities) {
      if (other !== entity && !other.isProjectile && maySee(entity, other) && screen.mayBeIn(other, area))
        found.push([other, screen.positionOf(other)]);
    }
  }
  return found;
}
