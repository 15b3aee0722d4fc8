import type { Clock } from "../base/clock";
import { type Eventually, isPending, within } from "../base/eventually";
import type { PlayerHandle } from "../game/entities/player";
import type { Faults, Hook } from "../game/hooks/faults";
import type { Hooks } from "../game/hooks/hooks";

export interface PresenceParts {
  readonly settings: { readonly handlerTimeoutMs: number };
  readonly clock: Clock;
  readonly hooks: Hooks;
  readonly faults: Faults;
}

/**
 * Runs one player's onJoined, onDisconnect, onResume, onOut and onIn hooks. They take their turns in its inbox, as its
 * messages do. So none overtakes another or is overtaken by onLeave, even if it awaits.
 */
export class Presence {
  private isLinked: boolean = true;
  /** What the game has been told. */
  private told: "nothing" | "connected" | "disconnected" = "nothing";
  private hasUnqueuedDrop: boolean = false;

  constructor(
    private readonly player: PlayerHandle,
    private readonly parts: PresenceParts,
    private readonly enqueue: (work: () => Eventually<void>) => void,
  ) {}

  get isConnected(): boolean {
    return this.isLinked && this.told !== "disconnected" && !this.player.session.hasEnded;
  }

  /** It stands in the world for the first time. A player whom the server has dropped gets only onLeave. */
  get hasJustArrived(): boolean {
    const { player } = this;
    return this.told === "nothing" && player.entity.cell !== undefined && !player.session.wasDropped;
  }

  /** The caller holds the inbox. */
  runJoinedHooks(): Eventually<void> {
    this.told = "connected";
    return this.run(this.parts.hooks.joined);
  }

  /** For a player who comes from another node, where it has joined. */
  skipJoinedHooks(): void {
    this.told = "connected";
  }

  runInTurn(hook: Hook<[PlayerHandle]> | undefined, before?: () => void): void {
    this.enqueue((): Eventually<void> => {
      before?.();
      return this.run(hook ? [hook] : []);
    });
  }

  noteDrop(): void {
    if (!this.isLinked) return;
    this.isLinked = false;
    this.hasUnqueuedDrop = true;
    // A write may have found the drop, in the middle of a flush.
    queueMicrotask(() => this.queueDrop());
  }

  /** A client may be back before the server has noticed the drop. The game is still told of both. */
  noteResume(): void {
    this.noteDrop();
    this.queueDrop();
    this.isLinked = true;
    this.queueChange("disconnected", "connected", this.parts.hooks.resume);
  }

  private queueDrop(): void {
    if (!this.hasUnqueuedDrop) return;
    this.hasUnqueuedDrop = false;
    this.queueChange("connected", "disconnected", this.parts.hooks.disconnect);
  }

  private queueChange(from: Presence["told"], to: Presence["told"], hooks: readonly Hook<[PlayerHandle]>[]): void {
    this.enqueue((): Eventually<void> => {
      if (this.told !== from || this.player.session.hasEnded) return;
      this.told = to;
      return this.run(hooks);
    });
  }

  /** A hook that fails or times out does not stop the next. */
  private run([hook, ...rest]: readonly Hook<[PlayerHandle]>[]): Eventually<void> {
    const { player, parts } = this;
    if (hook === undefined || !player.exists) return;
    player.messageArrivedAtMs = parts.clock.now();
    const work = parts.faults.call(hook, player);
    if (!isPending(work)) return this.run(rest);
    player.controller?.moves.switchToSteps();
    return within(parts.settings.handlerTimeoutMs, parts.clock, work)
      .catch((error: unknown) => parts.faults.report(hook, error, { player: player.id }))
      .then(() => this.run(rest));
  }
}
