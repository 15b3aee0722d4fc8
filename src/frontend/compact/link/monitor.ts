import type { LinkStats } from "../../../api/link-stats";
import { CLOCK_SLACK_MS, LinkMeter } from "../../../motion/link-meter";
import type { CompactWriter } from "../../../protocol/compact/frames";
import { appendPing, type Pong } from "../../../protocol/compact/ping";
import type { Budget } from "./budget";
import type { Lateness } from "./lateness";
import { Pings, type SentPing } from "./pings";
import type { SideChannel } from "./side-channel";

const PING_INTERVAL_MS: number = 1000;
/** Each pong is a packet to handle, so this is the longest interval that still corrects a clock jump within 2 s. */
const UDP_PING_INTERVAL_MS: number = 1400;
/** While UDP pings measure the link, stream pings only check that the stream is alive. */
const KEEP_ALIVE_INTERVAL_MS: number = 5000;
/** Used while a UDP ping is overdue. */
const QUICK_PING_INTERVAL_MS: number = 200;
/** The shortest interval between the extra pings for a client whose clock disagrees with ours. */
const CLOCK_PING_INTERVAL_MS: number = 200;
/** The shortest interval between the extra pings for a quiet client. Links are checked every 200 ms, which makes it 400. */
const EXTRA_PING_INTERVAL_MS: number = 300;
/** More pings would tell nothing new about a stalled stream. */
const MAX_UNANSWERED: number = 8;
const PINGS_TO_GIVE_UP_UDP: number = 4;
/** A congested server loses pings and pongs in its own buffers, so it needs more proof. */
const PINGS_TO_GIVE_UP_UDP_WHEN_CONGESTED: number = 16;
/** A round trip that exceeds the best by this much has waited in a queue. */
export const QUEUEING_MS: number = 250;
const STEADY_MS: number = 20;
/** When a stream ping is this late, the client is sent only what cannot wait. */
const BACKED_UP_MS: number = 500;
/** Lower loss is assumed to be radio noise, which a lower rate would not help. */
const CONGESTED_LOSS: number = 0.2;
/** With more loss, so many numbered frames would be sent twice that they go straight on the stream. */
const HEALTHY_LOSS: number = 0.1;
const UNKNOWN_ROUND_TRIP_MS: number = 500;

/** What a ping reports or is measured against. */
export interface LinkTotals {
  readonly receivedCount: number;
  readonly bytesSent: number;
}

/**
 * Decides when to ping one client, and judges its link by the pongs. The kernel can buffer megabytes unseen, so only a
 * ping that queues behind the data detects a slow link in time. The server's own lateness is left out of every wait.
 */
