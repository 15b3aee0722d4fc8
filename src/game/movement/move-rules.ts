import type { DashAttempt } from "../../api/entities";
import type { Position } from "../../api/position";
import { andThen, type Eventually } from "../../base/eventually";
import { BuiltInId } from "../../protocol/built-in-messages";
import type { Call } from "../hooks/pipeline";
import type { Mover } from "./mover";

/** Runs a move through the game's middleware and rules. */
export interface MoveValidator<Player> {
  /** The game has no middleware or rule for moves, so every move is accepted unchanged. */
  readonly acceptsAll: boolean;
  run(player: Player, call: Call): Eventually<void>;
  allowsDash(player: Player, dash: DashAttempt): Eventually<boolean>;
}

/** Runs the game's rules for one compact player, and notices when the game overrules a move meanwhile. */
export class MoveRules<Player extends Mover = Mover> {
  /** The move that the rules are still running on. */
  pending: { readonly call: Call; readonly to: Position; readonly place: number } | undefined;
  /** The rules are running at this moment, and are not waiting for anything. */
  private isRunning: boolean = false;

  constructor(
    private readonly player: Player,
    private readonly validator: MoveValidator<Player>,
    private readonly places: { readonly placeNumber: number },
  ) {}

  /** False once the game has put the player elsewhere, after which the rest of the rules are skipped. */
  get isPendingStillValid(): boolean {
    return this.pending?.place === this.places.placeNumber;
  }

  /** Whether a `moveTo` call is the rules' verdict on the client's own move. It is compared with that when they end. */
  isOwnMove(point: unknown): boolean {
    return this.isPendingStillValid && (this.isRunning || point === this.pending?.call.content);
  }

  /** Whether that is the place of the move that the rules are running on, which has passed the walls. */
  hasChecked(position: Position): boolean {
    return this.pending !== undefined && isSameGround(this.pending.to, position);
  }

  /** `finish` runs when the rules are done, unless the game has overruled the move meanwhile. */
  attempt(to: Position, isPredicted: boolean, finish: () => Eventually<void>): Eventually<void> {
    const call: Call = { id: BuiltInId.move, name: "move", content: to, isPredicted };
    const place = this.places.placeNumber;
    this.pending = { call, to, place };
    return andThen(this.run(call), (): Eventually<void> => {
      this.pending = undefined;
      if (this.isStillAt(place)) return finish();
    });
  }

  /** As `attempt`, for the rules on dashes. */
  attemptDash(dash: DashAttempt, finish: (isAllowed: boolean) => void): Eventually<void> {
    const place = this.places.placeNumber;
    return andThen(this.validator.allowsDash(this.player, dash), (isAllowed: boolean): void => {
      if (this.isStillAt(place)) finish(isAllowed);
    });
  }

  private isStillAt(place: number): boolean {
    return place === this.places.placeNumber && this.player.entity.stage !== "gone";
  }

  private run(call: Call): Eventually<void> {
    this.isRunning = true;
    try {
      return this.validator.run(this.player, call);
    } finally {
      this.isRunning = false;
    }
  }
}

export function isSameGround(a: Position, b: Position): boolean {
  return a.x === b.x && a.z === b.z;
}
