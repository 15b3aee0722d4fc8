import type { LinkStats } from "../../../api/link-stats";
import type { Traffic } from "../../../base/telemetry";
import { CLOCK_SLACK_MS } from "../../../motion/link-meter";
import { NO_BYTES } from "../../../protocol/byte-writer";
import { DATAGRAM_OVERHEAD_BYTES } from "../../../protocol/compact/datagram";
import { CompactWriter } from "../../../protocol/compact/frames";
import type { Pong } from "../../../protocol/compact/ping";
import type { ResendBuffer } from "../../../session/resend-buffer";
import type { Session } from "../../../session/session";
import { MAX_JOINED_BYTES } from "../../../transport/connection";
import { Budget } from "./budget";
import type { Bundle } from "./bundle";
import type { Lateness } from "./lateness";
import { LinkMonitor, QUEUEING_MS } from "./monitor";
import { type HeldBundleLimit, SentFrames } from "./sent-frames";
import { DATAGRAM_ROOM_BYTES, type SideChannel } from "./side-channel";

/** The size of the IPv4 and TCP headers, and of the IPv4 and UDP headers with our own. */
export const STREAM_WRITE_COST_BYTES: number = 52;
export const DATAGRAM_COST_BYTES: number = 28 + DATAGRAM_OVERHEAD_BYTES;

/** A ping that is due waits this long for other traffic, so that both share one packet. */
const PIGGYBACK_MS: number = 150;
const KEEP_ALIVE_PIGGYBACK_MS: number = 1000;
/** A watched client that has sent nothing for this long is quiet. */
const QUIET_MS: number = 150;
/** Only a later datagram shows a client that it has missed one. After this long with none, the stream makes sure. */
const TAIL_MS: number = 250;
/** An overloaded server has slower rounds, and must not add a stream write to each. So it waits for two, up to this. */
const MAX_TAIL_MS: number = 1000;

export interface LinkSettings {
  readonly viewBytesPerSecond: number;
  readonly linkTimeoutMs: number;
  readonly maxTotalQueuedBytes: number;
}

/** What all links of one server share. */
export interface LinkParts {
  readonly settings: LinkSettings;
  readonly epochMs: number;
  readonly lateness: Lateness;
  readonly heldBundles: HeldBundleLimit;
  readonly scratch: CompactWriter;
}

/** One compact client's stream and side channel. It chooses the packets for the frames that it is given. */
export class Link {
  readonly budget: Budget;
  private readonly frames: SentFrames;
  readonly traffic: Traffic;
  /** These six are copied from the monitor by `readMonitor`, so that a round reads few objects for each client. */
  hasUdp: boolean = false;
  private isUdpHealthy: boolean = false;
  private backedUpAtMs: number = Number.POSITIVE_INFINITY;
  private udpPingAtMs: number = Number.POSITIVE_INFINITY;
  private streamPingAtMs: number = Number.NEGATIVE_INFINITY;
  private checkAtMs: number = Number.NEGATIVE_INFINITY;
  /** When to write the frames that are in doubt to the stream, unless another datagram goes first. */
  private tailAtMs: number = Number.POSITIVE_INFINITY;
  private tailMs: number = TAIL_MS;
  private roundAtMs: number = Number.NEGATIVE_INFINITY;
  /** The connection had a queue after the last write. Only a write can start a queue. */
  private hadQueue: boolean = false;
  isClosed: boolean = false;
  /** Its silences are measured, so it is pinged more often while its client has nothing to say. */
  isWatched: boolean = false;
  private pongAtMs: number = 0;
  bytesSent: number = 0;
  private unpingedStreamBytes: number = 0;
  /** How many numbered frames were received, over all of the session's connections. */
  receivedCount: number = 0;
  private readonly monitor: LinkMonitor;
  /** How many bytes of the current write are already in the resend buffer. */
  private savedLength: number = 0;
  /** Part of the current write has already been sent. */
  private isMidWrite: boolean = false;

  constructor(
    private readonly session: Session,
    readonly sent: ResendBuffer,
    readonly side: SideChannel | undefined,
    private readonly parts: LinkParts,
    nowMs: number,
  ) {
    this.traffic = session.traffic;
    this.budget = new Budget(parts.settings.viewBytesPerSecond, nowMs);
    this.frames = new SentFrames(sent, parts.heldBundles);
    this.monitor = new LinkMonitor(this.budget, side, parts.lateness, parts.epochMs);
    session.connection.allowCutFrames?.();
  }

