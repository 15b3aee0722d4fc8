// A socket cannot move between threads or machines. So a client that resumes at the wrong node stays connected there
// (the tunnel's entry), and its bytes are passed to and from the node that has its session (the exit).

import type { Clock } from "../../base/clock";
import type { Log } from "../../base/log";
import { BURST_MS, TokenBucket } from "../../base/token-bucket";
import type { TunnelBatch, TunnelSegment } from "../../gen/ninegrid/tunnel_pb";
import type { Accept, Connection, Receiver } from "../connection";
import type { Carrier } from "./carrier";
import { type Route, type Segment, SWEEP_MS, type TunnelEnd } from "./end";
import { TunnelEntry } from "./entry";
import { TunnelExit } from "./exit";

/** A batch that has grown to this size is sent at once, so that the bus need not take it in fragments. */
const MAX_BATCH_BYTES: number = 262_144;

export interface TunnelParts {
  readonly settings: { readonly maxBytesPerSecond: number; readonly resumeMs: number };
  readonly clock: Clock;
  readonly log: Log;
}

/** All the tunnels that start or end at this node. */
export class Tunnels {
  /** Takes the connections that come out of a tunnel. */
  accept: Accept | undefined;
  /** By the other node, and then by the tunnel's number. */
  private readonly ends: Map<number, Map<number, TunnelEnd>> = new Map();
  private readonly batches: Map<number, { readonly segments: Segment[]; bytes: number }> = new Map();
  private openedCount: number = 0;
  private isSweeping: boolean = false;
  private emptied: PromiseWithResolvers<void> | undefined;

  constructor(
    readonly carrier: Carrier,
    private readonly parts: TunnelParts,
  ) {
    carrier.on("batch", ({ segments }: TunnelBatch, from: number): void => {
      for (const segment of segments) this.receive(segment, from);
    });
  }

  /** Makes `connection` the entry of a tunnel to another node. */
  open(node: number, connection: Connection, onEnd?: () => void): Receiver {
    const { settings, clock } = this.parts;
    const tunnel = (2 * ++this.openedCount + Number(this.carrier.node < node)) >>> 0;
    // A client that resumes may send at once all that it saved up while it was away.
    const inputRate = new TokenBucket(settings.maxBytesPerSecond, 2 * BURST_MS + settings.resumeMs);
    return this.add(node, tunnel, (route: Route) => new TunnelEntry(route, connection, inputRate, clock), onEnd);
  }

  /**
   * Ends the tunnels, so that their clients resume elsewhere. But the other workers of this process are stopping too,
   * so it waits for their sessions' last words.
   */
  async close(): Promise<void> {
    this.accept = undefined;
    for (const [node, ends] of this.ends)
      for (const end of ends.values())
        if (end instanceof TunnelExit || !this.carrier.isSibling(node)) end.fail("a node of its tunnel stopped");
    this.flush();
    if (this.ends.size === 0) return;
    this.emptied = Promise.withResolvers();
    await this.emptied.promise;
    this.flush();
  }

  private receive(segment: TunnelSegment, from: number): void {
    const { tunnel, event } = segment;
    const end = this.ends.get(from)?.get(tunnel) ?? (event.case === "open" ? this.addExit(from, tunnel) : undefined);
    if (!end && event.case !== "end")
      this.send(from, { tunnel, event: { case: "end", value: { cause: "its tunnel is gone" } } });
    try {
      end?.take(segment);
    } catch (error) {
      this.parts.log("error", "closed a connection after an internal error", { error });
      end?.fail("an internal error");
    }
  }

  private addExit(node: number, tunnel: number): TunnelExit | undefined {
    const { accept, carrier, parts } = this;
    const isRelayed = !carrier.isSibling(node);
    return accept && this.add(node, tunnel, (route: Route) => new TunnelExit(route, isRelayed, accept, parts.clock));
  }

  private add<End extends TunnelEnd>(
    node: number,
    tunnel: number,
    make: (route: Route) => End,
    onEnd?: () => void,
  ): End {
    const ends = this.ends.get(node) ?? new Map<number, TunnelEnd>();
    const release = (): void => {
      onEnd?.();
      ends.delete(tunnel);
      if (ends.size === 0) this.ends.delete(node);
      if (this.ends.size === 0) this.emptied?.resolve();
    };
    const end = make({ tunnel, send: (segment: Segment) => this.send(node, segment), release });
    this.ends.set(node, ends.set(tunnel, end));
    this.sweepSoon();
    return end;
  }

  private send(node: number, segment: Segment): void {
    if (this.batches.size === 0) this.parts.clock.after(0, () => this.flush());
    const batch = this.batches.get(node) ?? { segments: [], bytes: 0 };
    this.batches.set(node, batch);
    batch.segments.push(segment);
    if (segment.event?.case === "data") batch.bytes += segment.event.value.length;
    if (batch.bytes >= MAX_BATCH_BYTES) this.flush();
  }

  private flush(): void {
    for (const [node, { segments }] of this.batches) this.carrier.send(node, { case: "batch", value: { segments } });
    this.batches.clear();
  }

  private sweepSoon(): void {
    if (this.isSweeping || this.ends.size === 0) return;
    this.isSweeping = true;
    this.parts.clock.after(SWEEP_MS, (): void => {
      for (const [node, ends] of this.ends) {
        const isAlive = this.carrier.isAlive(node);
        for (const end of ends.values())
          if (isAlive) end.sweep();
          else end.fail("the node at the other end of its tunnel was lost");
      }
      this.isSweeping = false;
      this.sweepSoon();
    });
  }
}
