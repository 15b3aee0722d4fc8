import type { Identity } from "../../accounts/tokens";
import type { Departure } from "../../api/departure";
import type { Cancel } from "../../base/clock";
import type { Eventually } from "../../base/eventually";
import type { PlayerHandle } from "../../game/entities/player";
import type { ArrivingSession } from "../../game/transfer/arriving-client";
import { restorePlayer } from "../../game/transfer/player-state";
import type { Hello, Resume } from "../../gen/ninegrid/compact_pb";
import type { MoveState } from "../../gen/ninegrid/transfer_pb";
import { PlayerSession, type SessionHost, type SessionParts } from "../../players/player-session";
import { MESSAGE_OVERHEAD_BYTES } from "../../protocol/compact/frames";
import { CompactReader } from "../../protocol/compact/reader";
import { sequenceFrame } from "../../protocol/compact/sequence";
import type { FrameSink } from "../../protocol/framing";
import { ResendBuffer } from "../../session/resend-buffer";
import { CompactController, type ControllerParts } from "./controller";
import { DepartingSession } from "./departing-session";
import { CompactInput, type CompactInputParts } from "./input";
import { type PendingConnection, type Resumable, TRY_AGAIN } from "./pending-connection";
import { rebaseOf } from "./rebase";
import type { Resumes } from "./resumes";
import { accountOf } from "./set-password";
import { udpHostFor } from "./udp-host";
import { foreignBaseline } from "./view/baseline";
import { CompactViewer } from "./view/viewer";
import { closeFrame, transferFrame, type WelcomeParts, welcomeFrame } from "./welcome";

/** A client that was dropped for one of these reasons must not reconnect by itself. */
const FINAL_REASONS: readonly Departure["reason"][] = ["kicked", "replaced"];
/** A client that saw its old connection end before the Welcome on its new one would take itself to be cut off. */
const LINGER_MS: number = 2000;

export interface CompactSessionParts extends SessionParts, WelcomeParts, ControllerParts, CompactInputParts {
  readonly resumes: Resumes<Resumable>;
}

/** A compact client's session. It can outlive its connection, and resume on a new one. */
export class CompactSession extends PlayerSession<CompactSessionParts> implements Resumable {
  readonly viewer: CompactViewer;
  readonly input: CompactInput;
  readonly isResumable: boolean;
  readonly loadsZones: boolean;
  /** Resume secrets, newest last. The previous secret stays valid until the client shows that it got the newest. */
  secrets: Uint8Array[] = [];
  private readonly followsTransfers: boolean;
  /** For the direct connection that was offered in place of a tunnel. */
  private ticket: Uint8Array | undefined;
  private cancelGrace: Cancel | undefined;

  constructor(
    private pending: PendingConnection,
    { params, loadsZones, isResumable, followsTransfers, client, walls }: Hello,
    identity: Identity | undefined,
    parts: CompactSessionParts,
    host: SessionHost,
    /** How many frames the client has confirmed to other nodes. */
    confirmedCount: number = 0,
  ) {
    const { maxFrameBytes, resumeMs, resumeBytes } = parts.settings;
    const readFrames = (sink: FrameSink): CompactReader =>
      new CompactReader(maxFrameBytes + MESSAGE_OVERHEAD_BYTES, sink);
    super(pending.connection, parts, host, "compact", readFrames, { params, identity, client });
    this.loadsZones = loadsZones;
    this.isResumable = isResumable && resumeMs > 0;
    this.input = new CompactInput(this.session, parts, this.enqueue.bind(this));
    this.followsTransfers = followsTransfers;
    const keptBytes = this.isResumable || (followsTransfers && parts.hooks.transfers) ? resumeBytes : 0;
    const sent = new ResendBuffer(keptBytes, host.backlog, (message: string): void => {
      // The resend buffer overflowed. A connected client loses nothing, unless its link drops before it catches up.
      if (this.cancelGrace) this.session.end({ reason: "disconnected", message });
    });
    sent.skipTo(confirmedCount);
    this.input.link = parts.links.open(this.session, sent, pending.udp, this.input);
    this.viewer = new CompactViewer(this.session, this.input.link);
    for (const hash of walls) this.viewer.keepWalls(hash);
    pending.session = this.session;
  }

