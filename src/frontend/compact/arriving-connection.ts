import { create } from "@bufbuild/protobuf";
import type { Departure } from "../../api/departure";
import type { Kind } from "../../api/kinds";
import { within } from "../../base/eventually";
import type { PlayerHandle } from "../../game/entities/player";
import type { ArrivingClient, ArrivingSession } from "../../game/transfer/arriving-client";
import { type Hello, HelloSchema } from "../../gen/ninegrid/compact_pb";
import type { SessionManager } from "../../players/session-manager";
import { CompactWriter, FrameType } from "../../protocol/compact/frames";
import { appendPing, readPong } from "../../protocol/compact/ping";
import { CompactReader } from "../../protocol/compact/reader";
import type { FrameSink } from "../../protocol/framing";
import type { Receiver } from "../../transport/connection";
import { BAD_TICKET, type PendingConnection } from "./pending-connection";
import { CompactSession, type CompactSessionParts } from "./session";

const PONG_TIMEOUT_MS: number = 3000;
/** Room for a Pong and a Close, which are all that may come before the Welcome. */
const MAX_INPUT_BYTES: number = 1024;

/** See `ArrivingClient`. Once its ticket has proved valid, it counts as a connection and no longer as a handshake. */
export class ArrivingConnection implements ArrivingClient, Receiver, FrameSink {
  readonly ticket: Uint8Array;
  readonly client: string;
  private readonly reader: CompactReader = new CompactReader(MAX_INPUT_BYTES, this);
  private readonly pong: PromiseWithResolvers<number | undefined> = Promise.withResolvers();
  private isReserved: boolean = false;
  private inputBytes: number = 0;
  /** Set once the connection has ended. */
  private ending: { readonly cause: string; readonly hasLeft: boolean } | undefined;

  constructor(
    private readonly pending: PendingConnection,
    { ticket, client }: Hello,
    private readonly parts: CompactSessionParts,
    private readonly sessions: SessionManager,
  ) {
    this.ticket = ticket.slice();
    this.client = client;
  }

  get playerKind(): Kind {
    return this.sessions.playerKind;
  }

  get isGone(): boolean {
    return this.ending !== undefined;
  }

  reserve(): Departure | undefined {
    const refusal = this.sessions.reserve(this.pending.connection.address);
    this.isReserved = refusal === undefined;
    if (this.isReserved && !this.pending.passTo(this)) this.closed("its handshake had ended");
    return refusal;
  }

  ping(): Promise<number | undefined> {
    const out = new CompactWriter();
    appendPing(out, 1, undefined, 0);
    this.pending.connection.write(out.bytes, 0, out.length);
    return within(PONG_TIMEOUT_MS, this.parts.clock, this.pong.promise).catch(() => undefined);
  }

  refuseTicket(): void {
    this.pending.refuse(BAD_TICKET);
  }

  refuse(message: string): void {
    const { pending } = this;
    if (this.isReserved) this.sessions.unreserve(pending.connection.address);
    else if (!pending.passTo(this)) return;
    this.isReserved = false;
    pending.closeWith({ reason: "unavailable", message });
  }

  admit(arrived: ArrivingSession, enter: (player: PlayerHandle) => void): PlayerHandle {
    const { pending, parts, sessions, ending } = this;
    const { link, player: read } = arrived;
    const hello = { ...(link.hello ?? create(HelloSchema)), params: read.saved.params };
    const compact = new CompactSession(pending, hello, read.identity, parts, sessions, link.confirmed);
    // A kick or a shutdown must wait until onIn has begun, and the client has been welcomed.
    compact.session.pause();
    this.isReserved = false;
    sessions.adopt(compact);
    try {
      const player = compact.continueFrom(arrived, enter);
      parts.world.outbox.flushNow();
      return player;
    } catch (error) {
      compact.session.end({ reason: "unavailable", message: "The transfer failed. Join again." });
      throw error;
    } finally {
      compact.session.unpause();
      if (ending) compact.session.closed(ending.cause, ending.hasLeft);
    }
  }

  receive(chunk: Uint8Array): void {
    this.charge(chunk.length);
    try {
      this.reader.push(chunk);
    } catch {
      this.hangUp();
    }
  }

  charge(bytes: number): void {
    this.inputBytes += bytes;
    if (this.inputBytes > MAX_INPUT_BYTES) this.hangUp();
  }

  frame(type: number, bytes: Uint8Array, start: number, end: number): void {
    if (type === FrameType.pong) this.pong.resolve(readPong(bytes, start, end).received);
    else if (type === FrameType.close) this.closed("it said goodbye", true);
    else this.hangUp();
  }

  oversized(): void {
    this.hangUp();
  }

  closed(cause: string, hasLeft: boolean = false): void {
    this.ending ??= { cause, hasLeft };
    this.reader.stop();
    this.pong.resolve(undefined);
  }

  private hangUp(): void {
    this.closed("it sent more than a Pong before its Welcome");
    this.pending.connection.abort();
  }
}