  get stats(): LinkStats {
    return this.monitor.stats;
  }

  /** How many numbered frames have been sent, over all of the session's connections. */
  get sentCount(): number {
    return this.frames.count;
  }

  isBackedUp(nowMs: number): boolean {
    return (
      this.isClosed ||
      (this.hadQueue && this.session.queuedBytes > 0) ||
      (nowMs > this.backedUpAtMs && nowMs > this.monitor.backedUpAtMs(nowMs))
    );
  }

  /** Sends a round's frames, the reliable ones first. It must not be called in the middle of a write. */
  sendBundle(bundle: Bundle, nowMs: number): void {
    const { bytes, reliableBytes } = bundle;
    const { length } = bytes;
    const { hasUdp } = this;
    const suitsDatagram = this.isUdpHealthy && reliableBytes < length && reliableBytes <= DATAGRAM_ROOM_BYTES;
    const twoRoundsMs = 2 * (nowMs - this.roundAtMs);
    this.tailMs = twoRoundsMs > MAX_TAIL_MS ? TAIL_MS : Math.max(TAIL_MS, twoRoundsMs);
    this.roundAtMs = nowMs;
    let at = 0;
    let next = 0;
    if (reliableBytes > 0 && suitsDatagram && this.frames.hasRoomFor(bundle)) {
      next = this.frames.count + 1;
      this.frames.hold(bundle, true);
    } else if (reliableBytes > 0 || (!hasUdp && length > 0)) {
      at = hasUdp ? reliableBytes : length;
      this.writeBundle(bundle, at, nowMs);
    }
    for (; at < length; next = 0) {
      const end = bundle.datagramEnd(at);
      this.sendDatagram(end - at === length ? bytes : bytes.subarray(at, end), nowMs, next);
      at = end;
    }
  }

  /** The frames must fit DATAGRAM_ROOM_BYTES. If some are numbered, `first` is the number of the first. */
  sendDatagram(frames: Uint8Array, nowMs: number, first: number = 0): void {
    const next = first || (this.frames.isInDoubt ? this.frames.count + 1 : 0);
    if (next > 0) this.tailAtMs = nowMs + this.tailMs;
    this.bytesSent += DATAGRAM_COST_BYTES + frames.length;
    const ping = nowMs >= this.udpPingAtMs ? this.udpPingIfDue(nowMs) : undefined;
    this.traffic.writes++;
    this.traffic.bytesOut += this.side?.send(next, frames, ping) ?? 0;
  }

  /** Whether the current write, which is built in `out`, has any frames. */
  isWriting(out: CompactWriter): boolean {
    return this.isMidWrite || out.length > 0;
  }

  /** Adds frames that are shared between clients to the write in `out`. They never change, so no queue copies them. */
  appendShared(out: CompactWriter, bytes: Uint8Array, start: number, end: number): void {
    this.saveForResend(out);
    this.frames.catchUp(out);
    this.frames.add(bytes, start, end, true);
    this.join(out, bytes, start, end, true);
    this.savedLength = out.length;
  }

  /** Sends the frames in `out` ahead of the rest of their write, and empties it. */
  writeAhead(out: CompactWriter): void {
    this.saveForResend(out);
    this.send(out);
  }

  /** A write of one frame. It must not be called in the middle of another. */
  writeFrame(frame: Uint8Array, nowMs: number): void {
    const out = new CompactWriter();
    out.append(frame);
    this.writeStream(out, nowMs);
  }

  /** Ends a write: sends the frames in `out`, and empties it. */
  writeStream(out: CompactWriter, nowMs: number): void {
    this.saveForResend(out);
    this.write(out, nowMs);
  }

  /** The first write after a resume: the Welcome, and then all that the resend buffer holds. */
  resume(welcome: Uint8Array, nowMs: number): void {
    const out = new CompactWriter();
    out.append(welcome);
    for (const { bytes, start, end, isShared } of this.sent.contents()) this.join(out, bytes, start, end, isShared);
    this.write(out, nowMs);
  }

  /** Stops the pings and the side channel. The stream can still be written to. */
  close(): void {
    this.isClosed = true;
    this.hasUdp = this.isUdpHealthy = false;
    this.udpPingAtMs = Number.POSITIVE_INFINITY;
    this.side?.giveUp();
  }

