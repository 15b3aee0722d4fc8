// A motion as integers: a row of a table from the server, or the values in a client's move.

import type { Position } from "../../api/position";
import { clamp } from "../../base/clamp";
import type { ByteWriter } from "../byte-writer";
import { MAX_PREDICTION_MS, type Motion, type Move } from "../motion";
import { wrapDegrees } from "../quantizer";
import { appendSigned, appendVarint } from "../varint";
import type { Row } from "./table";

/** The columns that a walking entity needs come first, so that the mask of a snapshot's columns is short. */
export const Column = {
  id: 0,
  time: 1,
  duration: 2,
  x: 3,
  z: 4,
  vx: 5,
  vz: 6,
  facing: 7,
  y: 8,
  vy: 9,
  jumps: 10,
  kind: 11,
} as const;
export const SNAPSHOT_COLUMNS: number = Column.kind;
export const VIEW_COLUMNS: number = Column.kind + 1;
/** A track frame's rows have these in place of the kind. */
export const TrackColumn = { lag: 11, flags: 12 } as const;
export const TRACK_COLUMNS: number = TrackColumn.flags + 1;
export const TrackFlag = { extra: 1, jump: 2 } as const;
export const MoveFlag = { confirms: 1, dash: 2 } as const;
/** A move's count of dashes is in the bits above its flags. */
export const DASH_COUNT_UNIT: number = 4;
/** The `jumps` column counts teleports modulo this. */
export const JUMP_CYCLE: number = 4;

export const TIME_STEP_MS: number = 4;
/** A century, which a varint holds with room to spare. */
const MAX_TIME_STEPS: number = 2 ** 40;
/** One step of velocity, in steps of position a second. */
const VELOCITY_STEP: number = 8;
const MAX_VELOCITY_STEPS: number = 2 ** 15 - 1;
/** As large as a map can be. Only y can reach this, since x and z are clamped to the map. */
const MAX_COORDINATE: number = 1e9;

