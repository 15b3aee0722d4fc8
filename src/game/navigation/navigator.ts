import type { Point, Position, Vector } from "../../api/position";
import type { Doors } from "../../level/geometry";
import { lengthOf } from "../../level/walls";
import type { Entity } from "../../world/entity";
import { heading, placeOf, type Walks } from "../movement/walks";
import type { Plan, Planned, Planner } from "./planner";
import { cutAtDoors, lengthAlong, type Path, restFrom, shortened } from "./polyline";
import type { Terrain } from "./terrain";

/** What any plan costs, with the start of its walk, in about microseconds. */
const PLAN_WORK: number = 6;
/** A walker this near to a path is on it. */
const ON_PATH: number = 1e-6;
/** A walker keeps this much further from a door than its radius, so that even a point stops outside it. */
const DOOR_MARGIN: number = 1 / 32;

/** Where a walker should go next. */
export interface Aim {
  /** With no `facing`, it ends facing ahead. */
  readonly to: Point;
  /** How far before that point it stops, if its last straight piece is that long. */
  readonly stopShort?: number;
  /** It goes more slowly if it would arrive sooner than this. */
  readonly minMs?: number;
}

/** What a game has told a walker to do. */
export interface Goal {
  readonly terrain: Terrain;
  readonly speed: number;
  /** What the game is told, if it is not the end of the current walk. */
  readonly destination: Position | undefined;
  /** A place to which the walker needs a clear line from the end of its walk. */
  readonly watched?: Vector;
  /** `mustChange` says that the current walk, if any, does not lead to the last aim. */
  aim(from: Vector, mustChange: boolean): Aim | "stand" | "carry on";
  setOut(destination: Position, length: number): void;
  foundNoWay(): void;
  arrived(): void;
  /** Another goal takes its place, or none. */
  end?(): void;
}

/** Turns one entity's goal into walks. Until a new path is ready, the entity keeps to its old one. */
export class Navigator implements Planned {
  /** The goal has changed, or a door has cut the walk short, since the last plan began. */
  isOutdated: boolean = true;
  /** A path that has been found, while the walker looks for its way onto it. */
  private found: Path | undefined;

  constructor(
    readonly entity: Entity,
    public goal: Goal,
    private readonly walks: Walks,
    private readonly planner: Planner,
  ) {}

  /** A plan for the old goal is still finished and walked, or a goal that changes in every tick might never get one. */
  replaceGoal(goal: Goal): void {
    this.goal.end?.();
    this.goal = goal;
    this.isOutdated = true;
  }

  /** The doors have just closed. The walker goes no further than the first that is in its way. */
  noteDoors(doors: Doors): void {
    const { entity, walks } = this;
    const { terrain, watched } = this.goal;
    const radius = terrain.radius + DOOR_MARGIN;
    if (this.found && cutAtDoors(this.found, doors, radius)) this.found = undefined;
    const path = [placeOf(entity), ...walks.ahead(entity)];
    const open = cutAtDoors(path, doors, radius);
    if (open) this.walk(open, walks.of(entity)?.speed ?? 0);
    if (open || (watched && cutAtDoors([...path.slice(-1), watched], doors, 0))) this.isOutdated = true;
  }

  *plan(): Plan {
    const { entity, goal, isOutdated } = this;
    const { terrain } = goal;
    this.isOutdated = false;
    this.planner.charge(PLAN_WORK);
    const start = placeOf(entity);
    const exit = terrain.exitFrom(start);
    const aim = goal.aim(exit ?? start, isOutdated);
    if (aim === "carry on") return;
    const found = aim === "stand" ? undefined : yield* terrain.search(exit ?? start, aim.to);
    if (aim === "stand" || found === undefined) {
      if (goal !== this.goal) return;
      this.walk(exit && lengthOf(start, entity) === 0 ? [start, exit] : [], goal.speed);
      if (aim !== "stand") goal.foundNoWay();
      return;
    }
    const path = yield* this.join(shortened(exit ? [start, ...found] : found, aim.stopShort ?? 0), terrain);
    if (path === undefined) {
      this.isOutdated = true;
      return;
    }
    const length = lengthAlong(path);
    const speed = aim.minMs && length > 0 ? Math.min(goal.speed, (1000 * length) / aim.minMs) : goal.speed;
    const destination = this.walk(path, speed, aim.to.facing, () => goal === this.goal && goal.arrived());
    if (destination) goal.setOut(destination, length);
  }

  /** The walker may have gone on during the search. It takes up the path where that is nearest, and not at its start. */
  private *join(found: Path, terrain: Terrain): Generator<number, Path | undefined, void> {
    for (let path = found; ; ) {
      const here = placeOf(this.entity);
      if (lengthOf(here, path[0] ?? here) === 0) return path;
      const { rest, gap } = restFrom(path, here);
      if (gap <= ON_PATH) return [here, ...rest];
      this.found = rest;
      const link = yield* terrain.search(here, rest[0] ?? here);
      const isStillOpen = this.found !== undefined;
      this.found = undefined;
      if (!link || !isStillOpen) return undefined;
      path = [...link, ...rest.slice(1)];
    }
  }

  /** Returns where the walk ends. With no second point, the walker stands. */
  private walk(path: Path, speed: number, facing?: number, onArrive?: () => void): Position | undefined {
    const { entity, walks } = this;
    const [last, end] = path.slice(-2);
    if (!last || !end) return void walks.end(entity);
    const destination = { ...placeOf(end), facing: facing ?? heading({ ...last, facing: entity.facing }, end) };
    walks.start(entity, { zone: this.goal.terrain.zone, corners: path.slice(1, -1), destination, speed, onArrive });
    return destination;
  }
}
