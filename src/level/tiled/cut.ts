// Cuts a wall along the tiles' edges. Areas are in whole tiles, and rings are in steps.

import type { Area } from "../../api/map";
import { encloses } from "../contacts";
import { type Polygon, STEPS_PER_TILE } from "../wall-map";
import { type Axis, clip, type Ring } from "./clip";
import type { Quota } from "./limits";
import { areaOf, type Outline, wholeTiles } from "./outline";
import { tidy } from "./polygons";

/** The steps of work that halving an area takes, apart from its corners. */
const WORK_TO_HALVE: number = 16;

export interface Pieces {
  /** These tiles are wholly solid. */
  fill(tiles: Area): void;
  add(column: number, row: number, polygon: Polygon): void;
}

/** The part of an edge that lies on a grid line, which is where `axis` has the value `line`. */
interface Span {
  readonly axis: Axis;
  readonly line: number;
  readonly from: number;
  readonly to: number;
}

/** What lies outside the window is dropped. */
export class Cutter {
  constructor(
    private readonly window: Area,
    private readonly pieces: Pieces,
    private readonly work: Quota,
    /** Whether a wall that only touches the window from outside blocks there. */
    private readonly keepsBorder: boolean = false,
  ) {}

  cut({ corners, isClosed }: Outline): void {
    // Rounding first puts a corner that is meant to be on a grid line exactly on it.
    const steps = corners.map((tiles: number) => Math.round(tiles * STEPS_PER_TILE));
    if (!steps.every(Number.isSafeInteger)) throw new Error("a shape is too large, or belongs to a tile with no size");
    if (isClosed) this.cutRing(steps);
    else for (let at = 0; at + 2 < steps.length; at += 2) this.cutRing(steps.slice(at, at + 4));
  }

  private cutRing(ring: Ring): void {
    this.work.take(WORK_TO_HALVE + 2 * ring.length);
    const [own, { window }] = [tilesAround(ring), this];
    const [minX, maxX] = [Math.max(own.minX, window.minX), Math.min(own.maxX, window.maxX)];
    const [minZ, maxZ] = [Math.max(own.minZ, window.minZ), Math.min(own.maxZ, window.maxZ)];
    if (minX < maxX && minZ < maxZ) {
      const columns = clip(clip([ring], 0, minX * STEPS_PER_TILE, 1), 0, maxX * STEPS_PER_TILE, -1);
      const rings = clip(clip(columns, 1, minZ * STEPS_PER_TILE, 1), 1, maxZ * STEPS_PER_TILE, -1);
      this.halve(rings, { minX, maxX, minZ, maxZ });
    }
    const spans = spansOf(ring);
    for (const span of doubledIn(spans)) this.addSpan(span);
    if (this.keepsBorder) for (const span of spans) if (this.touchesFromOutside(ring, span)) this.addSpan(span);
  }

  private touchesFromOutside(ring: Ring, { axis, line, from, to }: Span): boolean {
    const { minX, maxX, minZ, maxZ } = this.window;
    const side = (axis === 0 ? [minX, maxX] : [minZ, maxZ]).indexOf(line / STEPS_PER_TILE);
    if (side < 0) return false;
    this.work.take(ring.length);
    const [inward, middle] = [line + (side === 0 ? 0.5 : -0.5), (from + to) / 2];
    return !(axis === 0 ? encloses(ring, inward, middle) : encloses(ring, middle, inward));
  }

  /** Only areas that an edge crosses are halved, so the work goes with a wall's perimeter. */
  private halve(rings: readonly Ring[], area: Area): void {
    const [first] = rings;
    if (!first) return;
    this.work.take(rings.reduce((sum: number, ring: Ring) => sum + ring.length, WORK_TO_HALVE));
    const { minX, maxX, minZ, maxZ } = area;
    if (rings.length === 1 && fills(first, area)) this.pieces.fill(area);
    else if (maxX - minX === 1 && maxZ - minZ === 1) for (const ring of rings) this.addRing(minX, minZ, ring);
    else if (maxX - minX >= maxZ - minZ) {
      const middle = Math.floor((minX + maxX) / 2);
      this.halve(clip(rings, 0, middle * STEPS_PER_TILE, -1), { minX, maxX: middle, minZ, maxZ });
      this.halve(clip(rings, 0, middle * STEPS_PER_TILE, 1), { minX: middle, maxX, minZ, maxZ });
    } else {
      const middle = Math.floor((minZ + maxZ) / 2);
      this.halve(clip(rings, 1, middle * STEPS_PER_TILE, -1), { minX, maxX, minZ, maxZ: middle });
      this.halve(clip(rings, 1, middle * STEPS_PER_TILE, 1), { minX, maxX, minZ: middle, maxZ });
    }
  }

