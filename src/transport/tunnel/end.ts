import type { MessageInitShape } from "@bufbuild/protobuf";
import type { TunnelSegment, TunnelSegmentSchema } from "../../gen/ninegrid/tunnel_pb";

export const SWEEP_MS: number = 500;
/** Counted in sweeps and not in time, so that a node that has stalled does not blame the other. */
const SILENT_SWEEPS_TO_END: number = 8;

export type Segment = MessageInitShape<typeof TunnelSegmentSchema>;

/** An end's way to the other node. */
export interface Route {
  readonly tunnel: number;
  send(segment: Segment): void;
  /** Called once, when the end has no more use for segments. */
  release(): void;
}

/** What both ends of a tunnel do. Nothing is sent again: a loss ends the tunnel, and the client's next resume repairs it. */
export abstract class TunnelEnd {
  protected hasEnded: boolean = false;
  /** Goes with the next segment. */
  protected chargedBytes: number = 0;
  private sentCount: number = 0;
  private receivedCount: number = 0;
  private sentCountAtSweep: number = 0;
  private silentSweeps: number = 0;

  constructor(private readonly route: Route) {}

  take(segment: TunnelSegment): void {
    const { serial, event } = segment;
    this.silentSweeps = 0;
    if (serial !== this.receivedCount++ >>> 0) this.fail("the bus lost part of its tunnel");
    else if (event.case !== "end") this.handle(segment);
    else if (this.release()) this.ended(event.value.cause, event.value.isOrderly);
  }

  /** An idle end sends an empty segment, so that the loss of its last one shows as a gap. */
  sweep(): void {
    if (this.sentCount === this.sentCountAtSweep) this.post(undefined);
    this.sentCountAtSweep = this.sentCount;
    if (++this.silentSweeps >= SILENT_SWEEPS_TO_END) this.fail("the other end of its tunnel fell silent");
  }

  /** Ends the tunnel at both ends. */
  fail(cause: string): void {
    if (this.hangUp(cause, false)) this.ended(cause, false);
  }

  protected abstract handle(segment: TunnelSegment): void;

  /** The other end has hung up, or the tunnel has failed. */
  protected abstract ended(cause: string, isOrderly: boolean): void;

  protected post(event: Segment["event"]): void {
    if (this.hasEnded) return;
    const { route, chargedBytes } = this;
    this.chargedBytes = 0;
    route.send({ tunnel: route.tunnel, serial: this.sentCount++ >>> 0, chargedBytes, event });
  }

  /** Tells the other end. Returns false if the tunnel had already ended. */
  protected hangUp(cause: string, isOrderly: boolean): boolean {
    this.post({ case: "end", value: { cause, isOrderly } });
    return this.release();
  }

  private release(): boolean {
    if (this.hasEnded) return false;
    this.hasEnded = true;
    this.route.release();
    return true;
  }
}