  /** Continues on a new connection. If either side can no longer resend a missed frame, the session ends. */
  resume(pending: PendingConnection, { secret, received, dropped }: Resume): boolean {
    const { session, viewer, input, parts } = this;
    const { sent, receivedCount } = viewer.link;
    const isGiven = (each: Uint8Array): boolean => Buffer.compare(each, secret) === 0;
    if (session.isPaused || !this.secrets.some(isGiven)) {
      pending.refuse(TRY_AGAIN);
      return true;
    }
    viewer.link.prepareForResume();
    if (session.hasEnded) return false;
    if (dropped > receivedCount || !sent.rewindTo(received)) {
      session.end({ reason: "disconnected", message: "it came back, but had missed too much to resume" });
      return false;
    }
    this.dropConnection();
    this.keepSecrets(isGiven);
    this.attach(pending);
    viewer.link.resume(this.welcome(true, received < (input.rebase?.number ?? 0)), parts.clock.now());
    parts.telemetry.resumedCount++;
    parts.log("info", "player resumed", { player: viewer.entity?.id, address: pending.connection.address });
    if (pending.connection.isRelayed) this.offerDirectLink();
    this.presence?.noteResume();
    return true;
  }

  redeem(pending: PendingConnection, { ticket, client }: Hello): boolean {
    const { session, viewer, parts } = this;
    const { link } = viewer;
    if (!this.ticket || Buffer.compare(ticket, this.ticket) !== 0 || client !== this.client) return false;
    this.revokeTicket();
    if (session.isPaused || link.isClosed) return false;
    link.prepareForTransfer(0, parts.clock.now());
    if (session.hasEnded || link.sent.hasOverflowed) return false;
    this.dropConnection(LINGER_MS);
    this.attach(pending);
    const sequence = sequenceFrame(link.sent.acknowledgedCount + 1);
    viewer.link.resume(Buffer.concat([this.welcome(true, true), sequence]), parts.clock.now());
    return true;
  }

  /** In place of `begin`, for a session that another node has handed over. `enter` puts the player into the world. */
  continueFrom(arrived: ArrivingSession, enter: (player: PlayerHandle) => void): PlayerHandle {
    const { viewer, input, parts } = this;
    const { link } = arrived;
    const player = this.beginTransferred(arrived.player.loaded, arrived.entity.id, arrived.zone);
    restorePlayer(player, arrived.player, arrived.skewMs);
    this.control(player, arrived.moves);
    this.continueLimits(arrived);
    if (link.follow) input.setFollow(link.follow);
    for (const secret of link.secrets) parts.resumes.adopt(secret, this);
    this.secrets = [...link.secrets];
    const rebase = rebaseOf(link, arrived.skewMs, parts.links.epochMs);
    input.rebase = rebase;
    viewer.link.receivedCount = link.received;
    viewer.link.budget.bytesPerSecond = Math.min(link.viewBytesPerSecond, parts.settings.viewBytesPerSecond);
    viewer.shown = foreignBaseline(link.shown);
    viewer.isTransferred = true;
    viewer.welcome = Buffer.concat([this.welcome(true, true), rebase.frames]);
    enter(player);
    parts.world.outbox.requestWrite(viewer);
    this.presence?.runInTurn(parts.hooks.transfers?.in);
    return player;
  }

  /** The session goes on elsewhere. The client gets no Close, so that it waits for its other connection. */
  release(): void {
    this.pending.session = undefined;
    this.closeLink();
    this.viewer.link.writeLast(undefined);
    this.discardMessages();
    this.session.connection.close();
    this.host.forget(this);
  }

  message(type: number, bytes: Uint8Array, start: number, end: number): void {
    if (this.secrets.length > 1) this.keepSecrets((each: Uint8Array) => each === this.secrets.at(-1));
    this.input.streamFrame(type, bytes, start, end);
  }

  /** The player stays in the world for `resumeMs`. */
  override waitForResume(cause: string): boolean {
    const { session, parts } = this;
    const { resumeMs } = parts.settings;
    if (this.secrets.length === 0 || this.viewer.welcome) return false;
    this.dropConnection();
    parts.log("info", "player lost its link", { player: this.viewer.entity?.id, detail: cause });
    const message = `${cause}, and it did not resume within ${resumeMs} ms`;
    this.cancelGrace ??= parts.clock.after(resumeMs, () => session.end({ reason: "disconnected", message }));
    this.presence?.noteDrop();
    return true;
  }

  override ended(departure: Departure): void {
    this.closeLink(FINAL_REASONS.includes(departure.reason) ? departure : undefined);
    super.ended(departure);
  }