  /** Neighbouring tiles have the same crossings, and round them alike, so no gap opens between them. */
  private addRing(column: number, row: number, ring: Ring): void {
    const polygon = tidy(
      ring.map((at: number, index: number) => Math.round(at) - (index & 1 ? row : column) * STEPS_PER_TILE),
    );
    if (polygon.length >= 4) this.pieces.add(column, row, polygon);
  }

  /** A line between two tiles goes to the later one, if the window has that. */
  private addSpan({ axis, line, from, to }: Span): void {
    const { minX, maxX, minZ, maxZ } = this.window;
    const [minLine, maxLine, min, max] = axis === 0 ? [minX, maxX, minZ, maxZ] : [minZ, maxZ, minX, maxX];
    if (line < minLine * STEPS_PER_TILE || line > maxLine * STEPS_PER_TILE) return;
    const across = Math.min(line / STEPS_PER_TILE, maxLine - 1);
    for (
      let tile = Math.max(min, Math.floor(from / STEPS_PER_TILE));
      tile < Math.min(max, to / STEPS_PER_TILE);
      tile++
    ) {
      this.work.take(WORK_TO_HALVE);
      const [start, end] = [Math.max(from, tile * STEPS_PER_TILE), Math.min(to, (tile + 1) * STEPS_PER_TILE)];
      if (axis === 0) this.addRing(across, tile, [line, start, line, end]);
      else this.addRing(tile, across, [start, line, end, line]);
    }
  }
}

function tilesAround(ring: Ring): Area {
  return wholeTiles(areaOf(ring.map((steps: number) => steps / STEPS_PER_TILE)));
}

/** Whether the ring is the area's own border. */
function fills(ring: Ring, { minX, maxX, minZ, maxZ }: Area): boolean {
  const isOn = (a: number, b: number, min: number, max: number): boolean =>
    ring[a] === ring[b] && (ring[a] === min * STEPS_PER_TILE || ring[a] === max * STEPS_PER_TILE);
  for (let a = ring.length - 2, b = 0; b < ring.length; a = b, b += 2)
    if (!isOn(a, b, minX, maxX) && !isOn(a + 1, b + 1, minZ, maxZ)) return false;
  return encloses(ring, ((minX + maxX) / 2) * STEPS_PER_TILE, ((minZ + maxZ) / 2) * STEPS_PER_TILE);
}

/** In order of their lines, and of their starts on each. */
function spansOf(ring: Ring): Span[] {
  const spans: Span[] = [];
  for (let a = ring.length - 2, b = 0; b < ring.length; a = b, b += 2) {
    for (const axis of [0, 1] as const) {
      const [line, start, end] = [ring[a + axis] ?? 0, ring[a + 1 - axis] ?? 0, ring[b + 1 - axis] ?? 0];
      if (line === ring[b + axis] && line % STEPS_PER_TILE === 0)
        spans.push({ axis, line, from: Math.min(start, end), to: Math.max(start, end) });
    }
  }
  return spans.sort((a: Span, b: Span) => a.axis - b.axis || a.line - b.line || a.from - b.from);
}

/** Where a ring runs along a grid line twice, it is a wall with no thickness that clipping gives to neither side. */
function doubledIn(spans: readonly Span[]): Span[] {
  const doubled: Span[] = [];
  let furthest: Span | undefined;
  for (const span of spans) {
    const reach = furthest?.axis === span.axis && furthest.line === span.line ? furthest.to : span.from;
    if (Math.min(reach, span.to) > span.from) doubled.push({ ...span, to: Math.min(reach, span.to) });
    if (span.to > reach) furthest = span;
  }
  return doubled;
}
