import type { Authenticators } from "../accounts/login/authenticate";
import type { Departure } from "../api/departure";
import type { Kind } from "../api/kinds";
import { type Eventually, isPending } from "../base/eventually";
import type { Tally } from "../base/tally";
import type { Settings } from "../config/settings";
import type { AccountSessions } from "../session/account-sessions";
import { SendBacklog } from "../session/send-backlog";
import { ConnectionLimits } from "./connection-limits";
import type { PlayerSession, SessionHost } from "./player-session";
import type { ReturningPlayers } from "./returning";

const LOGIN_REQUIRED: Departure = { reason: "login-required", message: "This server needs a login token." };
export const SHUTDOWN: Departure = { reason: "shutdown", message: "The server is shutting down." };

interface ManagerParts extends Authenticators {
  readonly settings: Settings;
  readonly tally: Tally;
  readonly logins: AccountSessions;
}

/** Admits sessions, and removes ended ones at the start of a flush, when the world is safe to change. */
export class SessionManager implements SessionHost {
  readonly backlog: SendBacklog;
  /** Undefined if guests may enter. */
  readonly guestRefusal: Departure | undefined;
  private readonly limits: ConnectionLimits;
  /** The sessions that count toward the connection limits. */
  private readonly playerSessions: Set<PlayerSession> = new Set();
  private readonly leaving: Map<PlayerSession, Departure> = new Map();
  private readonly closing: Map<PlayerSession, Departure> = new Map();
  private runningLeaveHooks: number = 0;
  private emptied: PromiseWithResolvers<void> | undefined;

  constructor(
    private readonly parts: ManagerParts,
    readonly playerKind: Kind,
    private readonly requestFlush: () => void,
    readonly returning: ReturningPlayers | undefined = undefined,
  ) {
    this.backlog = new SendBacklog(parts.settings.maxTotalQueuedBytes);
    this.guestRefusal =
      (parts.verify ?? parts.loginService) && !parts.settings.allowGuests ? LOGIN_REQUIRED : undefined;
    this.limits = new ConnectionLimits(parts.settings, parts.tally);
  }

  get isShuttingDown(): boolean {
    return this.emptied !== undefined;
  }

  get shutdownDeparture(): Departure {
    return this.returning?.departure ?? SHUTDOWN;
  }

  /** Lets a session in, or ends it with the reason. */
  admit(playerSession: PlayerSession): void {
    const { identity } = playerSession.credentials;
    const replaces = identity !== undefined && this.parts.logins.clientsOf(identity.account).length === 1;
    const barred = this.emptied ? this.shutdownDeparture : identity ? undefined : this.guestRefusal;
    const refusal = barred ?? this.limits.acquire(playerSession.firstAddress, replaces);
    if (refusal) {
      playerSession.session.end(refusal);
    } else {
      this.playerSessions.add(playerSession);
      playerSession.begin();
    }
  }

  /** Counts a connection that has come with a ticket, or returns why not. `adopt` or `unreserve` must follow. */
  reserve(address: string): Departure | undefined {
    return this.emptied ? this.shutdownDeparture : this.limits.acquire(address, false);
  }

  unreserve(address: string): void {
    this.limits.release(address);
  }

  /** Takes on a session that was transferred here. */
  adopt(playerSession: PlayerSession): void {
    this.playerSessions.add(playerSession);
    if (this.emptied) playerSession.session.end(this.shutdownDeparture);
  }

  forget(playerSession: PlayerSession): void {
    if (this.playerSessions.delete(playerSession)) this.limits.release(playerSession.firstAddress);
    this.resolveIfEmpty();
  }

  readyToLeave(playerSession: PlayerSession, departure: Departure): void {
    if (!this.playerSessions.delete(playerSession)) return;
    this.limits.release(playerSession.firstAddress);
    this.leaving.set(playerSession, departure);
    this.requestFlush();
  }

  readyToClose(playerSession: PlayerSession, departure: Departure): void {
    this.closing.set(playerSession, departure);
    this.requestFlush();
  }

  /** Players leave before the flush and connections close after it, so that all their messages go out first. */
  aroundFlush(flush: () => void): void {
    // A leave hook may kick another player, whom this loop then reaches too.
    for (const [playerSession, departure] of this.leaving) this.waitFor(playerSession.leave(departure));
    this.leaving.clear();
    const closing = [...this.closing];
    this.closing.clear();
    for (const [playerSession, departure] of closing) playerSession.announceEnd(departure);
    flush();
    this.backlog.endFlush();
    for (const [playerSession, departure] of closing) playerSession.close(departure);
    this.resolveIfEmpty();
  }

  /** Ends every session. Resolves when all players have left, and their leave hooks have finished. */
  shutDown(): Promise<void> {
    this.emptied = Promise.withResolvers();
    for (const playerSession of this.playerSessions) playerSession.session.end(this.shutdownDeparture);
    this.requestFlush();
    return this.emptied.promise;
  }

  /** Stops waiting for handlers that are still running, so that their players' leave hooks get to run. Returns whether there were any. */
  evictAll(): boolean {
    const hadAny = this.playerSessions.size > 0;
    for (const playerSession of this.playerSessions) this.readyToLeave(playerSession, this.shutdownDeparture);
    return hadAny;
  }

  private waitFor(hook: Eventually<unknown>): void {
    if (!isPending(hook)) return;
    this.runningLeaveHooks++;
    hook.then(() => {
      this.runningLeaveHooks--;
      this.resolveIfEmpty();
    });
  }

  private resolveIfEmpty(): void {
    if (this.playerSessions.size + this.leaving.size + this.runningLeaveHooks === 0) this.emptied?.resolve();
  }
}