export class LinkMonitor {
  private readonly meter: LinkMeter = new LinkMeter();
  private readonly streamPings: Pings = new Pings();
  private readonly udpPings: Pings = new Pings();
  /** The last cut to the budget, and the round trip that caused it. */
  private cut: { readonly atMs: number; readonly roundTripMs: number } | undefined;
  private lastPingId: number = 0;
  /** The next write must carry a ping, to give the client the latest measurements. */
  private mustSendStats: boolean = true;
  /** The clock offset that the client was last told on the stream. */
  private sentOffsetMs: number | undefined;
  private mustPingUdp: boolean = false;
  private mistimedMoveAtMs: number = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly budget: Budget,
    private readonly side: SideChannel | undefined,
    private readonly lateness: Lateness,
    private readonly epochMs: number,
  ) {}

  get stats(): LinkStats {
    const { roundTripMs, jitterMs, loss } = this.meter;
    return { roundTripMs, jitterMs, loss, udp: this.hasUdp };
  }

  get isAwaitingPong(): boolean {
    return this.streamPings.unanswered.length + this.udpPings.unanswered.length > 0;
  }

  get mayPingStream(): boolean {
    return this.streamPings.unanswered.length < MAX_UNANSWERED;
  }

  get streamPingAtMs(): number {
    if (this.mustSendStats) return Number.NEGATIVE_INFINITY;
    if (!this.mayPingStream) return Number.POSITIVE_INFINITY;
    return this.streamPings.lastSentAtMs + (this.hasUdp ? KEEP_ALIVE_INTERVAL_MS : PING_INTERVAL_MS);
  }

  /** The server's further lateness may put off this time and the next, so ask again when they come. */
  udpPingAtMs(nowMs: number): number {
    const { unanswered, lastSentAtMs } = this.udpPings;
    if (!this.hasUdp || !this.mayPingUdp(nowMs)) return Number.POSITIVE_INFINITY;
    if (this.mustPingUdp) return Number.NEGATIVE_INFINITY;
    const overdueAtMs = this.waitingSinceMs(unanswered[0], nowMs) + this.meter.roundTripMs;
    return Math.min(lastSentAtMs + UDP_PING_INTERVAL_MS, Math.max(lastSentAtMs + QUICK_PING_INTERVAL_MS, overdueAtMs));
  }

  backedUpAtMs(nowMs: number): number {
    return this.waitingSinceMs(this.streamPings.unanswered[0], nowMs) + this.bestRoundTripMs + BACKED_UP_MS;
  }

  /** How long the client has left a ping on the stream unanswered. */
  streamWaitMs(nowMs: number): number {
    return nowMs - this.waitingSinceMs(this.streamPings.unanswered[0], nowMs);
  }

  /** Whether numbered frames may go by datagram. */
  isUdpHealthy(nowMs: number): boolean {
    return this.hasUdp && this.meter.loss <= HEALTHY_LOSS && !this.isOverdue(this.udpPings.unanswered[0], nowMs);
  }

  appendPing(out: CompactWriter, isDatagram: boolean, { receivedCount, bytesSent }: LinkTotals, nowMs: number): void {
    const { roundTripMs, jitterMs, loss, best } = this.meter;
    const id = ++this.lastPingId;
    const datagramsDropped = this.side?.droppedCount ?? 0;
    if (isDatagram || this.mayPingStream)
      (isDatagram ? this.udpPings : this.streamPings).add({
        id,
        sentAtMs: nowMs,
        latenessMs: this.lateness.totalMs(nowMs),
        bytesSent,
        datagramsSent: this.side?.sealedCount ?? 0,
        datagramsDropped,
        answeredAtMs: 0,
        datagramsReceived: 0,
      });
    const measurements = best && { roundTripMs, jitterMs, loss, udp: this.hasUdp, clockOffsetMs: best.clockOffsetMs };
    appendPing(out, id, measurements, receivedCount);
    this.mustPingUdp = false;
    if (isDatagram) return;
    this.mustSendStats = false;
    this.sentOffsetMs = best?.clockOffsetMs;
  }

  /** Makes a ping due on the channel that moves take, unless one has just gone or several are unanswered. */
  requestExtraPing(nowMs: number): boolean {
    const { unanswered, lastSentAtMs } = this.hasUdp ? this.udpPings : this.streamPings;
    if (unanswered.length > 1 || nowMs - lastSentAtMs < EXTRA_PING_INTERVAL_MS) return false;
    if (this.hasUdp) this.mustPingUdp = true;
    else this.mustSendStats = true;
    return true;
  }

  /** This and the next two return whether to ping the stream at once. */
  handlePong(pong: Pong, isDatagram: boolean, nowMs: number): boolean {
    if (isDatagram && this.side?.validate(pong.id)) return this.noteUdpChanged();
    const pings = isDatagram ? this.udpPings : this.streamPings;
    const ping = pings.acknowledge(pong.id);
    if (ping === undefined || !Number.isFinite(pong.clockMs)) return false;
    ping.answeredAtMs = nowMs;
    ping.datagramsReceived = pong.datagrams;
    const previous = pings.lastAnswered;
    pings.lastAnswered = ping;
    this.meter.addRoundTrip(ping.sentAtMs - this.epochMs, pong.clockMs, nowMs - this.epochMs);
    if (previous && isDatagram) this.countLoss(previous, ping);
    if (previous) this.adjustBudget(previous, ping);
    if (this.sentOffsetMs === undefined) return this.requestStats();
    const hasDrifted = Math.abs((this.meter.best?.clockOffsetMs ?? 0) - this.sentOffsetMs) > CLOCK_SLACK_MS;
    return hasDrifted && this.pingSoon(nowMs);
  }

  /** Gives up UDP if too many of its pings went unanswered. */
  checkUdp(nowMs: number): boolean {
    if (this.mayPingUdp(nowMs) || !this.isOverdue(this.udpPings.unanswered.at(-1), nowMs)) return false;
    this.side?.giveUp();
    return this.noteUdpChanged();
  }

  /** Measures the client's clock again early, if a move's age is implausible. */
  checkClock(ageMs: number, nowMs: number): boolean {
    if (ageMs >= -CLOCK_SLACK_MS && ageMs <= this.bestRoundTripMs + QUEUEING_MS) return false;
    // Ping only for the first such move in a series. On an overloaded server all moves are late, and more pings would
    // add to the load.
    const isFirst = nowMs - this.mistimedMoveAtMs > PING_INTERVAL_MS;
    this.mistimedMoveAtMs = nowMs;
    return isFirst && this.pingSoon(nowMs);
  }

  private get hasUdp(): boolean {
    return this.side?.isUp ?? false;
  }

  private get bestRoundTripMs(): number {
    return this.meter.best?.roundTripMs ?? UNKNOWN_ROUND_TRIP_MS;
  }

  /** When the ping was sent, plus the server's lateness since. Infinity if there is no ping. */
  private waitingSinceMs(ping: SentPing | undefined, nowMs: number): number {
    return ping ? ping.sentAtMs + this.lateness.totalMs(nowMs) - ping.latenessMs : Number.POSITIVE_INFINITY;
  }

  private isOverdue(ping: SentPing | undefined, nowMs: number): boolean {
    return nowMs - this.waitingSinceMs(ping, nowMs) > this.meter.roundTripMs + QUEUEING_MS;
  }

  private mayPingUdp(nowMs: number): boolean {
    const { unanswered } = this.udpPings;
    const oldest = unanswered[0];
    if (oldest === undefined || unanswered.length < PINGS_TO_GIVE_UP_UDP) return true;
    const wasLate = this.lateness.totalMs(nowMs) - oldest.latenessMs > QUEUEING_MS;
    const hasDropped = this.side?.droppedCount !== oldest.datagramsDropped;
    return (wasLate || hasDropped) && unanswered.length < PINGS_TO_GIVE_UP_UDP_WHEN_CONGESTED;
  }

  private countLoss(previous: SentPing, ping: SentPing): void {
    const sent = ping.datagramsSent - previous.datagramsSent - (ping.datagramsDropped - previous.datagramsDropped);
    this.meter.addDatagrams(sent, ping.datagramsReceived - previous.datagramsReceived);
  }

  private adjustBudget(previous: SentPing, ping: SentPing): void {
    const { sentAtMs, answeredAtMs, bytesSent } = ping;
    const { loss } = this.meter;
    const roundTripMs = answeredAtMs - this.waitingSinceMs(ping, answeredAtMs);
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

  private noteUdpChanged(): boolean {
    this.udpPings.reset();
    this.meter.forgetLoss();
    return this.requestStats();
  }

  private pingSoon(nowMs: number): boolean {
    return this.requestStats() && nowMs - this.streamPings.lastSentAtMs >= CLOCK_PING_INTERVAL_MS;
  }

  private requestStats(): true {
    this.mustSendStats = true;
    return true;
  }
}
