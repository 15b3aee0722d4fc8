import { messageOf } from "../../base/errors";
import type { Eventually } from "../../base/eventually";
import type { Incidents } from "../../base/incidents";
import type { PlayerHandle } from "../../game/entities/player";
import type { GameRouter, RouteTable } from "../../game/routing/routes";
import { type Follow, FollowSchema, LoadedSchema, TransferSchema } from "../../gen/ninegrid/compact_pb";
import { Failure_Reason, FailureSchema } from "../../gen/ninegrid/failure_pb";
import { SetPasswordSchema } from "../../gen/ninegrid/login_pb";
import { FOLLOW_MODES } from "../../motion/smoother";
import { BuiltInId } from "../../protocol/built-in-messages";
import { ByteReader } from "../../protocol/byte-reader";
import { DATAGRAM_HEADER_BYTES, TAG_BYTES } from "../../protocol/compact/datagram";
import { type FrameHandler, FrameType, isMessage, isNumbered, readMessageHead } from "../../protocol/compact/frames";
import { readPong } from "../../protocol/compact/ping";
import { readMove } from "../../protocol/compact/read-move";
import { readSight, type Sight } from "../../protocol/compact/sight";
import { protobufDecoder } from "../../protocol/decoder";
import type { Session } from "../../session/session";
import type { CompactController } from "./controller";
import type { Link } from "./link/link";
import type { DatagramOwner } from "./link/side-channel";
import { answerSetPassword, SET_PASSWORD_ID, type SetPasswordParts } from "./set-password";
import type { Replicas } from "./view/replicas";

/** Marks a move in the inbox that came by UDP. No frame has this type. */
const DATAGRAM_MOVE: number = 0x100 + FrameType.move;
const decodeLoaded = protobufDecoder(LoadedSchema);
const decodeSetPassword = protobufDecoder(SetPasswordSchema);
const decodeTransfer = protobufDecoder(TransferSchema);
const decodeFollow = protobufDecoder(FollowSchema);

export interface CompactInputParts extends SetPasswordParts {
  readonly replicas: Replicas;
  readonly incidents: Incidents;
  readonly routes: RouteTable;
  readonly router: GameRouter;
}

/** Reads a compact client's frames. Pongs, gaps and Close take effect at once, and the rest go through the inbox. */
export class CompactInput implements DatagramOwner {
  link: Link | undefined;
  /** Set once the player has joined. */
  controller: CompactController | undefined;
  /** Set from a transfer until the client has confirmed its Rebase, which has this number. Its times are the old node's till then. */
  rebase: { readonly number: number; readonly shiftMs: number } | undefined;
  /** Is given the ticket of a transfer that the client declines. */
  onDecline: ((ticket: Uint8Array) => void) | undefined;
  /** What the client was drawing, for its next message. */
  private sight: Sight | undefined;

  constructor(
    private readonly session: Session,
    private readonly parts: CompactInputParts,
    private readonly enqueue: FrameHandler,
  ) {}

  streamFrame(type: number, bytes: Uint8Array, start: number, end: number): void {
    const { link, session } = this;
    if (link?.isWatched && !link.hasUdp) this.controller?.moves.lag.hear(session.receivedAtMs);
    try {
      if (link && isNumbered(type)) link.receivedCount++;
      if (type === FrameType.pong) link?.handlePong(readPong(bytes, start, end), false, session.receivedAtMs);
      else if (type === FrameType.sequence)
        link?.handleGap(new ByteReader(bytes, start, end).varint(), session.receivedAtMs);
      else if (type === FrameType.transfer) this.onDecline?.(decodeTransfer(bytes, start, end).ticket);
      else if (type === FrameType.close) session.end({ reason: "disconnected", message: "it said goodbye" });
      else this.enqueue(type, bytes, start, end);
    } catch (error) {
      this.endForBadFrame(error);
    }
  }

