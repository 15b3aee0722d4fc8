import type { Changes } from "../world/changes";
import { type Entity, hasViewer, type PlayerEntity } from "../world/entity";
import { maySee } from "../world/sight";
import { ViewChange } from "../world/view-change";
import { handleOf } from "./entities/handles";
import type { Faults } from "./hooks/faults";
import type { Hooks, ViewHook } from "./hooks/hooks";
import type { Stopwatch } from "./hooks/stopwatch";
import { refOf } from "./node/population";

interface ViewEvent {
  readonly hooks: readonly ViewHook[];
  readonly player: PlayerEntity;
  readonly other: Entity;
}

interface ViewHookParts {
  readonly hooks: Hooks;
  readonly faults: Faults;
  readonly stopwatch: Stopwatch;
}

/** Records who entered and left each view during a flush. The game's hooks run after the flush, since they may change the world. */
export class ViewHooks {
  private readonly view: ViewChange = new ViewChange();
  private events: ViewEvent[] = [];

  constructor(private readonly parts: ViewHookParts) {}

  get hasHooks(): boolean {
    const { enterView, leaveView } = this.parts.hooks;
    return enterView.length + leaveView.length > 0;
  }

  collect(changes: Changes): void {
    if (!this.hasHooks) return;
    for (const cell of changes.watchingCells) for (const player of cell.players) this.collectFor(player);
    // Players who have left, or are loading a zone, are in no cell.
    for (const entity of changes.entities) if (hasViewer(entity) && entity.cell === undefined) this.collectFor(entity);
  }

  run(): void {
    if (this.events.length === 0) return;
    const { faults, stopwatch } = this.parts;
    stopwatch.backToBack((): void => {
      for (const { hooks, player, other } of this.events.splice(0)) {
        const handle = handleOf(player);
        for (const hook of hooks) handle.noteWork(faults.call(hook, handle, refOf(other)));
      }
    });
  }

  /** Those for which a player's onEnterView has run, and its onLeaveView has not. Call it just after a flush. */
  seenBy(player: PlayerEntity): Entity[] {
    const cells = this.hasHooks ? (player.cell?.around ?? []) : [];
    return cells.flatMap(({ entities }) =>
      entities.filter((other: Entity) => other !== player && maySee(player, other)),
    );
  }

  /** Makes up for what entered and left a player's view while it was between nodes. The hooks run after the next flush. */
  catchUp(player: PlayerEntity, seen: readonly Entity[]): void {
    const { enterView, leaveView } = this.parts.hooks;
    const before = new Map(seen.map((other: Entity) => [other.id, other]));
    const entered = this.seenBy(player).filter(({ id }: Entity) => !before.delete(id));
    for (const other of before.values()) this.events.push({ hooks: leaveView, player, other });
    for (const other of entered) this.events.push({ hooks: enterView, player, other });
  }

  private collectFor(player: PlayerEntity): void {
    const { enterView, leaveView } = this.parts.hooks;
    this.view.compute(player);
    for (const other of this.view.left) if (other !== player) this.events.push({ hooks: leaveView, player, other });
    for (const other of this.view.appeared) if (other !== player) this.events.push({ hooks: enterView, player, other });
  }
}
