import type { Client } from "ninegrid/client";
import { MAP, type Place, STEP_MS, Walker } from "../walker";
import type { Nodes } from "./nodes";

/** Each node adds this much to the map. */
export const PATCH = { cols: 12, rows: 21, facesAhead: false } as const;
const [WIDTH, DEPTH] = [PATCH.cols * MAP.cellX, PATCH.rows * MAP.cellZ];
/** A player that logs in again does so this far past the border, so that it does not go to and fro. */
const MARGIN: number = 16;

export interface Habits {
  /**
   * "fenced" joins its patch's node, and turns back at the patch's border. "rejoining" walks anywhere, and logs in again
   * at the node of each patch that it enters. "random" joins any node, and walks anywhere.
   */
  readonly placing: "fenced" | "rejoining" | "random";
}

/** The patches of the map, one for each node. */
export class Patches {
  constructor(
    readonly count: number,
    private readonly across: number,
  ) {}

  get field(): { cols: number; rows: number } {
    return { cols: PATCH.cols * this.across, rows: (PATCH.rows * this.count) / this.across };
  }

  at({ x, z }: Place): number {
    return Math.floor((x - MAP.minX) / WIDTH) + Math.floor((z - MAP.minZ) / DEPTH) * this.across;
  }

  /** From the first patch. */
  offsetOf(patch: number): Place {
    return { x: (patch % this.across) * WIDTH, z: Math.floor(patch / this.across) * DEPTH };
  }

  distanceFrom(patch: number, { x, z }: Place): number {
    const offset = this.offsetOf(patch);
    const [east, north] = [x - MAP.minX - offset.x, z - MAP.minZ - offset.z];
    return Math.max(-east, east - WIDTH, -north, north - DEPTH);
  }
}

interface Member {
  readonly walker: Walker;
  readonly offset: Place;
  node: number;
  client: Client;
}

/** Compact players, spread at random over the map, on the benchmarks' walk. */
export class Crowd {
  rejoinCount: number = 0;
  private readonly members: Member[] = [];

  constructor(
    private readonly nodes: Nodes,
    private readonly patches: Patches,
    private readonly habits: Habits,
    private readonly random: () => number,
  ) {}

  get size(): number {
    return this.members.length;
  }

  get droppedCount(): number {
    return this.members.filter(({ client }: Member) => client.status !== "connected").length;
  }

  /** At an even rate, while those who have joined walk. */
  async join(count: number, seconds: number): Promise<void> {
    const steps = (seconds * 1000) / STEP_MS;
    for (let step = 1; step <= steps; step++) {
      await Promise.all(Array.from({ length: Math.round((count * step) / steps) - this.size }, () => this.add()));
      await this.walk(STEP_MS / 1000);
    }
  }

  async walk(seconds: number): Promise<void> {
    const { members } = this;
    const { clock } = this.nodes;
    for (let step = 0; step < (seconds * 1000) / STEP_MS; step++) {
      // In four turns, since real players do not all move in the same tick.
      for (let turn = 0; turn < 4; turn++) {
        await Promise.all(members.filter((_, index: number) => index % 4 === turn).map((member) => this.step(member)));
        await clock.advance(STEP_MS / 4);
      }
    }
  }

  private async add(): Promise<void> {
    const { patches } = this;
    const { placing } = this.habits;
    const walker = new Walker(placing === "fenced" ? PATCH : { ...PATCH, ...patches.field }, this.random);
    const offset = patches.offsetOf(placing === "fenced" ? this.randomBelow(patches.count) : 0);
    const place = placeOf(walker, offset);
    const node = placing === "random" ? this.randomBelow(patches.count) : patches.at(place);
    this.members.push({ walker, offset, node, client: await this.nodes.connect(node, place) });
  }

  private step(member: Member): Promise<void> | undefined {
    member.walker.step(this.nodes.clock.now());
    const place = placeOf(member.walker, member.offset);
    if (this.habits.placing === "rejoining" && this.patches.distanceFrom(member.node, place) > MARGIN)
      return this.rejoin(member, place);
    member.client.move(place);
    return undefined;
  }

  private randomBelow(limit: number): number {
    return Math.floor(this.random() * limit);
  }

  private async rejoin(member: Member, place: Place): Promise<void> {
    this.rejoinCount++;
    member.client.close();
    member.node = this.patches.at(place);
    member.client = await this.nodes.connect(member.node, place);
  }
}

function placeOf({ position }: Walker, offset: Place): Place {
  return { x: position.x + offset.x, z: position.z + offset.z };
}
