// Each client gets one write per flush, in this order:  appearances | messages | moves | leaves
//
// All writes are built in one reused buffer. It holds first each cell's moves, encoded once, then the run that a
// cell's viewers share, and last the write for one viewer. Only large messages split a write into several.

import type { Traffic } from "../../base/telemetry";
import type { FrameLayout } from "../../config/choices";
import { FrameWriter } from "../../protocol/classic/frames";
import {
  appendAppeared,
  appendInView,
  appendLeft,
  appendMoved,
  appendYourId,
} from "../../protocol/classic/view-frames";
import type { Changes } from "../../world/changes";
import { type Entity, NO_ONE, type PlayerEntity, type Viewer, type WorldCell } from "../../world/entity";
import type { Outbox } from "../../world/outbox";
import { maySee, publicViewFrom } from "../../world/sight";
import { ViewChange } from "../../world/view-change";
import { ClassicMessageWriter } from "./message-writer";

interface Span {
  readonly start: number;
  readonly end: number;
}

/** The write of a viewer who stayed in its cell and has no messages. */
interface SharedRun extends Span {
  readonly movesStart: number;
  readonly movesEnd: number;
}

/** Turns the world's changes into classic frames. */
export class ClassicSync {
  private readonly out: FrameWriter;
  private readonly movesByCell: Map<WorldCell, Span> = new Map();
  private readonly view: ViewChange = new ViewChange();
  private readonly messages: ClassicMessageWriter;

  constructor(
    private readonly outbox: Outbox,
    layout: FrameLayout,
    traffic: Traffic,
  ) {
    this.out = new FrameWriter(layout);
    this.messages = new ClassicMessageWriter(this.out, layout, outbox, traffic);
  }

  publish(changes: Changes): void {
    const { broadcasts, everyone, viewersToWrite } = this.outbox;
    for (const cell of changes.watchingCells) if (cell.players.length > cell.compactPlayers) this.publishToCell(cell);
    for (const viewer of viewersToWrite) this.sendMessagesAlone(viewer);
    if (broadcasts.length > 0) for (const viewer of everyone) this.sendMessagesAlone(viewer);
    this.out.reset();
    this.messages.endFlush();
    this.movesByCell.clear();
  }

  private publishToCell(cell: WorldCell): void {
    for (const source of cell.around) this.encodeMoves(source);
    const run = this.buildSharedRun(cell);
    const isNearHiddenChange = cell.around.some((source: WorldCell) => source.hasHiddenChange);
    for (const player of cell.players) {
      const { viewer } = player;
      if (viewer.isCompact) continue;
      const hasOwnView = player.shownCell !== cell || player.groups !== player.shownGroups || player.needsCorrection;
      if (hasOwnView || isNearHiddenChange) this.sendOwnView(player, cell, run);
      else if (this.outbox.hasMessagesFor(viewer)) this.sendWithMessages(viewer, run);
      else if (run.end > run.start) viewer.outlet.write(this.out.bytes, run.start, run.end);
    }
    this.out.length = run.start;
  }

  private encodeMoves(cell: WorldCell): void {
    if (cell.moved === undefined || this.movesByCell.has(cell)) return;
    const start = this.out.length;
    for (const entity of cell.moved) appendMoved(this.out, entity);
    this.movesByCell.set(cell, { start, end: this.out.length });
  }

  private buildSharedRun(cell: WorldCell): SharedRun {
    const { out, view } = this;
    view.compute(publicViewFrom(cell));
    const start = out.length;
    this.appendAppearances(view.appeared);
    const movesStart = out.length;
    for (const source of cell.around) {
      const moves = source.moved && this.movesByCell.get(source);
      if (moves) out.repeat(moves.start, moves.end);
    }
    const movesEnd = out.length;
    for (const entity of view.left) appendLeft(out, entity.id);
    return { start, movesStart, movesEnd, end: out.length };
  }

  private sendWithMessages(viewer: Viewer, run: SharedRun): void {
    this.out.repeat(run.start, run.movesStart);
    this.messages.append(viewer, run.end);
    this.out.repeat(run.movesStart, run.end);
    this.messages.send(viewer, run.end);
  }

  /** Uses the cell's shared moves, and adds this player's own appearances, hidden entities' moves and leaves. */
  private sendOwnView(player: PlayerEntity, cell: WorldCell, run: SharedRun): void {
    const { out, view } = this;
    view.compute(player);
    if (player.shownCell === undefined) this.appendLogin(player, view.appeared);
    else this.appendAppearances(view.appeared);
    this.messages.append(player.viewer, run.end);
    out.repeat(run.movesStart, run.movesEnd);
    for (const source of cell.around) {
      for (const entity of source.movedHidden ?? NO_ONE) if (maySee(player, entity)) appendMoved(out, entity);
    }
    if (player.needsCorrection && !player.hasMoved) appendMoved(out, player);
    for (const entity of view.left) appendLeft(out, entity.id);
    this.messages.send(player.viewer, run.end);
  }

  private appendLogin(self: Entity, inView: readonly Entity[]): void {
    appendYourId(this.out, self.id);
    appendAppeared(this.out, self);
    appendInView(this.out, inView);
  }

  private appendAppearances(entities: readonly Entity[]): void {
    // The Unity client handles one appearance per rendered frame and loses the rest, but it handles a whole list.
    if (entities.length > 1) appendInView(this.out, entities);
    for (const entity of entities) appendAppeared(this.out, entity);
  }

  /** Writes nothing if the viewer's messages were already sent with its cell's changes. */
  private sendMessagesAlone(viewer: Viewer): void {
    if (viewer.isCompact) return;
    const start = this.out.length;
    this.messages.append(viewer, start);
    this.messages.send(viewer, start);
  }
}