  /** For a connection that is lost. Afterwards the resend buffer alone has all that the client may lack. */
  prepareForResume(): void {
    this.frames.release();
  }

  /** For a transfer. Afterwards the resend buffer alone has all that the client may lack, and the link can still go on. */
  prepareForTransfer(received: number, nowMs: number): void {
    this.frames.acknowledge(received);
    this.resolveDoubt(nowMs);
    this.frames.release();
  }

  /** The last write: the frames in doubt, and then the Close if there is one. */
  writeLast(close: Uint8Array | undefined): void {
    const out = new CompactWriter();
    if (this.frames.isInDoubt) this.frames.catchUp(out);
    this.frames.release();
    if (close) out.append(close);
    if (out.length > 0) this.session.connection.write(out.bytes, 0, out.length);
  }

  /** Called a few times a second. Sends what could not be piggybacked, and handles time-outs. */
  check(nowMs: number): void {
    if (nowMs >= this.tailAtMs) this.resolveDoubt(nowMs);
    if (this.isWatched) this.pingIfQuiet(nowMs);
    if (nowMs < this.checkAtMs) return;
    const { linkTimeoutMs } = this.parts.settings;
    if (this.monitor.streamWaitMs(nowMs) > linkTimeoutMs) {
      this.session.dropLink({ reason: "idle", message: `Timed out: no answer to a ping for ${linkTimeoutMs} ms.` });
      return;
    }
    this.followMonitor(this.monitor.checkUdp(nowMs), nowMs);
    if (nowMs >= this.udpPingAtMs + PIGGYBACK_MS) this.sendDatagram(NO_BYTES, nowMs);
    // The first ping must not go out before the Welcome.
    if (this.bytesSent > 0 && nowMs >= this.streamPingAtMs + this.streamPiggybackMs)
      this.write(this.emptyScratch(), nowMs);
  }

  handlePong(pong: Pong, isDatagram: boolean, nowMs: number): void {
    this.pongAtMs = nowMs;
    this.frames.acknowledge(pong.received);
    this.followMonitor(this.monitor.handlePong(pong, isDatagram, nowMs), nowMs);
  }

  /** The client has missed frame number `next`. */
  handleGap(next: number, nowMs: number): void {
    this.frames.acknowledge(next - 1);
    this.resolveDoubt(nowMs);
  }

  /** Measures the client's clock again early, if a move's timestamp is implausible. */
  checkClock(madeAtMs: number, arrivedAtMs: number): void {
    const ageMs = arrivedAtMs - madeAtMs;
    if (ageMs < -CLOCK_SLACK_MS || ageMs > QUEUEING_MS)
      this.followMonitor(this.monitor.checkClock(ageMs, arrivedAtMs), arrivedAtMs);
  }

  private get streamPiggybackMs(): number {
    return this.hasUdp ? KEEP_ALIVE_PIGGYBACK_MS : PIGGYBACK_MS;
  }

  private pingIfQuiet(nowMs: number): void {
    const { receivedAtMs } = this.session;
    const isQuiet = receivedAtMs === this.pongAtMs || nowMs - receivedAtMs >= QUIET_MS;
    if (!isQuiet || this.bytesSent === 0 || !this.monitor.requestExtraPing(nowMs)) return;
    this.readMonitor(nowMs);
    if (this.hasUdp) this.sendDatagram(NO_BYTES, nowMs);
    else this.write(this.emptyScratch(), nowMs);
  }

  /** Emptied here, so that an exception can never leave one client's frames in it for another. */
  private emptyScratch(): CompactWriter {
    const { scratch } = this.parts;
    scratch.length = 0;
    return scratch;
  }

  private followMonitor(mustPing: boolean, nowMs: number): void {
    if (this.isClosed) return;
    this.readMonitor(nowMs);
    if (!this.isUdpHealthy) this.resolveDoubt(nowMs);
    if (mustPing && this.isStreamPingDue(nowMs)) this.write(this.emptyScratch(), nowMs);
  }

  private readMonitor(nowMs: number): void {
    const { monitor } = this;
    this.hasUdp = this.side?.isUp ?? false;
    this.isUdpHealthy = monitor.isUdpHealthy(nowMs);
    this.backedUpAtMs = monitor.backedUpAtMs(nowMs);
    this.udpPingAtMs = monitor.udpPingAtMs(nowMs);
    this.streamPingAtMs = monitor.streamPingAtMs;
    const pingAtMs = Math.min(this.udpPingAtMs + PIGGYBACK_MS, this.streamPingAtMs + this.streamPiggybackMs);
    this.checkAtMs = monitor.isAwaitingPong ? nowMs : pingAtMs;
  }