export function emptyRow(): Row {
  return [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
}

/** Quantizes motions to one precision. Rounding is to the nearest step from zero, so no map is too large. */
export class MotionCodec {
  readonly velocityStep: number;
  /** Holds a move while it is read or written. */
  readonly row: Row = emptyRow();

  constructor(readonly precision: number) {
    this.velocityStep = precision * VELOCITY_STEP;
  }

  /** Fills the columns from `time` to `vy` of the row at `start`. Adding `offsetMs` to the motion's time gives server time. */
  store(values: Row | Float64Array, start: number, motion: Motion, offsetMs: number): void {
    const { position, velocity, timeMs, durationMs } = motion;
    values[start + Column.time] = clamp(Math.round((timeMs + offsetMs) / TIME_STEP_MS), 0, MAX_TIME_STEPS);
    values[start + Column.x] = this.positionSteps(position.x);
    values[start + Column.y] = this.positionSteps(position.y);
    values[start + Column.z] = this.positionSteps(position.z);
    values[start + Column.facing] = (Math.round(wrapDegrees(position.facing)) | 0) % 360;
    const vx = this.velocitySteps(velocity.x);
    const vy = this.velocitySteps(velocity.y);
    const vz = this.velocitySteps(velocity.z);
    values[start + Column.vx] = vx;
    values[start + Column.vy] = vy;
    values[start + Column.vz] = vz;
    values[start + Column.duration] = Math.floor(durationMs / TIME_STEP_MS);
    if (durationMs === 0 || durationMs >= MAX_PREDICTION_MS) return;
    // A speed that was rounded up must not carry the prediction past its destination. At least one step is left, since 0 is rest.
    const share = Math.hypot(velocity.x, velocity.y, velocity.z) / (Math.hypot(vx, vy, vz) * this.velocityStep) || 1;
    values[start + Column.duration] = Math.max(1, Math.floor((durationMs * Math.min(share, 1)) / TIME_STEP_MS));
  }

  /** Gives finite and bounded values, whatever the row holds. `offsetMs` is as for `store`. */
  load(row: Row, offsetMs: number): Motion {
    const durationMs = clamp((row[Column.duration] ?? 0) * TIME_STEP_MS, 0, MAX_PREDICTION_MS);
    const step = durationMs === 0 ? 0 : this.velocityStep;
    return {
      position: {
        x: this.coordinateOf(row[Column.x]),
        y: this.coordinateOf(row[Column.y]),
        z: this.coordinateOf(row[Column.z]),
        facing: wrapDegrees(row[Column.facing] ?? 0),
      },
      velocity: {
        x: speedOf(row[Column.vx], step),
        y: speedOf(row[Column.vy], step),
        z: speedOf(row[Column.vz], step),
      },
      timeMs: (row[Column.time] ?? 0) * TIME_STEP_MS - offsetMs,
      durationMs,
    };
  }

  lagOf(trackRow: Row): number {
    return (trackRow[TrackColumn.lag] ?? 0) * TIME_STEP_MS;
  }

  /** The position as the receiver will decode it. */
  rounded({ x, y, z, facing }: Position): Position {
    const round = (value: number): number => this.positionSteps(value) * this.precision;
    return { x: round(x), y: round(y), z: round(z), facing };
  }

  /** The motion as the receiver will decode it. */
  asSent(motion: Motion): Motion {
    this.store(this.row, 0, motion, 0);
    return this.load(this.row, 0);
  }

  appendMove(out: ByteWriter, { number, place, motion, dashCount = 0, dash }: Move, offsetMs: number): void {
    const { row } = this;
    this.store(row, 0, motion, offsetMs);
    appendVarint(out, number);
    appendVarint(out, place);
    for (let column: number = Column.time; column <= Column.vy; column++) appendSigned(out, row[column] ?? 0);
    const { corners = [], confirmedMs, timeMs } = motion;
    const flags =
      (confirmedMs === undefined ? 0 : MoveFlag.confirms) + (dash ? MoveFlag.dash : 0) + dashCount * DASH_COUNT_UNIT;
    if (flags + corners.length > 0) appendVarint(out, flags);
    if (dash) {
      appendVarint(out, dash.grant);
      this.appendOffset(out, dash.to);
    }
    for (const { position, timeMs: turnedAtMs } of corners) {
      appendVarint(out, Math.max(0, Math.round(timeMs - turnedAtMs)));
      this.appendOffset(out, position);
    }
  }

  /** A place, in steps from that of the move in `row`. */
  private appendOffset(out: ByteWriter, position: Position): void {
    for (const axis of ["x", "z", "y"] as const)
      appendSigned(out, this.positionSteps(position[axis]) - (this.row[Column[axis]] ?? 0));
  }

  coordinateOf(steps: number = 0): number {
    return clamp(steps * this.precision, -MAX_COORDINATE, MAX_COORDINATE);
  }

  private positionSteps(value: number): number {
    // Adding 0 turns -0 into 0.
    return Math.round(clamp(value, -MAX_COORDINATE, MAX_COORDINATE) / this.precision) + 0;
  }

  private velocitySteps(value: number): number {
    return clamp(Math.round(value / this.velocityStep), -MAX_VELOCITY_STEPS, MAX_VELOCITY_STEPS) | 0;
  }
}

/** Where the row at `start` puts its entity along one axis, at a server time. */
export function predictAxis(
  codec: MotionCodec,
  values: Float64Array,
  start: number,
  place: number,
  speed: number,
  timeMs: number,
): number {
  const steps = clamp(
    timeMs / TIME_STEP_MS - (values[start + Column.time] ?? 0),
    0,
    values[start + Column.duration] ?? 0,
  );
  const distance = ((values[start + speed] ?? 0) * codec.velocityStep * steps * TIME_STEP_MS) / 1000;
  return (values[start + place] ?? 0) * codec.precision + distance;
}

function speedOf(steps: number | undefined, step: number): number {
  return clamp(steps ?? 0, -MAX_VELOCITY_STEPS, MAX_VELOCITY_STEPS) * step + 0;
}
