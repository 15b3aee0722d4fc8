import { IntList } from "../../../base/int-list";
import { type Entity, NO_ONE, type WorldCell } from "../../../world/entity";
import { maySee } from "../../../world/sight";
import { type Baseline, BaselineSorter, EMPTY_BASELINE } from "./baseline";
import { CellReplicas } from "./cell-replicas";
import { MovingSet } from "./moving-set";
import { type Pending, PriorityAccumulator } from "./priority-accumulator";
import { Field } from "./replica-table";
import type { Replicas } from "./replicas";
import { type Snapshot, SnapshotEncoder } from "./snapshot";
import { TrackEncoder } from "./tracks";
import { DeltaEncoder, type ViewDelta } from "./view-delta";

/** Track frames, and what they were made from. `after` is "whole" if they take the place of a snapshot. */
interface Track {
  readonly known: Baseline;
  readonly after: Snapshot | "whole";
  readonly frames: Snapshot;
}

/** What some clients see now. It lasts for one send, and remembers what was encoded for one so that the others share it. */
export interface View {
  readonly baseline: Baseline;
  /** An entity in view is moving, so there will be more to send even if the world does not change. */
  readonly hasMotion: boolean;
  /** In sight, but not visible to all, and so not in the baseline. */
  readonly hidden: readonly Entity[];
  readonly nowMs: number;
  readonly deltas: ViewDelta[];
  readonly snapshots: { readonly since: number; readonly snapshot: Snapshot }[];
  movers: MovingSet | undefined;
  tracks: Track[] | undefined;
  hasProjectiles: boolean | undefined;
}

export class ViewBuilder {
  private readonly snapshots: SnapshotEncoder;
  private readonly tracks: TrackEncoder;
  private readonly priorities: PriorityAccumulator = new PriorityAccumulator();
  private readonly deltas: DeltaEncoder;
  private readonly sorter: BaselineSorter;
  private readonly rows: IntList = new IntList();

  constructor(private readonly replicas: Replicas) {
    this.snapshots = new SnapshotEncoder(replicas.table);
    this.tracks = new TrackEncoder(replicas);
    this.deltas = new DeltaEncoder(replicas);
    this.sorter = new BaselineSorter(replicas.table);
  }

  /** The view that all players in the cell share. */
  from(cell: WorldCell, nowMs: number): View {
    const rows = this.rows.clear();
    let hidden = NO_ONE;
    for (const neighbour of cell.around) {
      const source = CellReplicas.of(neighbour, this.replicas);
      rows.pushAll(source.rows);
      if (source.hidden) hidden = hidden.concat(source.hidden);
    }
    const own = CellReplicas.of(cell, this.replicas);
    const view = this.finish(own.baseline, hidden, nowMs);
    own.baseline = view.baseline;
    return view;
  }

  /** The view of a player who is in no cell. */
  alone(player: Entity, nowMs: number): View {
    this.rows.clear().push(this.replicas.rowOf(player));
    return this.finish(EMPTY_BASELINE, NO_ONE, nowMs);
  }

  /** A shared view, plus the hidden entities that the player may see. A player always sees itself. */
  asSeenBy(player: Entity, view: View): View {
    if (view.hidden === NO_ONE) return view;
    const rows = this.rows.clear();
    for (const entity of view.hidden) if (maySee(player, entity)) rows.push(this.replicas.rowOf(entity));
    if (rows.length === 0) return view;
    for (const row of view.baseline.rows) rows.push(row);
    return this.finish(view.baseline, NO_ONE, view.nowMs);
  }

  deltaFrom(known: Baseline, view: View): ViewDelta {
    for (const delta of view.deltas) if (delta.from === known) return delta;
    const delta = this.deltas.between(known, view.baseline);
    view.deltas.push(delta);
    return delta;
  }

  snapshotSince(revision: number, view: View): Snapshot {
    for (const { since, snapshot } of view.snapshots) if (since === revision) return snapshot;
    const snapshot = this.snapshots.since(revision, view.baseline);
    view.snapshots.push({ since: revision, snapshot });
    return snapshot;
  }

  hasProjectiles(view: View): boolean {
    view.hasProjectiles ??= this.tracks.hasProjectiles(view.baseline);
    return view.hasProjectiles;
  }

  trackSince(known: Baseline, view: View, after: Track["after"]): Snapshot {
    const { baseline, nowMs } = view;
    view.tracks ??= [];
    for (const track of view.tracks) if (track.known === known && track.after === after) return track.frames;
    const frames =
      after === "whole" ? this.tracks.whole(known, baseline, nowMs) : this.tracks.after(after, known, baseline, nowMs);
    view.tracks.push({ known, after, frames });
    return frames;
  }

  /** For a client that has room for only some rows. The others stay in `pending`. */
  partialSnapshotSince(revision: number, view: View, pending: Pending, eye: Entity, room: number): Snapshot {
    view.movers ??= new MovingSet(view.baseline, this.replicas, view.nowMs);
    return this.snapshots.picked(this.priorities.pick(view.movers, pending, revision, eye, room), view.movers.packed);
  }

  /** Makes a view of `rows`. */
  private finish(similar: Baseline, hidden: readonly Entity[], nowMs: number): View {
    const { rows } = this;
    const { table } = this.replicas;
    let hasMotion = false;
    for (let index = 0; index < rows.length; index++) {
      const row = rows.at(index);
      if (table.get(row, Field.dueAtMs) <= nowMs) table.ownerOf(row)?.refresh(nowMs);
      hasMotion ||= table.isMoving(row) || table.get(row, Field.dueAtMs) < Number.POSITIVE_INFINITY;
    }
    const baseline = this.sorter.sort(rows, similar);
    return {
      baseline,
      hasMotion,
      hidden,
      nowMs,
      deltas: [],
      snapshots: [],
      movers: undefined,
      tracks: undefined,
      hasProjectiles: undefined,
    };
  }
}
