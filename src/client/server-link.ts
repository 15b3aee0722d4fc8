import type { Cancel, Clock } from "../base/clock";
import { messageOf } from "../base/errors";
import { ByteReader } from "../wire/byte-reader";
import { COMPACT_VERSION, CompactWriter, FrameType, forEachFrame, isNumbered } from "../wire/compact-frames";
import { CompactReader } from "../wire/compact-reader";
import { DATAGRAM_HEADER_BYTES, DATAGRAM_OVERHEAD_BYTES, MAX_DATAGRAM_BYTES, TAG_BYTES } from "../wire/datagram";
import { AddedLag } from "./added-lag";
import type { Client } from "./api";
import type { Carrier, Dial } from "./carrier";
import { CLOSE, HELLO, type Hello, PING, PONG, WELCOME, type Welcome } from "./control";
import { CLOSE_REASONS, ClientError } from "./error";
import { decodePlain, encodePlain } from "./plain-protobuf";
import { ClientSideChannel } from "./side-channel";

const MAX_PAYLOAD_BYTES: number = 2 ** 30;
const NOT_COMPACT: string = "the server does not speak the compact protocol on this port";

export interface LinkEvents {
  welcomed(welcome: Welcome): void;
  /** Any frame that is not the link's own. A throw closes the connection. */
  frame(type: number, payload: ByteReader): void;
  /** The server's first write is all in. */
  settled(): void;
  closed(error: ClientError): void;
}

export interface LinkOptions {
  readonly hello: Partial<Hello>;
  readonly udp: boolean;
  readonly timeoutMs: number;
}

/** The client's way to the server: the handshake, pings, and the choice between the stream and UDP. */
export class ServerLink {
  /** Add it to our clock to get server time. */
  clockOffsetMs: number = 0;
  error: ClientError | undefined;
  /** Frames are put here, and then sent by `sendOnStream` or `sendUnreliably`. */
  readonly out: CompactWriter = new CompactWriter();
  readonly lag: AddedLag;
  private readonly carrier: Carrier;
  private readonly reader: CompactReader;
  private side: ClientSideChannel | undefined;
  private stage: "greeting" | "welcomed" | "settled" = "greeting";
  private measured: Pick<Client["link"], "roundTripMs" | "jitterMs" | "loss"> = {
    roundTripMs: 0,
    jitterMs: 0,
    loss: 0,
  };
  private bytesSent: number = 0;
  private bytesReceived: number = 0;
  private receivedCount: number = 0;
  private heardAtMs: number = 0;
  private cancelTimer: Cancel;

  constructor(
    dial: Dial,
    private readonly clock: Clock,
    private readonly options: LinkOptions,
    private readonly events: LinkEvents,
  ) {
    this.out.appendFrame(FrameType.hello, encodePlain(HELLO, options.hello));
    this.reader = new CompactReader(MAX_PAYLOAD_BYTES, {
      frame: (type, bytes, start, end): void => this.handleStreamFrame(type, new ByteReader(bytes, start, end)),
      oversized: (): void => this.failToRead("it is too long"),
    });
    this.lag = new AddedLag(clock);
    this.carrier = this.lag.around(dial)({
      receive: (bytes: Uint8Array): void => this.receive(bytes),
      closed: (cause: string): void =>
        this.close(
          this.stage === "greeting"
            ? new ClientError("unreachable", `Could not connect: ${cause}.`)
            : new ClientError("lost", `The connection was lost: ${cause}.`),
        ),
    });
    const { timeoutMs } = options;
    this.cancelTimer = clock.after(timeoutMs, () =>
      this.close(new ClientError("timeout", `The server did not answer within ${timeoutMs} ms.`)),
    );
    this.sendOnStream();
  }

  get stats(): Client["link"] {
    const { bytesSent, bytesReceived } = this;
    return { ...this.measured, udp: this.side?.isUp ?? false, bytesSent, bytesReceived };
  }

  sendOnStream(): void {
    const bytes = this.out.take();
    if (this.error) return;
    this.bytesSent += bytes.length;
    this.carrier.send(bytes);
  }

  /** Returns whether they went by UDP. */
  sendUnreliably(): boolean {
    const fits = this.side?.isUp === true && this.out.length + DATAGRAM_OVERHEAD_BYTES <= MAX_DATAGRAM_BYTES;
    if (fits) this.sendDatagram();
    else this.sendOnStream();
    return fits;
  }

