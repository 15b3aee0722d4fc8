import type { Cancel, Clock } from "../base/clock";
import { messageOf } from "../base/errors";
import type { ByteReader } from "../protocol/byte-reader";
import { NO_BYTES } from "../protocol/byte-writer";
import { CompactWriter, FrameType } from "../protocol/compact/frames";
import { AddedLag } from "./added-lag";
import type { Client } from "./api";
import { type ConnectionEvents, type ConnectionOptions, type LinkState, ServerConnection } from "./connection";
import { type Account, type Hello, TRANSFER, type Welcome } from "./control";
import { ClientError } from "./error";
import type { TakeLogin } from "./login";
import { Outage } from "./outage";
import { decodePlain, encodePlain } from "./plain-protobuf";
import { ResendBuffer } from "./resend-buffer";
import { Routes } from "./routes";
import type { Dial } from "./socket";
import { type TransferEvents, Transfers } from "./transfers";

export const RESUME_BYTES: number = 256 * 1024;
export const TRANSFER_TIMEOUT_MS: number = 10_000;
/** A smaller change to the clock's offset is not worth redrawing or resending for. */
const NOTABLE_OFFSET_MS: number = 20;

/** `welcomed` comes only for a new session, and `closed` only when there will be no more tries. */
export interface LinkEvents extends ConnectionEvents {
  /** `clockOffsetMs` has changed by enough to be seen. */
  clockAdjusted(): void;
  interrupted(error: ClientError): void;
  /** The session goes on at another node. */
  transferred(welcome: Welcome): void;
}

interface LinkOptions extends ConnectionOptions {
  readonly hello: Partial<Hello>;
  /** Called for each try, so that each has a fresh token. */
  fetchToken(): Promise<string | undefined>;
  readonly reconnectMs: number;
}

/** The client's link to the server. It follows transfers, and replaces a lost connection, resuming if it can. */
export class ServerLink implements LinkState {
  clockOffsetMs: number = 0;
  receivedCount: number = 0;
  bytesSent: number = 0;
  bytesReceived: number = 0;
  sent: ResendBuffer = new ResendBuffer(0);
  /** `connect` has resolved. Before that, a refusal rejects it, and there is no second try. */
  hasJoined: boolean = false;
  /** If false, only `unpause` makes a new connection, and one that fails closes the link. */
  retriesByItself: boolean = true;
  /** Set once it has closed for good. */
  error: ClientError | undefined;
  /** As the server last told it. */
  account: Account | undefined;
  /** Frames are put here, and then sent by `sendOnStream` or `sendUnreliably`. */
  readonly out: CompactWriter = new CompactWriter();
  readonly lag: AddedLag;
  readonly routes: Routes;
  private readonly transfers: Transfers;
  private connection: ServerConnection | undefined;
  /** The program has been told of this join or resume. A transfer is no news to it. */
  private isReady: boolean = false;
  private secret: Uint8Array | undefined;
  private outage: Outage | undefined;
  private cancelRetry: Cancel | undefined;
  private isPaused: boolean = false;
  private isDev: boolean = false;
  private needsAccount: boolean = false;
  /** The latest try's number. An older try gives up when its token comes. */
  private attempt: number = 0;

  constructor(
    dial: Dial,
    private readonly clock: Clock,
    private readonly options: LinkOptions,
    private readonly events: LinkEvents,
  ) {
    this.lag = new AddedLag(clock);
    this.routes = new Routes(dial);
    const { version, client } = options.hello;
    this.transfers = new Transfers(this.routes, {
      open: (to, ticket, own) => this.open(to, { version, client, ticket }, TRANSFER_TIMEOUT_MS, own),
      adopt: (connection, welcome) => this.adopt(connection, welcome),
      decline: (ticket) => this.sendFrame(FrameType.transfer, encodePlain(TRANSFER, { ticket })),
      recover: (error) => this.recover(error),
    });
  }

  /** A password may be sent. During a transfer it could go by either connection. */
  get isPrivate(): boolean | undefined {
    return this.routes.current.isPrivate && (this.transfers.dial ?? this.routes.current).isPrivate;
  }

  get status(): Client["status"] {
    return this.error ? "closed" : this.outage ? "reconnecting" : "connected";
  }

  get stats(): Client["link"] {
    const { bytesSent, bytesReceived, connection } = this;
    return { ...(connection?.stats ?? { roundTripMs: 0, jitterMs: 0, loss: 0, udp: false }), bytesSent, bytesReceived };
  }

  /** Rejects if there is neither a token nor a session to resume. Every other outcome is an event. */
  async connect(takeLogin?: TakeLogin): Promise<void> {
    const login = takeLogin?.();
    this.needsAccount ||= login !== undefined;
    const { options, secret, outage } = this;
    const timeoutMs = (outage ?? options).timeoutMs;
    const attempt = ++this.attempt;
    let orNothing = false;
    const token = await this.tokenWithin(Math.min(timeoutMs, options.timeoutMs)).catch((error: unknown): undefined => {
      if (!secret && attempt === this.attempt) throw error;
      // Resuming needs no token.
      orNothing = true;
    });
    if (this.error || attempt !== this.attempt) return;
    const resume = secret && { secret, received: this.receivedCount, dropped: this.sent.droppedCount, orNothing };
    const hello = {
      ...options.hello,
      token,
      login,
      resume,
      isResumable: options.reconnectMs > 0,
      followsTransfers: true,
    };
    this.isReady = false;
    this.connection = this.open(this.routes.next(), hello, timeoutMs, {
      welcomed: (welcome: Welcome): void => this.begin(welcome),
      closed: (error: ClientError): void => this.transfers.noteClosed(error),
    });
  }

