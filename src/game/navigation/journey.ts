import type { Point, Position } from "../../api/position";
import { heading } from "../movement/walks";
import type { Aim, Goal } from "./navigator";
import type { Terrain } from "./terrain";

export interface JourneyOptions {
  /** With no `y`, a 3D level chooses the floor. */
  readonly to: Point;
  readonly speed: number;
  readonly radius: number | undefined;
  /** Must not throw. */
  readonly onArrive: (() => void) | undefined;
}

/** The goal of `navigateTo`. */
export class Journey implements Goal {
  /** A height and a facing that the game left out are a guess until the path is known. */
  destination: Position;

  constructor(
    readonly terrain: Terrain,
    from: Position,
    public options: JourneyOptions,
    private readonly finish: () => void,
  ) {
    const { x, y = from.y, z, facing = heading(from, options.to) } = options.to;
    this.destination = { x, y, z, facing };
  }

  get speed(): number {
    return this.options.speed;
  }

  /** Whether only the callback differs. */
  isSameAs({ to, speed, radius }: JourneyOptions): boolean {
    return speed === this.speed && radius === this.options.radius && Bun.deepEquals(to, this.options.to);
  }

  aim(): Aim {
    return { to: this.options.to };
  }

  setOut(destination: Position): void {
    this.destination = destination;
  }

  foundNoWay(): void {
    this.finish();
  }

  arrived(): void {
    this.finish();
    this.options.onArrive?.();
  }
}
