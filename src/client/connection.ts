import type { LinkStats } from "../api/link-stats";
import type { Cancel, Clock } from "../base/clock";
import { messageOf } from "../base/errors";
import { FINEST_PRECISION } from "../config/choices";
import { ByteReader } from "../protocol/byte-reader";
import { DATAGRAM_OVERHEAD_BYTES, MAX_DATAGRAM_BYTES } from "../protocol/compact/datagram";
import { COMPACT_VERSION, FrameType, frameOf } from "../protocol/compact/frames";
import { CompactReader } from "../protocol/compact/reader";
import { FrameSequence } from "../protocol/compact/sequence";
import { CLOSE, HELLO, type Hello, PING, PONG, versionOf, WELCOME, type Welcome } from "./control";
import { CLOSE_REASONS, ClientError } from "./error";
import { decodePlain, encodePlain } from "./plain-protobuf";
import type { ResendBuffer } from "./resend-buffer";
import { ClientSideChannel } from "./side-channel";
import type { ClientSocket, Dial } from "./socket";

const MAX_PAYLOAD_BYTES: number = 2 ** 30;
const LATE_TIMER_MS: number = 2000;
const NOT_COMPACT: string = "the server does not speak the compact protocol on this port";

export interface ConnectionEvents {
  welcomed(welcome: Welcome): void;
  /** Any frame but a welcome, a ping or a close. A throw closes the connection. */
  frame(type: number, payload: ByteReader): void;
  /** The first ping on the stream has come, which marks the end of joining or resuming. */
  ready(isResumed: boolean): void;
  closed(error: ClientError): void;
}

export interface ConnectionOptions {
  readonly udp: boolean;
  readonly timeoutMs: number;
}

/** The state that is kept from one connection to the next. */
export interface LinkState {
  /** Our clock plus this offset is server time. */
  setClockOffset(offsetMs: number): void;
  bytesSent: number;
  bytesReceived: number;
  /** Numbered frames, in the whole session. */
  receivedCount: number;
  readonly sent: ResendBuffer;
}

/** One connection to the server: its handshake, its pings and its side channel. */
export class ServerConnection {
  /** It has a ticket, and the new node has said that it is ready for the session. */
  isAwaited: boolean = false;
  /** The server's figures. After a transfer they start as the old connection's. */
  measured: Omit<LinkStats, "udp"> = { roundTripMs: 0, jitterMs: 0, loss: 0 };
  private readonly socket: ClientSocket;
  private readonly reader: CompactReader;
  private side: ClientSideChannel | undefined;
  private sequence: FrameSequence = new FrameSequence(0);
  private stage: "handshake" | "welcomed" | "ready" | "closed" = "handshake";
  /** The id of the ping that `measured` came with. */
  private measuredId: number = 0;
  private heardAtMs: number = 0;
  private readonly hasTicket: boolean;
  private welcome: Welcome | undefined;
  private cancelTimer: Cancel;

  constructor(
    dial: Dial,
    private readonly clock: Clock,
    hello: Partial<Hello>,
    private readonly options: ConnectionOptions,
    private readonly link: LinkState,
    private readonly events: ConnectionEvents,
  ) {
    this.hasTicket = hello.ticket !== undefined;
    this.reader = new CompactReader(MAX_PAYLOAD_BYTES, {
      frame: (type, bytes, start, end): void => this.handleStreamFrame(type, new ByteReader(bytes, start, end)),
      oversized: (): void => this.failToRead("it is too long"),
    });
    this.socket = dial({
      receive: (bytes: Uint8Array): void => this.receive(bytes),
      closed: (cause: string): void =>
        this.fail(
          this.stage === "handshake"
            ? new ClientError("unreachable", `Could not connect: ${cause}.`)
            : new ClientError("lost", `The connection was lost: ${cause}.`),
        ),
    });
    const { timeoutMs } = options;
    this.cancelTimer = clock.after(timeoutMs, () =>
      this.fail(new ClientError("timeout", `The server did not answer within ${timeoutMs} ms.`)),
    );
    this.sendOnStream(frameOf(FrameType.hello, encodePlain(HELLO, hello)));
  }

  get isWelcomed(): boolean {
    return this.stage === "welcomed" || this.stage === "ready";
  }

  get stats(): LinkStats {
    return { ...this.measured, udp: this.side?.isUp ?? false };
  }

  sendOnStream(frames: Uint8Array): void {
    this.link.bytesSent += frames.length;
    this.socket.send(frames);
  }

  fitsDatagram(bytes: number): boolean {
    return this.side?.isUp === true && bytes + DATAGRAM_OVERHEAD_BYTES <= MAX_DATAGRAM_BYTES;
  }

  sendDatagram(frames: Uint8Array): void {
    this.link.bytesSent += DATAGRAM_OVERHEAD_BYTES + frames.length;
    this.side?.send(frames);
  }

  /** Emits no `closed`. Without a Close frame, the server keeps the player for a while, so that it can resume. */
  hangUp(sendsClose: boolean): void {
    if (this.stage === "closed") return;
    // Also before the welcome has come, since the server may already have sent it.
    if (sendsClose) this.sendOnStream(frameOf(FrameType.close, new Uint8Array()));
    this.stage = "closed";
    this.cancelTimer();
    this.reader.stop();
    this.side?.close();
    this.side = undefined;
    this.socket.close();
  }

  fail(error: ClientError): void {
    if (this.stage === "closed") return;
    this.hangUp(error.reason === "bad-version" || (error.reason === "bad-frame" && this.isWelcomed));
    this.events.closed(error);
  }

