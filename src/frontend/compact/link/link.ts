import type { LinkStats } from "../../../api/link-stats";
import type { Traffic } from "../../../base/telemetry";
import { PingSchema, type Pong } from "../../../gen/ninegrid/compact_pb";
import { CLOCK_SLACK_MS, LinkMeter } from "../../../motion/link-meter";
import { NO_BYTES } from "../../../protocol/byte-writer";
import { DATAGRAM_OVERHEAD_BYTES, MAX_DATAGRAM_BYTES } from "../../../protocol/compact/datagram";
import { CompactWriter, controlFrame, FrameType } from "../../../protocol/compact/frames";
import type { ResendBuffer } from "../../../session/resend-buffer";
import type { Session } from "../../../session/session";
import { MAX_JOINED_BYTES } from "../../../transport/connection";
import { Budget } from "./budget";
import type { Bundle } from "./bundle";
import { type AnsweredPing, Pings } from "./pings";
import type { SideChannel } from "./side-channel";

/** The size of the IPv4 and TCP headers, and of the IPv4 and UDP headers with our own. */
export const STREAM_WRITE_COST_BYTES: number = 52;
export const DATAGRAM_COST_BYTES: number = 28 + DATAGRAM_OVERHEAD_BYTES;
const MAX_PING_BYTES: number = 48;
/** The space for frames in a datagram, which leaves room for a piggybacked ping. */
export const DATAGRAM_ROOM_BYTES: number = MAX_DATAGRAM_BYTES - DATAGRAM_OVERHEAD_BYTES - MAX_PING_BYTES;

const PING_INTERVAL_MS: number = 1000;
/** Each pong is a packet to handle, so this is the longest interval that still corrects a clock jump within 2 s. */
const UDP_PING_INTERVAL_MS: number = 1400;
/** While UDP pings measure the link, stream pings only check that the stream is alive. */
const KEEP_ALIVE_INTERVAL_MS: number = 5000;
/** Used while a UDP ping is overdue. */
const QUICK_PING_INTERVAL_MS: number = 200;
/** A ping that is due waits this long for other traffic, so that both share one packet. */
const PIGGYBACK_MS: number = 150;
const KEEP_ALIVE_PIGGYBACK_MS: number = 1000;
/** The shortest interval between the extra pings for a client whose clock disagrees with ours. */
const CLOCK_PING_INTERVAL_MS: number = 200;
const PINGS_TO_GIVE_UP_UDP: number = 4;
/** A round trip that exceeds the best by this much has waited in a queue. */
const QUEUEING_MS: number = 250;
const STEADY_MS: number = 20;
/** When a stream ping is this late, the client is sent only what cannot wait. */
const BACKED_UP_MS: number = 500;
/** Lower loss is assumed to be radio noise, which a lower rate would not help. */
const CONGESTED_LOSS: number = 0.2;
const UNKNOWN_ROUND_TRIP_MS: number = 500;

export interface LinkSettings {
  readonly viewBytesPerSecond: number;
  readonly linkTimeoutMs: number;
}

/**
 * One compact client's stream and side channel, and the pings that measure them. The kernel can buffer megabytes
 * unseen, so only a ping that queues behind the data detects a slow link in time.
 */