  override announceEnd(departure: Departure): void {
    super.announceEnd(departure);
    this.parts.world.outbox.requestWrite(this.viewer);
  }

  override close(departure: Departure): void {
    this.viewer.link.writeLast(closeFrame(departure));
    super.close(departure);
  }

  protected enterWorld(player: PlayerHandle): void {
    const { viewer, parts } = this;
    this.control(player);
    viewer.welcome = this.welcome(false);
    player.appear();
    parts.world.outbox.requestWrite(viewer);
  }

  protected handle(
    player: PlayerHandle,
    type: number,
    bytes: Uint8Array,
    start: number,
    end: number,
  ): Eventually<void> {
    return this.input.handle(player, type, bytes, start, end);
  }

  /** They allow for the pause, whose frames are about to come all at once. */
  private continueLimits({ link, skewMs }: ArrivingSession): void {
    const { session, input } = this;
    const heardAtMs = link.heardAtMs + skewMs;
    session.messageRate.setAvailable(link.messagesAvailable, heardAtMs);
    session.byteRate.setAvailable(link.bytesAvailable, heardAtMs);
    input.controller?.moves.lag.noteSilenceSince(heardAtMs);
  }

  private attach(pending: PendingConnection): void {
    const { session, viewer, input, parts } = this;
    const { sent, receivedCount, budget } = viewer.link;
    this.cancelGrace?.();
    this.cancelGrace = undefined;
    this.pending = pending;
    pending.session = session;
    session.attach(pending.connection);
    input.link = viewer.link = parts.links.open(session, sent, pending.udp, input);
    viewer.link.receivedCount = receivedCount;
    // A link that was dropped for being slow would be flooded again.
    viewer.link.budget.bytesPerSecond = budget.bytesPerSecond;
    input.controller?.noteLimits();
  }

  /** A tunnel costs the bus all of its traffic, and ends when the other machine stops. */
  private offerDirectLink(): void {
    const { viewer, parts } = this;
    const { publicUrl } = parts.settings;
    if (!this.followsTransfers || publicUrl.length === 0 || this.session.hasEnded) return;
    this.ticket = parts.resumes.issue(this, viewer.player.id);
    viewer.link.writeFrame(transferFrame(publicUrl, this.ticket), parts.clock.now());
  }

  private revokeTicket(): void {
    if (this.ticket) this.parts.resumes.revoke(this.ticket);
    this.ticket = undefined;
  }

  private control(player: PlayerHandle, arrived?: MoveState): void {
    const { viewer, input, parts } = this;
    input.controller = new CompactController(player, viewer, parts, this.loadsZones && !this.session.hasEnded, arrived);
    player.controller = input.controller;
    if (this.followsTransfers && parts.hooks.transfers) player.transferLink = new DepartingSession(this, parts);
  }

  /** With a `dismissal`, a client that resumes is told that. */
  private closeLink(dismissal?: Departure): void {
    this.cancelGrace?.();
    this.input.controller?.stop();
    this.parts.links.close(this.viewer.link);
    this.viewer.link.sent.close();
    this.revokeTicket();
    for (const secret of this.secrets.splice(0)) this.parts.resumes.revoke(secret, dismissal);
  }

  private welcome(isResumed: boolean, isTransferred: boolean = false): Uint8Array {
    const id = this.viewer.entity?.id;
    const resumeSecret =
      this.isResumable && !this.session.hasEnded ? this.parts.resumes.issue(this, id ?? 0) : undefined;
    if (resumeSecret) this.secrets.push(resumeSecret);
    const { identity } = this.credentials;
    const account = identity && !isResumed ? accountOf(identity) : undefined;
    const isDev = this.host.returning !== undefined;
    const hasTopSpeed = this.input.controller?.hasTopSpeed ?? false;
    const udpHost = udpHostFor(this.session.connection, this.parts.settings);
    const fields = { id, resumeSecret, isResumed, isTransferred, account, isDev, udpHost, hasTopSpeed };
    return welcomeFrame(fields, this.viewer.link, this.parts);
  }

  private keepSecrets(keeps: (secret: Uint8Array) => boolean): void {
    for (const secret of this.secrets) if (!keeps(secret)) this.parts.resumes.revoke(secret);
    this.secrets = this.secrets.filter(keeps);
  }

  private dropConnection(lingerMs?: number): void {
    this.revokeTicket();
    this.pending.session = undefined;
    this.parts.links.close(this.viewer.link);
    this.session.detach(lingerMs);
    this.viewer.link.prepareForResume();
  }
}