  private udpPingIfDue(nowMs: number): Uint8Array | undefined {
    const scratch = this.emptyScratch();
    const isDue = nowMs >= this.monitor.udpPingAtMs(nowMs);
    if (isDue) this.monitor.appendPing(scratch, true, this, nowMs);
    this.readMonitor(nowMs);
    return isDue ? scratch.take() : undefined;
  }

  private isStreamPingDue(nowMs: number, moreBytes: number = 0): boolean {
    if (this.isClosed) return false;
    if (nowMs >= this.streamPingAtMs) return true;
    return (
      this.unpingedStreamBytes + moreBytes > (this.budget.bytesPerSecond * QUEUEING_MS) / 1000 &&
      this.monitor.mayPingStream
    );
  }

  /** Writes the frames that went only by datagram to the stream, unless the client has confirmed them. */
  private resolveDoubt(nowMs: number): void {
    this.tailAtMs = Number.POSITIVE_INFINITY;
    if (!this.frames.isInDoubt) return;
    const scratch = this.emptyScratch();
    this.frames.catchUp(scratch);
    this.write(scratch, nowMs);
  }

  /** Writes the bundle's bytes up to `end`, without a copy unless something else goes in the same write. */
  private writeBundle(bundle: Bundle, end: number, nowMs: number): void {
    const { frames } = this;
    const scratch = this.emptyScratch();
    if (bundle.reliableBytes > 0) {
      frames.catchUp(scratch);
      if (frames.hasRoomFor(bundle) && !this.isClosed) frames.hold(bundle, false);
      else frames.add(bundle.bytes, 0, bundle.reliableBytes, true);
    }
    if (scratch.length > 0 || this.isStreamPingDue(nowMs, end)) this.join(scratch, bundle.bytes, 0, end, true);
    else this.transmit(bundle.bytes, 0, end, true);
    this.write(scratch, nowMs);
  }

  /** Numbers and keeps the new frames in `out`, and puts in front of them what the stream lacks. */
  private saveForResend(out: CompactWriter): void {
    if (out.length === this.savedLength) return;
    if (this.frames.isStreamBehind) {
      const own = out.take();
      this.frames.catchUp(out);
      this.savedLength = out.length;
      out.append(own);
    }
    this.frames.add(out.bytes, this.savedLength, out.length, false);
  }

  private join(out: CompactWriter, bytes: Uint8Array, start: number, end: number, isShared: boolean): void {
    if (!isShared || (!this.session.isBehind && out.length + end - start <= MAX_JOINED_BYTES)) {
      out.append(end - start === bytes.length ? bytes : bytes.subarray(start, end));
      return;
    }
    this.send(out);
    this.transmit(bytes, start, end, true);
  }

  /** Ends a write, with a ping if one is due. */
  private write(out: CompactWriter, nowMs: number): void {
    if (this.isClosed && this.sent.hasOverflowed)
      this.session.end({ reason: "disconnected", message: "it had missed too much to resume" });
    if (out.length > 0) this.count(out.length);
    if (this.isStreamPingDue(nowMs)) {
      if (out.length === 0) this.count(0);
      this.monitor.appendPing(out, false, this, nowMs);
      this.unpingedStreamBytes = 0;
      this.readMonitor(nowMs);
    }
    const { length } = out;
    this.isMidWrite = false;
    this.savedLength = out.length = 0;
    if (length > 0) this.session.write(out.bytes, 0, length);
    this.hadQueue = this.session.queuedBytes > 0;
  }

  private send(out: CompactWriter): void {
    const { length } = out;
    this.isMidWrite = true;
    this.savedLength = out.length = 0;
    if (length > 0) this.transmit(out.bytes, 0, length, false);
  }

  private transmit(bytes: Uint8Array, start: number, end: number, isShared: boolean): void {
    this.count(end - start);
    this.session.write(bytes, start, end, isShared);
  }

  private count(streamBytes: number): void {
    this.bytesSent += STREAM_WRITE_COST_BYTES + streamBytes;
    this.unpingedStreamBytes += streamBytes;
  }
}