export class Link {
  readonly budget: Budget;
  readonly traffic: Traffic;
  /** How many numbered frames were received, over all of the session's connections. */
  receivedCount: number = 0;
  isClosed: boolean = false;
  private readonly meter: LinkMeter = new LinkMeter();
  private readonly streamPings: Pings = new Pings();
  private readonly udpPings: Pings = new Pings();
  /** The last cut to the budget, and the round trip that caused it. */
  private cut: { readonly atMs: number; readonly roundTripMs: number } | undefined;
  private lastPingId: number = 0;
  private bytesSent: number = 0;
  private unpingedStreamBytes: number = 0;
  /** How many bytes of the current write are already in the resend buffer. */
  private savedLength: number = 0;
  /** Part of the current write has already been sent. */
  private isMidWrite: boolean = false;
  /** The connection had a queue after the last write. Only a write can start a queue. */
  private hadQueue: boolean = false;
  /** The next write must carry a ping, to give the client the latest measurements. */
  private mustSendStats: boolean = true;
  /** The clock offset that the client was last told on the stream. */
  private sentOffsetMs: number | undefined;
  private mistimedMoveAtMs: number = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly session: Session,
    readonly sent: ResendBuffer,
    readonly side: SideChannel | undefined,
    private readonly settings: LinkSettings,
    private readonly epochMs: number,
    nowMs: number,
  ) {
    this.traffic = session.traffic;
    this.budget = new Budget(settings.viewBytesPerSecond, nowMs);
    session.connection.allowCutFrames?.();
  }

  get hasUdp(): boolean {
    return this.side?.isUp ?? false;
  }

  get stats(): LinkStats {
    const { roundTripMs, jitterMs, loss } = this.meter;
    return { roundTripMs, jitterMs, loss, udp: this.hasUdp };
  }

  isBackedUp(nowMs: number): boolean {
    const { unansweredCount, waitingSinceMs } = this.streamPings;
    return (
      this.isClosed ||
      (this.hadQueue && this.session.queuedBytes > 0) ||
      (unansweredCount > 0 && nowMs - waitingSinceMs > this.bestRoundTripMs + BACKED_UP_MS)
    );
  }

  /** Whether the current write, which is built in `out`, has any frames. */
  isWriting(out: CompactWriter): boolean {
    return this.isMidWrite || out.length > 0;
  }

  /** Adds frames that are shared between clients to the write in `out`. They never change, so no queue copies them. */
  appendShared(out: CompactWriter, bytes: Uint8Array, start: number, end: number): void {
    this.saveForResend(out);
    this.sent.add(bytes, start, end, true);
    this.join(out, bytes, start, end, true);
    this.savedLength = out.length;
  }

  /** Sends the frames in `out` ahead of the rest of their write, and empties it. */
  writeAhead(out: CompactWriter): void {
    this.saveForResend(out);
    this.send(out);
  }

  /** Ends a write: sends the frames in `out`, and empties it. */
  writeStream(out: CompactWriter, nowMs: number): void {
    this.saveForResend(out);
    if (this.isClosed && this.sent.hasOverflowed)
      this.session.end({ reason: "disconnected", message: "it had missed too much to resume" });
    this.write(out, nowMs);
  }

  /** The first write after a resume: the Welcome, and then all that the resend buffer holds. */
  resume(welcome: Uint8Array, nowMs: number): void {
    const out = new CompactWriter();
    out.append(welcome);
    for (const { bytes, start, end, isShared } of this.sent.contents()) this.join(out, bytes, start, end, isShared);
    this.write(out, nowMs);
  }

  close(): void {
    this.isClosed = true;
    this.side?.giveUp();
  }

  /** Sends a round's frames, the reliable ones first. Charges the budget for the headers and the unreliable bytes. */
  sendBundle({ reliable, unreliable }: Bundle, nowMs: number): void {
    const out = new CompactWriter();
    out.append(reliable);
    for (const frames of unreliable) {
      if (!this.hasUdp) out.append(frames);
      this.budget.spend(frames.length + (this.hasUdp ? DATAGRAM_COST_BYTES : 0));
    }
    if (out.length > 0) {
      this.budget.spend(STREAM_WRITE_COST_BYTES);
      this.writeStream(out, nowMs);
    }
    if (this.hasUdp) for (const frames of unreliable) this.sendDatagram(frames, nowMs);
  }

  /** The frames must fit DATAGRAM_ROOM_BYTES. */
  sendDatagram(frames: Uint8Array, nowMs: number): void {
    this.bytesSent += DATAGRAM_COST_BYTES + frames.length;
    const ping = this.isUdpPingDue(nowMs) ? this.nextPing(this.udpPings, nowMs) : NO_BYTES;
    this.traffic.writes++;
    this.traffic.bytesOut += DATAGRAM_OVERHEAD_BYTES + frames.length + ping.length;
    this.side?.send(frames, ping);
  }

  /** Called a few times a second. Sends the pings that could not be piggybacked, and handles ping time-outs. */
  check(nowMs: number): void {
    const { linkTimeoutMs } = this.settings;
    if (nowMs - this.streamPings.waitingSinceMs > linkTimeoutMs) {
      this.session.dropLink({ reason: "idle", message: `Timed out: no answer to a ping for ${linkTimeoutMs} ms.` });
      return;
    }
    const { unansweredCount, lastSentAtMs } = this.udpPings;
    if (unansweredCount >= PINGS_TO_GIVE_UP_UDP && nowMs - lastSentAtMs > this.meter.roundTripMs + QUEUEING_MS) {
      this.side?.giveUp();
      this.noteUdpChanged(nowMs);
    }
    if (this.isUdpPingDue(nowMs - PIGGYBACK_MS)) this.sendDatagram(NO_BYTES, nowMs);
    const piggybackMs = this.hasUdp ? KEEP_ALIVE_PIGGYBACK_MS : PIGGYBACK_MS;
    // The first ping must not go out before the Welcome.
    if (this.bytesSent > 0 && this.isStreamPingDue(nowMs - piggybackMs)) this.writeStream(new CompactWriter(), nowMs);
  }

  handlePong(pong: Pong, isDatagram: boolean, nowMs: number): void {
    this.sent.acknowledge(pong.received);
    if (isDatagram && this.side?.validate(pong.id)) {
      this.noteUdpChanged(nowMs);
      return;
    }
    const pings = isDatagram ? this.udpPings : this.streamPings;
    const ping = pings.acknowledge(pong.id);
    if (ping === undefined || !Number.isFinite(pong.clockMs)) return;
    const answer: AnsweredPing = { ...ping, answeredAtMs: nowMs, datagramsReceived: pong.datagrams };
    const previous = pings.lastAnswered;
    pings.lastAnswered = answer;
    this.meter.addRoundTrip(ping.sentAtMs - this.epochMs, pong.clockMs, nowMs - this.epochMs);
    if (previous && isDatagram)
      this.meter.addDatagrams(ping.datagramsSent - previous.datagramsSent, pong.datagrams - previous.datagramsReceived);
    if (previous) this.adjustBudget(previous, answer);
    if (this.sentOffsetMs === undefined) this.sendStats(nowMs);
    else if (Math.abs((this.meter.best?.clockOffsetMs ?? 0) - this.sentOffsetMs) > CLOCK_SLACK_MS) this.pingSoon(nowMs);
  }

  /** Measures the client's clock again early, if a move's timestamp is implausible. */
  checkClock(madeAtMs: number, arrivedAtMs: number): void {
    const ageMs = arrivedAtMs - madeAtMs;
    const isMistimed = ageMs < -CLOCK_SLACK_MS || ageMs > this.bestRoundTripMs + QUEUEING_MS;
    // Ping only for the first such move in a series. On an overloaded server all moves are late, and more pings would
    // add to the load.
    if (isMistimed && arrivedAtMs - this.mistimedMoveAtMs > PING_INTERVAL_MS) this.pingSoon(arrivedAtMs);
    if (isMistimed) this.mistimedMoveAtMs = arrivedAtMs;
  }

  private get bestRoundTripMs(): number {
    return this.meter.best?.roundTripMs ?? UNKNOWN_ROUND_TRIP_MS;
  }

  private saveForResend(out: CompactWriter): void {
    if (out.length > this.savedLength) this.sent.add(out.bytes, this.savedLength, out.length, false);
  }

  private join(out: CompactWriter, bytes: Uint8Array, start: number, end: number, isShared: boolean): void {
    if (!isShared || (!this.session.isBehind && out.length + end - start <= MAX_JOINED_BYTES)) {
      out.append(bytes.subarray(start, end));
      return;
    }
    this.send(out);
    this.count(end - start);
    this.session.write(bytes, start, end, true);
  }

  private write(out: CompactWriter, nowMs: number): void {
    this.count(out.length);
    if (!this.isClosed && this.isStreamPingDue(nowMs)) {
      out.append(this.nextPing(this.streamPings, nowMs));
      this.unpingedStreamBytes = 0;
      this.mustSendStats = false;
      this.sentOffsetMs = this.meter.best?.clockOffsetMs;
    }
    if (out.length > 0) this.session.write(out.bytes, 0, out.length);
    this.hadQueue = this.session.queuedBytes > 0;
    this.isMidWrite = false;
    this.savedLength = out.length = 0;
  }

  private send(out: CompactWriter): void {
    this.isMidWrite = true;
    if (out.length === 0) return;
    this.count(out.length);
    this.session.write(out.bytes, 0, out.length);
    this.savedLength = out.length = 0;
  }

  private count(streamBytes: number): void {
    this.bytesSent += STREAM_WRITE_COST_BYTES + streamBytes;
    this.unpingedStreamBytes += streamBytes;
  }

  private adjustBudget(previous: AnsweredPing, { sentAtMs, answeredAtMs, bytesSent }: AnsweredPing): void {
    const { loss } = this.meter;
    const roundTripMs = answeredAtMs - sentAtMs;
    const isLate = roundTripMs > this.bestRoundTripMs + QUEUEING_MS;
    // A queue would have grown or drained since the last cut, so a steady delay means a longer network path.
    const isAfterCut = this.cut !== undefined && sentAtMs >= this.cut.atMs;
    const isNewPath = isLate && isAfterCut && Math.abs(roundTripMs - (this.cut?.roundTripMs ?? 0)) < STEADY_MS;
    if (isNewPath) this.meter.rebase();
    if ((!isLate || isNewPath) && loss <= CONGESTED_LOSS) {
      this.budget.grow(answeredAtMs);
      return;
    }
    // A ping from before the last cut tells nothing new.
    if (this.cut && !isAfterCut) return;
    this.cut = { atMs: answeredAtMs, roundTripMs };
    const seconds = Math.max(1, answeredAtMs - previous.answeredAtMs) / 1000;
    this.budget.shrink(((bytesSent - previous.bytesSent) * (1 - loss)) / seconds, answeredAtMs);
  }

  private isStreamPingDue(nowMs: number): boolean {
    const { streamPings } = this;
    if (this.mustSendStats) return true;
    if (streamPings.isFull) return false;
    if (this.unpingedStreamBytes > (this.budget.bytesPerSecond * QUEUEING_MS) / 1000) return true;
    return nowMs - streamPings.lastSentAtMs >= (this.hasUdp ? KEEP_ALIVE_INTERVAL_MS : PING_INTERVAL_MS);
  }

  private isUdpPingDue(nowMs: number): boolean {
    const { unansweredCount, waitingSinceMs, lastSentAtMs } = this.udpPings;
    if (!this.hasUdp || unansweredCount >= PINGS_TO_GIVE_UP_UDP) return false;
    const isInDoubt = unansweredCount > 0 && nowMs - waitingSinceMs > this.meter.roundTripMs;
    return nowMs - lastSentAtMs >= (isInDoubt ? QUICK_PING_INTERVAL_MS : UDP_PING_INTERVAL_MS);
  }

  private noteUdpChanged(nowMs: number): void {
    this.udpPings.reset();
    this.meter.forgetLoss();
    this.sendStats(nowMs);
  }

  private pingSoon(nowMs: number): void {
    this.mustSendStats = true;
    if (nowMs - this.streamPings.lastSentAtMs >= CLOCK_PING_INTERVAL_MS) this.sendStats(nowMs);
  }

  private sendStats(nowMs: number): void {
    this.mustSendStats = true;
    this.writeStream(new CompactWriter(), nowMs);
  }

  private nextPing(pings: Pings, nowMs: number): Uint8Array {
    const id = ++this.lastPingId;
    const { best } = this.meter;
    if (!pings.isFull)
      pings.add({ id, sentAtMs: nowMs, bytesSent: this.bytesSent, datagramsSent: this.side?.seal.sealedCount ?? 0 });
    return controlFrame(FrameType.ping, PingSchema, {
      id,
      link: best && { ...this.stats, clockOffsetMs: best.clockOffsetMs },
      received: this.receivedCount,
    });
  }
}
