import type { LoadedCharacter } from "../accounts/loaded-character";
import type { Identity } from "../accounts/tokens";
import type { Departure } from "../api/departure";
import type { Player } from "../api/entities";
import type { Kind } from "../api/kinds";
import { Refusal } from "../api/refusal";
import type { Cancel } from "../base/clock";
import { andThen, type Eventually, isPending } from "../base/eventually";
import type { Incidents } from "../base/incidents";
import type { Log } from "../base/log";
import type { Protocol, Telemetry } from "../base/telemetry";
import type { HomeZone } from "../game/entities/home-zone";
import { PlayerHandle, type PlayerOrigin, type PlayerParts } from "../game/entities/player";
import type { Origin } from "../game/hooks/faults";
import { type Outcome, runPipeline, type Step } from "../game/hooks/pipeline";
import type { FrameSink, FrameSource } from "../protocol/framing";
import type { AccountSessions } from "../session/account-sessions";
import { type Dispatch, Inbox } from "../session/inbox";
import type { SendBacklog } from "../session/send-backlog";
import { Session, type SessionOwner } from "../session/session";
import type { Connection } from "../transport/connection";
import type { Viewer } from "../world/entity";
import { characterOwner } from "./character-owner";
import { type LoginParts, logIn } from "./login";
import { Presence } from "./presence";
import type { ReturningPlayers } from "./returning";

const BACKLOG: Departure = { reason: "backlog", message: "Too many of your messages are waiting to be handled." };

export interface Credentials {
  readonly params?: Player["params"];
  /** Undefined for a guest. */
  readonly identity?: Identity;
  /** The same for every connection of one client. */
  readonly client?: string;
}

/** A session may end at any moment, even inside a flush. So it asks its host to call back when that is safe. */
export interface SessionHost {
  readonly playerKind: Kind;
  readonly backlog: SendBacklog;
  /** Only under `ninegrid dev`. */
  readonly returning: ReturningPlayers | undefined;
  /** Asks the host to call `leave`. None of the player's handlers is awaited any more. */
  readyToLeave(playerSession: PlayerSession, departure: Departure): void;
  /** The session goes on elsewhere, so its player does not leave. */
  forget(playerSession: PlayerSession): void;
  /** Asks the host to call `announceEnd`, flush, and call `close`. */
  readyToClose(playerSession: PlayerSession, departure: Departure): void;
}

type JoinStep = Step<PlayerHandle, undefined> & { readonly origin?: Origin };

export interface SessionParts extends PlayerParts, LoginParts {
  readonly log: Log;
  readonly telemetry: Telemetry;
  readonly incidents: Incidents;
  readonly logins: AccountSessions;
}

/** One player's session: it logs in, joins, has its messages handled in order, and leaves. Each protocol has a subclass. */
export abstract class PlayerSession<Parts extends SessionParts = SessionParts> implements SessionOwner {
  readonly session: Session;
  /** The address that it counts toward in the connection limits, even if it resumes from another. */
  readonly firstAddress: string;
  protected abstract readonly viewer: Viewer;
  protected presence: Presence | undefined;
  private readonly params: Player["params"];
  private player: PlayerHandle | undefined;
  private inbox: Inbox | undefined;
  private hasJoined: boolean = false;
  private cancelDrainLimit: Cancel | undefined;

  constructor(
    connection: Connection,
    protected readonly parts: Parts,
    protected readonly host: SessionHost,
    private readonly protocol: Protocol,
    readFrames: (sink: FrameSink) => FrameSource,
    readonly credentials: Credentials,
  ) {
    this.firstAddress = connection.address;
    // With no prototype, so that a name such as "toString" is undefined unless the client gave it.
    this.params = Object.freeze(Object.assign(Object.create(null), credentials.params));
    this.session = new Session(
      connection,
      parts.settings,
      parts.clock,
      host.backlog,
      this,
      parts.telemetry.traffic[protocol],
      readFrames,
    );
  }