  datagram(datagram: Uint8Array): void {
    const { session } = this;
    if (session.isPaused) return;
    const source = new ByteReader(datagram, DATAGRAM_HEADER_BYTES, datagram.length - TAG_BYTES);
    session.noteDatagram(datagram.length, datagram.length - source.remaining);
    if (this.link?.isWatched && this.link.hasUdp) this.controller?.moves.lag.hear(session.receivedAtMs);
    try {
      while (source.remaining > 0) {
        const type = source.byte();
        const start = source.skip(source.varint());
        const end = source.at;
        if (!session.admitFrame(end - start)) return;
        if (type === FrameType.move) this.enqueue(DATAGRAM_MOVE, datagram, start, end);
        if (type === FrameType.unreliable || type === FrameType.sight) this.enqueue(type, datagram, start, end);
        if (type === FrameType.pong) this.link?.handlePong(readPong(datagram, start, end), true, session.receivedAtMs);
      }
    } catch (error) {
      this.endForBadFrame(error);
    }
  }

  /** Handles a frame that the inbox has released. */
  handle(player: PlayerHandle, type: number, bytes: Uint8Array, start: number, end: number): Eventually<void> {
    const { replicas, incidents } = this.parts;
    player.isMessageReliable = type !== FrameType.unreliable;
    try {
      const source = new ByteReader(bytes, start, end);
      // A client sends no datagram before it has the Rebase, but one may overtake its answer.
      const shiftMs = type === FrameType.move ? (this.rebase?.shiftMs ?? 0) : 0;
      if (type === FrameType.move || type === DATAGRAM_MOVE)
        return this.controller?.moves.report(
          readMove(replicas.codec, source, -replicas.epochMs - shiftMs),
          player.messageArrivedAtMs,
          type === DATAGRAM_MOVE,
        );
      if (isMessage(type)) return this.handleMessage(player, type, source);
      if (type === FrameType.confirm) this.controller?.moves.confirmCourse(source.varint(), source.varint());
      else if (type === FrameType.sight) this.sight = this.rebase ? undefined : readSight(source);
      else if (type === FrameType.rebase) this.rebase = undefined;
      else if (type === FrameType.follow) this.setFollow(decodeFollow(bytes, start, end));
      else if (type === FrameType.loaded) this.controller?.finishLoading(decodeLoaded(bytes, start, end).place);
      else if (type !== FrameType.padding) incidents.report("unknown-message", { player: player.id, type });
    } catch (error) {
      this.endForBadFrame(error);
    }
  }

  setFollow({ mode, kinds, within }: Follow): void {
    this.controller?.setFollow({ mode: FOLLOW_MODES[mode] ?? "spline", kinds, within: within < 1e9 ? within : 0 });
  }

  private handleMessage(player: PlayerHandle, type: number, source: ByteReader): Eventually<void> {
    const { lead, id } = readMessageHead(type, source);
    if (id === BuiltInId.move) throw new Error("a move has a frame type of its own");
    this.controller?.beginMessage(this.sight);
    this.sight = undefined;
    player.ticket = type === FrameType.ticketed ? lead : 0;
    if (id === SET_PASSWORD_ID && player.ticket !== 0)
      return player.noteWork(
        answerSetPassword(player, decodeSetPassword(source.bytes, source.at, source.end), this.parts),
      );
    if (player.ticket === 0 || this.parts.routes.get(id)?.isRequest)
      return this.parts.router.dispatch(player, id, source.bytes, source.at, source.end);
    this.parts.incidents.report("unknown-message", { player: player.id, id });
    const message = `The game has no onRequest for message id ${id}.`;
    player.answer(FailureSchema, { requestId: id, reason: Failure_Reason.NO_HANDLER, message });
  }

  private endForBadFrame(error: unknown): void {
    this.session.end({ reason: "bad-frame", message: `A frame could not be read: ${messageOf(error)}.` });
  }
}
