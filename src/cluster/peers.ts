import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Beat, BeatSchema, Death } from "../gen/ninegrid/cluster_pb";
import { type Exchange, TO_ALL, toNode } from "./exchange";
import { blockOf } from "./ids";
import { nodeOfTerm } from "./node-lease";

export const SWEEP_MS: number = 500;
export const SWEEPS_PER_HEARTBEAT: number = 2;
/** Counted in sweeps and not in time, so that a node that has stalled does not think that all the others are dead. */
export const SILENT_SWEEPS_TO_DIE: number = 8;

interface PeerEvents {
  /** The content of this node's heartbeat. */
  describeSelf(): MessageInitShape<typeof BeatSchema>;
  heard(node: number, beat: Beat): void;
  /** A node is new, or some of its heartbeats were lost, so other messages may have been lost too. */
  mayHaveMissed(): void;
  lost(node: number): void;
}

/** Tracks which other nodes are alive, by their heartbeats. */
export class Peers {
  private readonly byNode: Map<number, { readonly beat: Beat; silentSweeps: number }> = new Map();
  private readonly blockOwners: Map<number, number> = new Map();
  private heartbeatCount: number = 0;
  private sweepCount: number = 0;

  constructor(
    private readonly exchange: Exchange,
    private readonly events: PeerEvents,
  ) {
    exchange.on("beat", (beat: Beat, from: number) => this.receive(beat, from));
    exchange.on("death", ({ node, term }: Death) => this.noteDeath(node, term));
  }

  get count(): number {
    return this.byNode.size;
  }

  get nodes(): number[] {
    return [...this.byNode.keys()];
  }

  get terms(): string[] {
    return Array.from(this.byNode.values(), ({ beat }) => beat.term);
  }

  ownerOf(id: number): number | undefined {
    return this.blockOwners.get(blockOf(id));
  }

  hasBlock(block: number): boolean {
    return this.blockOwners.has(block);
  }

  heartbeat(isLeaving: boolean = false): void {
    this.heartbeatCount++;
    this.sendHeartbeat(TO_ALL, isLeaving);
  }

  /** Makes every node drop the dead node's entities now. With a term, only that term is known to be over. */
  declareDead(node: number, term?: string): void {
    this.exchange.send(TO_ALL, { case: "death", value: { node, term } });
    this.noteDeath(node, term);
  }

  /** As `declareDead`, for a term whose lease has ended, unless its node is known to have gone on without it. */
  declareOver(term: string): void {
    const node = nodeOfTerm(term);
    if ((this.byNode.get(node)?.beat.term ?? term) === term) this.declareDead(node, term);
  }

  sweep(): void {
    if (++this.sweepCount % SWEEPS_PER_HEARTBEAT === 0) this.heartbeat();
    for (const [node, peer] of this.byNode) if (++peer.silentSweeps >= SILENT_SWEEPS_TO_DIE) this.lose(node);
  }

  private sendHeartbeat(subject: string, isLeaving: boolean): void {
    this.exchange.send(subject, {
      case: "beat",
      value: { ...this.events.describeSelf(), number: this.heartbeatCount, isLeaving },
    });
  }

  private receive(beat: Beat, node: number): void {
    if (beat.isLeaving) {
      this.lose(node);
      return;
    }
    const last = this.byNode.get(node)?.beat;
    this.forgetBlocks(node);
    this.byNode.set(node, { beat, silentSweeps: 0 });
    for (const block of beat.idBlocks) this.blockOwners.set(block, node);
    if (last === undefined) this.sendHeartbeat(toNode(node), false);
    if (last === undefined || beat.number > last.number + 1) this.events.mayHaveMissed();
    this.events.heard(node, beat);
  }

  /** If the node's last heartbeat no longer names the term, it is alive and has already removed that term's entities. */
  private noteDeath(node: number, term: string | undefined): void {
    const beat = this.byNode.get(node)?.beat;
    if (term === undefined || beat === undefined || beat.term === term) this.lose(node);
  }

  private lose(node: number): void {
    this.forgetBlocks(node);
    this.byNode.delete(node);
    this.events.lost(node);
  }

  private forgetBlocks(node: number): void {
    for (const block of this.byNode.get(node)?.beat.idBlocks ?? [])
      if (this.blockOwners.get(block) === node) this.blockOwners.delete(block);
  }
}