  setClockOffset(offsetMs: number): void {
    const isNotable = Math.abs(offsetMs - this.clockOffsetMs) > NOTABLE_OFFSET_MS;
    this.clockOffsetMs = offsetMs;
    if (isNotable) this.events.clockAdjusted();
  }

  /** While there is no connection, the numbered frames wait in the resend buffer. */
  sendOnStream(): void {
    const bytes = this.out.take();
    if (this.error) return;
    this.sent.add(bytes);
    if (this.connection?.isWelcomed) this.connection.sendOnStream(bytes);
  }

  sendFrame(type: number, payload: Uint8Array = NO_BYTES): void {
    this.out.appendFrame(type, payload);
    this.sendOnStream();
  }

  /** Returns whether the frames may be lost, because they went by UDP or there is no connection. */
  sendUnreliably(): boolean {
    const { connection, out } = this;
    if (connection?.isWelcomed && !connection.fitsDatagram(out.length)) {
      this.sendOnStream();
      return false;
    }
    const frames = out.take();
    if (connection?.isWelcomed) connection.sendDatagram(frames);
    return true;
  }

  close(error: ClientError): void {
    if (this.error) return;
    this.error = error;
    this.cancelRetry?.();
    this.connection?.hangUp(true);
    this.transfers.abandon(true);
    this.events.closed(error);
  }

  /** Leaves the world, and makes no try at getting back until `unpause`. */
  pause(error: ClientError): void {
    if (this.options.reconnectMs === 0) this.close(error);
    if (this.error) return;
    const wasConnected = this.outage === undefined;
    this.isPaused = true;
    this.attempt++;
    this.cancelRetry?.();
    this.connection?.hangUp(true);
    this.transfers.abandon(true);
    this.connection = undefined;
    this.outage = this.newOutage();
    if (wasConnected) this.events.interrupted(error);
  }

  unpause(): void {
    if (!this.isPaused || this.error) return;
    this.isPaused = false;
    this.outage = this.newOutage();
    this.retry();
  }

  private tokenWithin(timeoutMs: number): Promise<string | undefined> {
    return new Promise((resolve: (token: string | undefined) => void, reject: (error: unknown) => void): void => {
      const late = new ClientError("timeout", `No token came within ${timeoutMs} ms.`);
      const cancel = this.clock.after(timeoutMs, () => reject(late));
      const own = this.account?.token;
      void (own ? Promise.resolve(own) : this.options.fetchToken()).then(resolve, reject).finally(cancel);
    });
  }

  private open(dial: Dial, hello: Partial<Hello>, timeoutMs: number, events: TransferEvents): ServerConnection {
    return new ServerConnection(this.lag.around(dial), this.clock, hello, { udp: this.options.udp, timeoutMs }, this, {
      ...events,
      frame: (type: number, payload: ByteReader): void => {
        if (type === FrameType.transfer) this.transfers.start(decodePlain(TRANSFER, payload.take()));
        else this.events.frame(type, payload);
      },
      ready: (isResumed: boolean): void => {
        if (this.isReady) return;
        this.isReady = true;
        this.outage = undefined;
        this.events.ready(isResumed);
      },
    });
  }

  private adopt(connection: ServerConnection, welcome: Welcome): void {
    if (this.connection) connection.measured = this.connection.measured;
    this.connection?.hangUp(false);
    this.connection = connection;
    this.begin(welcome);
  }

  private begin(welcome: Welcome): void {
    this.routes.noteWelcome(welcome.isResumed);
    this.secret = welcome.resumeSecret;
    this.isDev = welcome.isDev;
    if (welcome.isResumed) {
      const missed = this.sent.after(welcome.received);
      // The buffer overflowed after the Hello was sent. The next try will say so, and get a new session.
      if (missed === undefined) this.connection?.fail(new ClientError("lost", "Too much was sent during the outage."));
      else if (missed.length > 0) this.connection?.sendOnStream(missed);
      if (welcome.isTransferred) this.events.transferred(welcome);
      return;
    }
    this.account = welcome.account;
    // An older server skips the login, and would let the player believe that it is being saved.
    if (this.needsAccount && !this.account?.token) {
      this.close(new ClientError("bad-login", "This server has no logins of its own."));
      return;
    }
    this.receivedCount = 0;
    this.sent = new ResendBuffer(RESUME_BYTES);
    this.events.welcomed(welcome);
  }

  private recover(error: ClientError): void {
    const isFirst = this.outage === undefined;
    const outage = this.outage ?? this.newOutage();
    const mayRetry = this.retriesByItself && (this.hasJoined || !isFirst || error.reason === "lost");
    const waitMs = mayRetry ? outage.waitAfter(error.reason, this.clock.now()) : undefined;
    if (waitMs === undefined) {
      this.close(error);
      return;
    }
    this.connection = undefined;
    this.outage = outage;
    this.cancelRetry = this.clock.after(waitMs, () => this.retry());
    if (isFirst) this.events.interrupted(error);
  }

  private retry(): void {
    this.connect().catch((cause: unknown) =>
      this.recover(new ClientError("unavailable", String(messageOf(cause)), { cause })),
    );
  }

  private newOutage(): Outage {
    return new Outage(this.options, this.clock.now(), this.isDev);
  }
}