  private receive(bytes: Uint8Array): void {
    this.link.bytesReceived += bytes.length;
    this.heardAtMs = this.clock.now();
    try {
      this.reader.push(bytes);
    } catch (error) {
      this.failToRead(messageOf(error));
    }
  }

  private receiveDatagram(datagram: Uint8Array): void {
    this.link.bytesReceived += datagram.length;
    try {
      const gapReport = this.sequence.readDatagram(datagram, (type, bytes, start, end): void => {
        const payload = new ByteReader(bytes, start, end);
        if (this.stage === "closed") return;
        if (type === FrameType.ping) this.answerPing(payload, true);
        else this.pass(type, payload);
      });
      if (gapReport && this.stage !== "closed") this.sendOnStream(gapReport);
    } catch (error) {
      this.failToRead(messageOf(error));
    }
  }

  private handleStreamFrame(type: number, payload: ByteReader): void {
    if (type === FrameType.close) {
      const bytes = payload.take();
      // A server's Close has a reason. The classic protocol's first frame may look like one without.
      if (this.stage === "handshake" && bytes.length === 0) throw new Error(NOT_COMPACT);
      const { reason, message } = decodePlain(CLOSE, bytes);
      this.fail(new ClientError(CLOSE_REASONS[reason] ?? "unknown", message));
    } else if (type === FrameType.ping && (this.isWelcomed || this.hasTicket)) this.answerPing(payload, false);
    else if (this.stage === "handshake") this.handleWelcome(type, payload);
    else if (this.sequence.takeFromStream(type, payload.bytes, payload.at, payload.end)) this.pass(type, payload);
  }

  private pass(type: number, payload: ByteReader): void {
    // Counted first, since a handler may close the connection.
    this.link.receivedCount = this.sequence.receivedCount;
    this.events.frame(type, payload);
  }

  private handleWelcome(type: number, payload: ByteReader): void {
    const bytes = payload.take();
    const version = type === FrameType.welcome ? versionOf(bytes) : 0;
    if (version === 0) throw new Error(NOT_COMPACT);
    if (version !== COMPACT_VERSION) {
      const message = `The server speaks version ${version} of the compact protocol, and this client version ${COMPACT_VERSION}.`;
      this.fail(new ClientError("bad-version", message));
      return;
    }
    const welcome = decodePlain(WELCOME, bytes);
    if (welcome.precision < FINEST_PRECISION || (this.hasTicket && !welcome.isResumed)) throw new Error(NOT_COMPACT);
    this.stage = "welcomed";
    this.welcome = welcome;
    // This is off by the one-way delay, until a ping brings a measured offset.
    if (!welcome.isTransferred) this.link.setClockOffset(welcome.timeMs - this.clock.now());
    this.cancelTimer();
    this.watchSilence(welcome);
    this.events.welcomed(welcome);
    this.sequence = new FrameSequence(this.link.receivedCount);
    if (!welcome.isTransferred) this.openSideChannel(welcome);
  }

  private openSideChannel(welcome: Welcome): void {
    const { udp } = this.socket;
    if (welcome.udp && udp && this.options.udp && this.isWelcomed)
      this.side = new ClientSideChannel(welcome.udp, udp, this.clock, (bytes: Uint8Array) =>
        this.receiveDatagram(bytes),
      );
  }

  private answerPing(payload: ByteReader, isDatagram: boolean): void {
    const { id, link, received } = decodePlain(PING, payload.take());
    const pong = {
      id,
      clockMs: this.clock.now(),
      received: this.link.receivedCount,
      datagrams: this.side?.seal.acceptedCount,
    };
    const frame = frameOf(FrameType.pong, encodePlain(PONG, pong));
    if (isDatagram) this.sendDatagram(frame);
    else this.sendOnStream(frame);
    const { welcome } = this;
    if (welcome === undefined) {
      this.isAwaited = true;
      return;
    }
    this.link.sent.acknowledge(received);
    // A ping that was overtaken by one on the other channel has older figures.
    if (link && id > this.measuredId) {
      this.measuredId = id;
      const { roundTripMs, jitterMs, loss } = link;
      this.measured = { roundTripMs, jitterMs, loss };
      this.link.setClockOffset(link.clockOffsetMs);
    }
    if (isDatagram) return;
    // Datagrams may be reordered, so only a ping on the stream says whether UDP is up.
    this.side?.setUp(link?.udp ?? false);
    if (this.stage === "ready") return;
    this.stage = "ready";
    // Not sooner, since a datagram in the new node's time could overtake the Rebase.
    if (welcome.isTransferred) this.openSideChannel(welcome);
    this.events.ready(welcome.isResumed);
  }

  private watchSilence(welcome: Welcome, isLastCheck: boolean = false): void {
    const { timeoutMs, resumeSecret } = welcome;
    // So late a timer means that our clock has jumped. A client that cannot resume must not drop a good link for that.
    if (resumeSecret.length === 0 && this.clock.now() - this.heardAtMs > timeoutMs + LATE_TIMER_MS)
      this.heardAtMs = this.clock.now();
    const remainingMs = this.heardAtMs + timeoutMs - this.clock.now();
    if (remainingMs <= 0 && isLastCheck) {
      this.fail(new ClientError("lost", `The server has been silent for ${timeoutMs} ms.`));
      return;
    }
    // If this program was paused, its input may still be unread, so check once more before giving up.
    this.cancelTimer = this.clock.after(Math.max(remainingMs, 100), () => this.watchSilence(welcome, remainingMs <= 0));
  }

  private failToRead(detail: unknown): void {
    const why = this.stage === "handshake" ? NOT_COMPACT : detail;
    this.fail(new ClientError("bad-frame", `A frame could not be read: ${why}.`));
  }
}