  get client(): string {
    return this.credentials.client ?? "";
  }

  /** Called once the session is admitted. */
  begin(): void {
    const { parts, session, host, params } = this;
    const { identity } = this.credentials;
    const shape = host.playerKind.saved;
    if (identity) {
      this.setLoggedIn(true);
      void logIn(identity, params, shape, session, parts).then((loaded: LoadedCharacter | undefined): void => {
        if (loaded && (session.hasEnded || !this.tryToJoin(() => loaded))) parts.accounts.writer.close(loaded);
      });
    } else this.tryToJoin(() => host.returning?.guestOf(this.client, shape) ?? parts.accounts.guest(shape));
  }

  /** Lists the session under its account, or stops doing so. */
  setLoggedIn(isLoggedIn: boolean): void {
    const { logins } = this.parts;
    const { identity } = this.credentials;
    if (identity && isLoggedIn) logins.add(identity.account, this.session, this.client);
    else if (identity) logins.remove(identity.account, this.session);
  }

  waitForResume(_cause: string): boolean {
    return false;
  }

  discardMessages(): void {
    this.parts.world.outbox.close(this.viewer);
  }

  abstract message(id: number, bytes: Uint8Array, start: number, end: number): void;

  ended(departure: Departure): void {
    const { inbox, host } = this;
    this.setLoggedIn(false);
    host.readyToClose(this, departure);
    const leave = (): void => host.readyToLeave(this, departure);
    if (inbox) this.drain(inbox, departure, leave);
    else leave();
  }

  /** Does nothing the second time. What it returns resolves when the leave hooks have ended or timed out. */
  leave(departure: Departure): Eventually<void> {
    const { player, parts } = this;
    this.cancelDrainLimit?.();
    this.inbox?.discardWaiting();
    if (!player?.exists) return undefined;
    this.host.returning?.left(this.client, player, departure);
    return parts.accounts.closeAfter(player.loaded, (): Eventually<unknown>[] => {
      parts.tells.deliverNow(player);
      const hooks = this.hasJoined ? parts.hooks.leave : [];
      const running = hooks.map((hook) => parts.faults.call(hook, player, departure));
      player.retire();
      return running;
    });
  }

  announceEnd({ reason, message }: Departure): void {
    const { log, incidents } = this.parts;
    const fields = { player: this.player?.id, address: this.session.connection.address, detail: message };
    if (reason === "disconnected") log(this.player ? "info" : "debug", "player left", fields);
    else if (reason !== "shutdown") incidents.report(reason, fields);
  }

  close(_departure: Departure): void {
    this.discardMessages();
    this.session.connection.close();
  }

  /** Takes one message from the inbox. It must not throw or reject. */
  protected abstract handle(
    player: PlayerHandle,
    id: number,
    bytes: Uint8Array,
    start: number,
    end: number,
  ): Eventually<void>;

  /** Called when the join hooks have let the player in. */
  protected abstract enterWorld(player: PlayerHandle): void;

  /** In place of `begin`, for a player who has joined on another node. It is not yet in the world. */
  protected beginTransferred(loaded: LoadedCharacter, id: number, zone: HomeZone): PlayerHandle {
    const player = this.createPlayer({ loaded, id, zone });
    this.hasJoined = true;
    this.presence?.skipJoinedHooks();
    this.setLoggedIn(true);
    return player;
  }

  protected enqueue(id: number, bytes: Uint8Array, start: number, end: number): void {
    if (!this.inbox?.push(id, bytes, start, end, this.session.receivedAtMs)) this.session.end(BACKLOG);
  }

  private drain(inbox: Inbox, departure: Departure, leave: () => void): void {
    const { clock, settings } = this.parts;
    const { waitingBytes } = inbox;
    function endDrain(): void {
      // Stop waiting for a handler that began after the hang-up. One that began before it has its own time-out.
      if (inbox.waitingBytes !== waitingBytes) leave();
      inbox.discardWaiting();
    }
    // Messages that a client sent before it hung up are still handled, for at most handlerTimeoutMs in total.
    if (departure.reason !== "disconnected") inbox.discardWaiting();
    else this.cancelDrainLimit = clock.after(settings.handlerTimeoutMs, endDrain);
    inbox.whenIdle(leave);
  }