  close(error: ClientError): void {
    if (this.error) return;
    this.error = error;
    this.cancelTimer();
    this.reader.stop();
    this.side?.close();
    this.side = undefined;
    this.carrier.close();
    this.events.closed(error);
  }

  private sendDatagram(): void {
    this.bytesSent += DATAGRAM_OVERHEAD_BYTES + this.out.length;
    this.side?.send(this.out.take());
  }

  private receive(bytes: Uint8Array): void {
    this.bytesReceived += bytes.length;
    this.heardAtMs = this.clock.now();
    try {
      this.reader.push(bytes);
    } catch (error) {
      this.failToRead(messageOf(error));
    }
  }

  private receiveDatagram(datagram: Uint8Array): void {
    this.bytesReceived += datagram.length;
    try {
      forEachFrame(datagram, DATAGRAM_HEADER_BYTES, datagram.length - TAG_BYTES, (type, bytes, start, end): void => {
        const payload = new ByteReader(bytes, start, end);
        if (this.error) return;
        if (type === FrameType.ping) this.answerPing(payload, true);
        else if (type === FrameType.snapshot || type === FrameType.unreliable) this.events.frame(type, payload);
      });
    } catch (error) {
      this.failToRead(messageOf(error));
    }
  }

  private handleStreamFrame(type: number, payload: ByteReader): void {
    if (isNumbered(type)) this.receivedCount++;
    if (type === FrameType.close) {
      const { reason, message } = decodePlain(CLOSE, payload.take());
      this.close(new ClientError(CLOSE_REASONS[reason] ?? "unknown", message));
    } else if (this.stage === "greeting") this.handleWelcome(type, payload);
    else if (type === FrameType.ping) this.answerPing(payload, false);
    else this.events.frame(type, payload);
  }

  private handleWelcome(type: number, payload: ByteReader): void {
    const welcome = type === FrameType.welcome ? decodePlain(WELCOME, payload.take()) : undefined;
    if (welcome?.version !== COMPACT_VERSION || !(welcome.precision > 0)) throw new Error(NOT_COMPACT);
    this.stage = "welcomed";
    // Behind by the way here, until the first ping has been answered.
    this.clockOffsetMs = welcome.timeMs - this.clock.now();
    this.cancelTimer();
    this.watchSilence(welcome.timeoutMs);
    this.events.welcomed(welcome);
    const { udp } = this.carrier;
    if (welcome.udp && udp && this.options.udp)
      this.side = new ClientSideChannel(welcome.udp, udp, this.clock, (bytes: Uint8Array) =>
        this.receiveDatagram(bytes),
      );
  }

  private answerPing(payload: ByteReader, isDatagram: boolean): void {
    const { id, link } = decodePlain(PING, payload.take());
    const pong = {
      id,
      clockMs: this.clock.now(),
      received: this.receivedCount,
      datagrams: this.side?.seal.acceptedCount,
    };
    this.out.appendFrame(FrameType.pong, encodePlain(PONG, pong));
    if (isDatagram) this.sendDatagram();
    else this.sendOnStream();
    if (link) {
      const { roundTripMs, jitterMs, loss } = link;
      this.measured = { roundTripMs, jitterMs, loss };
      this.clockOffsetMs = link.clockOffsetMs;
    }
    if (isDatagram) return;
    // Only the stream keeps its order, so only its word counts.
    this.side?.setUp(link?.udp ?? false);
    if (this.stage === "settled") return;
    this.stage = "settled";
    this.events.settled();
  }

  private watchSilence(timeoutMs: number, isLastLook: boolean = false): void {
    const remainingMs = this.heardAtMs + timeoutMs - this.clock.now();
    if (remainingMs <= 0 && isLastLook) {
      this.close(new ClientError("lost", `The server has been silent for ${timeoutMs} ms.`));
      return;
    }
    // If it was this program that stood still, its input is waiting to be read, so look once more.
    this.cancelTimer = this.clock.after(Math.max(remainingMs, 100), () =>
      this.watchSilence(timeoutMs, remainingMs <= 0),
    );
  }

  private failToRead(detail: unknown): void {
    const why = this.stage === "greeting" ? NOT_COMPACT : detail;
    this.close(new ClientError("bad-frame", `A frame could not be read: ${why}.`));
  }
}
