import type { Clock } from "../base/clock";
import { type ConnectionEvents, type LinkState, ServerConnection } from "../client/connection";
import { type Hello, REBASE, TRANSFER, type Welcome } from "../client/control";
import { ClientError } from "../client/error";
import { decodePlain, encodePlain } from "../client/plain-protobuf";
import { ResendBuffer } from "../client/resend-buffer";
import { Routes } from "../client/routes";
import { RESUME_BYTES, TRANSFER_TIMEOUT_MS } from "../client/server-link";
import type { Dial } from "../client/socket";
import { type TransferEvents, Transfers } from "../client/transfers";
import type { ByteReader } from "../protocol/byte-reader";
import { NO_BYTES } from "../protocol/byte-writer";
import { COMPACT_VERSION, FrameType, frameOf } from "../protocol/compact/frames";
import { JOIN_TIMEOUT_MS } from "./bot";

/** `welcomed` comes only once, and `ready` also after each transfer. */
export interface LightLinkEvents extends ConnectionEvents {
  transferred(): void;
  transferFailed(): void;
}

interface LightLinkOptions {
  readonly clock: Clock;
  readonly udp: boolean;
}

/** A light bot's link to the server. It follows transfers, but never reconnects, since a drop must be counted. */
export class LightLink implements LinkState, ConnectionEvents {
  clockOffsetMs: number = 0;
  bytesSent: number = 0;
  bytesReceived: number = 0;
  receivedCount: number = 0;
  readonly sent: ResendBuffer = new ResendBuffer(RESUME_BYTES);
  /** Numbered frames must go by `sendOnStream`, and not straight to this. */
  connection: ServerConnection;
  private readonly client: string | undefined;
  /** Made at the first Transfer, so that a bot which stays pays nothing for it. */
  private transfers: Transfers | undefined;

  constructor(
    private readonly dial: Dial,
    hello: Partial<Hello>,
    private readonly options: LightLinkOptions,
    private readonly events: LightLinkEvents,
  ) {
    this.client = hello.client;
    // It says that it may resume, so that the server keeps its frames as it does for a real client.
    this.connection = this.open(dial, { ...hello, isResumable: true, followsTransfers: true }, JOIN_TIMEOUT_MS, this);
  }

  sendOnStream(frames: Uint8Array): void {
    this.sent.add(frames);
    this.connection.sendOnStream(frames);
  }

  close(): void {
    this.connection.hangUp(true);
    this.transfers?.abandon(true);
  }

  setClockOffset(offsetMs: number): void {
    this.clockOffsetMs = offsetMs;
  }

  welcomed(welcome: Welcome): void {
    this.events.welcomed(welcome);
  }

  frame(type: number, payload: ByteReader): void {
    if (type === FrameType.transfer) this.readTransfer(payload);
    else if (type === FrameType.rebase) this.readRebase(payload);
    else this.events.frame(type, payload);
  }

  ready(isResumed: boolean): void {
    this.events.ready(isResumed);
  }

  closed(error: ClientError): void {
    if (this.transfers) this.transfers.noteClosed(error);
    else this.events.closed(error);
  }

  private open(dial: Dial, hello: Partial<Hello>, timeoutMs: number, events: ConnectionEvents): ServerConnection {
    const { clock, udp } = this.options;
    return new ServerConnection(dial, clock, hello, { udp, timeoutMs }, this, events);
  }

  private readTransfer(payload: ByteReader): void {
    this.transfers ??= new Transfers(new Routes(this.dial), {
      open: (dial: Dial, ticket: Uint8Array, events: TransferEvents): ServerConnection =>
        this.open(dial, { version: COMPACT_VERSION, client: this.client, ticket }, TRANSFER_TIMEOUT_MS, {
          ...events,
          frame: this.frame.bind(this),
          ready: this.ready.bind(this),
        }),
      adopt: (connection: ServerConnection, welcome: Welcome): void => this.adopt(connection, welcome),
      decline: (ticket: Uint8Array): void => {
        this.sendOnStream(frameOf(FrameType.transfer, encodePlain(TRANSFER, { ticket })));
        this.events.transferFailed();
      },
      recover: (error: ClientError): void => this.events.closed(error),
    });
    this.transfers.start(decodePlain(TRANSFER, payload.take()));
  }

  private adopt(connection: ServerConnection, { received }: Welcome): void {
    this.connection.hangUp(false);
    this.connection = connection;
    const missed = this.sent.after(received);
    if (missed === undefined) {
      connection.fail(new ClientError("lost", "Too much was sent during a transfer."));
      return;
    }
    if (missed.length > 0) connection.sendOnStream(missed);
    this.events.transferred();
  }

  /** A light bot keeps its moves in its own clock's time, and has no view, so only the offset changes. */
  private readRebase(payload: ByteReader): void {
    this.clockOffsetMs += decodePlain(REBASE, payload.take()).shiftMs;
    this.sendOnStream(frameOf(FrameType.rebase, NO_BYTES));
  }
}