  private tryToJoin(loaded: () => LoadedCharacter): boolean {
    try {
      this.join(loaded());
      return true;
    } catch (error) {
      this.parts.faults.report(undefined, error);
      this.endByFault();
      return false;
    }
  }

  /** Under `ninegrid dev` the client keeps trying, since the next save may mend the fault. */
  private endByFault(): void {
    this.session.end({ reason: this.host.returning ? "unavailable" : "refused", message: "You cannot join now." });
  }

  private createPlayer(origin: Pick<PlayerOrigin, "loaded" | "id" | "zone">): PlayerHandle {
    const { parts, session, viewer, protocol, params } = this;
    const player = new PlayerHandle(parts, this.host.playerKind, { ...origin, session, viewer, protocol, params });
    const presence = new Presence(player, parts, (work: () => Eventually<void>): void => {
      if (!this.inbox?.pushWork(work)) session.end(BACKLOG);
    });
    const dispatch: Dispatch = (id, bytes, start, end, arrivedAtMs) => {
      player.messageArrivedAtMs = arrivedAtMs;
      const work = this.handle(player, id, bytes, start, end);
      // The player must not move on while its handler waits.
      if (isPending(work)) player.controller?.moves.switchToSteps();
      // The message may have been that its first zone has loaded.
      else if (presence.hasJustArrived) return presence.runJoinedHooks();
      return work;
    };
    player.identity = this.credentials.identity;
    origin.loaded.owner = characterOwner(session, parts, player);
    this.player = player;
    this.presence = player.presence = presence;
    this.inbox = player.inbox = new Inbox(parts.settings.maxPendingBytes, dispatch);
    return player;
  }

  private join(loaded: LoadedCharacter): void {
    const { hooks, clock, settings } = this.parts;
    const player = this.createPlayer({ loaded, id: this.host.returning?.idOf(this.client) });
    player.beginJoining();
    const makeData = (): void => {
      player.data = this.host.playerKind.data();
    };
    const hookSteps = hooks.join.map((hook) => ({
      origin: hook,
      run: (): unknown => andThen(hook.run(player), checkNotFalse),
    }));
    const steps: JoinStep[] = [{ run: makeData }, ...hookSteps];
    this.inbox?.runIfIdle(() => {
      const outcome = runPipeline({ steps, clock, timeoutMs: settings.handlerTimeoutMs }, player, undefined);
      return andThen(outcome, (settled: Outcome<JoinStep>) => this.finishJoin(player, settled));
    });
  }

  private finishJoin(player: PlayerHandle, outcome: Outcome<JoinStep>): Eventually<void> {
    const { log, faults } = this.parts;
    if (outcome.kind === "done") {
      this.hasJoined = true;
      if (player.exists) {
        this.host.returning?.joined(this.client, player);
        this.enterWorld(player);
      }
      log("info", "player joined", { player: player.id, account: player.account, address: player.address });
      return this.presence?.hasJustArrived ? this.presence.runJoinedHooks() : undefined;
    }
    const error = outcome.kind === "failed" ? outcome.error : undefined;
    if (outcome.kind === "failed" && !(error instanceof Refusal))
      faults.report(outcome.step.origin, error, { player: player.id });
    this.inbox?.discardWaiting();
    if (error instanceof Refusal) this.session.end({ reason: "refused", message: error.message });
    else this.endByFault();
  }
}

/** A join hook that returns false may mean to refuse, or may do so by accident. The player stays out, and the log says why. */
function checkNotFalse(result: unknown): void {
  if (result === false)
    throw new TypeError("it returned false: throw a Refusal to keep a player out, or return nothing");
}
