import type { CompactWriter } from "../../../protocol/compact/frames";
import { type Entity, NO_ONE, type WorldCell } from "../../../world/entity";
import { maySee } from "../../../world/sight";
import { type Baseline, baselineOf, EMPTY_BASELINE } from "./baseline";
import { CellReplicas } from "./cell-replicas";
import { MovingSet } from "./priority-accumulator";
import { Field } from "./replica-table";
import type { Replicas } from "./replicas";
import { Snapshot } from "./snapshot";
import { deltaBetween, type ViewDelta } from "./view-delta";

/** Encodes one view during a send. Each delta and snapshot is built once, for all viewers with the same baseline. */
export class ViewBuilder {
  readonly baseline: Baseline;
  /** An entity in view is moving, so there will be more to send even if the world does not change. */
  readonly hasMotion: boolean;
  private readonly deltas: Map<Baseline, ViewDelta> = new Map();
  private readonly snapshots: Map<number, Snapshot> = new Map();
  private movingSet: MovingSet | undefined;

  private constructor(
    private readonly replicas: Replicas,
    rows: readonly number[],
    similar: Baseline,
    /** In sight, but not visible to all. */
    private readonly hidden: readonly Entity[],
    private readonly nowMs: number,
  ) {
    const { table } = replicas;
    let hasMotion = false;
    for (const row of rows) {
      if (table.get(row, Field.dueAtMs) <= nowMs) table.ownerOf(row)?.refresh(nowMs);
      hasMotion ||= table.isMoving(row) || table.get(row, Field.dueAtMs) < Number.POSITIVE_INFINITY;
    }
    this.hasMotion = hasMotion;
    this.baseline = baselineOf(rows, similar, table);
  }

  /** The view that all players in the cell share. */
  static from(cell: WorldCell, replicas: Replicas, nowMs: number): ViewBuilder {
    const rows: number[] = [];
    const hidden: Entity[] = [];
    for (const neighbour of cell.around) {
      const source = CellReplicas.of(neighbour, replicas);
      for (const row of source.rows) rows.push(row);
      for (const entity of source.hidden) hidden.push(entity);
    }
    const own = CellReplicas.of(cell, replicas);
    const view = new ViewBuilder(replicas, rows, own.baseline, hidden, nowMs);
    own.baseline = view.baseline;
    return view;
  }

  /** The view of a player who is in no cell. */
  static alone(player: Entity, replicas: Replicas, nowMs: number): ViewBuilder {
    return new ViewBuilder(replicas, [replicas.rowOf(player)], EMPTY_BASELINE, NO_ONE, nowMs);
  }

  get movers(): MovingSet {
    this.movingSet ??= new MovingSet(this.baseline, this.replicas, this.nowMs);
    return this.movingSet;
  }

  /** This view, plus the hidden entities that the player may see. A player always sees itself. */
  asSeenBy(player: Entity): ViewBuilder {
    if (this.hidden.length === 0) return this;
    const { replicas, baseline } = this;
    const extra = this.hidden.filter((entity: Entity) => maySee(player, entity));
    if (extra.length === 0) return this;
    const rows = [...baseline.rows, ...extra.map((entity: Entity) => replicas.rowOf(entity))];
    return new ViewBuilder(replicas, rows, baseline, NO_ONE, this.nowMs);
  }

  deltaFrom(known: Baseline, scratch: CompactWriter): ViewDelta {
    const cached = this.deltas.get(known);
    if (cached) return cached;
    const delta = deltaBetween(known, this.baseline, this.replicas, scratch);
    this.deltas.set(known, delta);
    return delta;
  }

  snapshotSince(revision: number, scratch: CompactWriter): Snapshot {
    const cached = this.snapshots.get(revision);
    if (cached) return cached;
    const { table } = this.replicas;
    const starts: number[] = [];
    for (const row of this.baseline.rows)
      if (table.get(row, Field.motionRevision) > revision && table.isMoving(row)) starts.push(row);
    const snapshot = new Snapshot({ values: table.values, starts }, scratch);
    this.snapshots.set(revision, snapshot);
    return snapshot;
  }
}
