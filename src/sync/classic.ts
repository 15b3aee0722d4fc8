// A client's one write per flush runs:  appearances | messages | moves | leaves
//
// All of it is built in one reused buffer. Each cell's moves are encoded once, at the front. Behind
// them comes the run that a cell's viewers share, and behind that a write for one viewer alone.

import { ByteWriter } from "../wire/byte-writer";
import { appendAppeared, appendInView, appendLeft, appendMoved, appendYourId } from "../wire/classic-view-frames";
import { appendFrame } from "../wire/frames";
import { type Changes, empty } from "../world/changes";
import type { Entity, WorldCell } from "../world/entity";
import { ViewChange } from "../world/view-change";
import type { Viewer } from "../world/viewer";

interface Span {
  readonly start: number;
  readonly end: number;
}

/** The write of a viewer who stayed in its cell and has no mail. */
interface SharedRun extends Span {
  readonly movesStart: number;
  readonly movesEnd: number;
}

/** Turns the world's changes into classic frames. */
export class ClassicSync {
  private readonly out: ByteWriter = new ByteWriter();
  private readonly movesByCell: Map<WorldCell, Span> = new Map();
  private readonly view: ViewChange = new ViewChange();

  publish(changes: Changes): void {
    for (const cell of changes.watchingCells) this.publishToCell(cell);
    for (const viewer of changes.viewersWithMail) {
      const start = this.out.length;
      this.appendMail(viewer);
      this.sendTail(viewer, start);
    }
    this.out.length = 0;
    this.movesByCell.clear();
  }

  private publishToCell(cell: WorldCell): void {
    for (const source of cell.around) this.encodeMoves(source);
    const run = this.buildSharedRun(cell);
    for (const viewer of cell.content.viewers) {
      if (viewer.entity?.shownCell !== cell) this.sendToArrival(viewer, cell, run);
      else if (viewer.mail.length > 0) this.sendWithMail(viewer, run);
      else if (run.end > run.start) viewer.outlet.write(this.out.bytes, run.start, run.end);
    }
    this.out.length = run.start;
  }

  private encodeMoves(cell: WorldCell): void {
    if (cell.content.moved.length === 0 || this.movesByCell.has(cell)) return;
    const start = this.out.length;
    for (const entity of cell.content.moved) appendMoved(this.out, entity);
    this.movesByCell.set(cell, { start, end: this.out.length });
  }

  private buildSharedRun(cell: WorldCell): SharedRun {
    const { out, view } = this;
    view.compute(cell, cell);
    const start = out.length;
    this.appendAppearances(view.appeared);
    const movesStart = out.length;
    for (const source of cell.around) {
      const moves = this.movesByCell.get(source);
      if (moves) out.repeat(moves.start, moves.end);
    }
    const movesEnd = out.length;
    for (const entity of view.left) appendLeft(out, entity.id);
    return { start, movesStart, movesEnd, end: out.length };
  }

  private sendWithMail(viewer: Viewer, run: SharedRun): void {
    this.out.repeat(run.start, run.movesStart);
    this.appendMail(viewer);
    this.out.repeat(run.movesStart, run.end);
    this.sendTail(viewer, run.end);
  }

  /** A viewer who is new to the cell shares its moves, but has appearances and leaves of its own. */
  private sendToArrival(viewer: Viewer, cell: WorldCell, run: SharedRun): void {
    const { out, view } = this;
    const self = viewer.entity;
    view.compute(self?.shownCell, cell);
    if (self && self.shownCell === undefined) this.appendLogin(self, view.appeared);
    else this.appendAppearances(view.appeared);
    this.appendMail(viewer);
    out.repeat(run.movesStart, run.movesEnd);
    for (const entity of view.left) appendLeft(out, entity.id);
    this.sendTail(viewer, run.end);
  }

  private appendLogin(self: Entity, inView: readonly Entity[]): void {
    appendYourId(this.out, self.id);
    appendAppeared(this.out, self);
    appendInView(this.out, inView);
  }

  private appendAppearances(entities: readonly Entity[]): void {
    // The Unity client spawns one appearance per rendered frame and loses the rest, but takes a list whole.
    if (entities.length > 1) appendInView(this.out, entities);
    for (const entity of entities) appendAppeared(this.out, entity);
  }

  private appendMail(viewer: Viewer): void {
    for (const { id, body, about } of viewer.mail) {
      if (about === undefined || viewer.knows(about)) appendFrame(this.out, id, body);
    }
    empty(viewer.mail);
  }

  /** Sends what was appended since `start`, and takes it off the buffer. */
  private sendTail(viewer: Viewer, start: number): void {
    if (this.out.length > start) viewer.outlet.write(this.out.bytes, start, this.out.length);
    this.out.length = start;
  }
}
