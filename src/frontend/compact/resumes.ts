import type { Departure } from "../../api/departure";
import type { Clock } from "../../base/clock";
import { readUint32, storeUint32 } from "../../protocol/uint32";

const SECRET_BYTES: number = 32;
/** Longer than a client keeps trying to reconnect. */
const DEPARTURE_LIFE_MS: number = 600_000;
const MAX_DEPARTURES: number = 10_000;

export interface Origin {
  readonly player: number;
  readonly node: number;
}

/** A secret starts with its player's id and the node that issued it. These only say where to ask: the rest is random. */
export function originOf(secret: Uint8Array): Origin | undefined {
  return secret.length === SECRET_BYTES ? { player: readUint32(secret, 0), node: readUint32(secret, 4) } : undefined;
}

/** Issues resume secrets, and finds the session for each. */
export class Resumes<Session extends object> {
  /** Called when a secret is revoked with a departure. */
  onDismissal: ((hash: string, departure: Departure) => void) | undefined;
  /** Keyed by the secret's hash, so that the timing of a look-up reveals nothing about any secret. */
  private readonly sessions: Map<string, Session> = new Map();
  /** Why the server ended each session, to tell a client that was disconnected at the time. Oldest first. */
  private readonly departures: Map<string, { readonly departure: Departure; readonly untilMs: number }> = new Map();

  constructor(
    private readonly clock: Clock,
    private readonly node: number,
  ) {}

  issue(session: Session, player: number): Uint8Array {
    const secret = crypto.getRandomValues(new Uint8Array(SECRET_BYTES));
    storeUint32(secret, 0, player);
    storeUint32(secret, 4, this.node);
    this.adopt(secret, session);
    return secret;
  }

  /** Makes a secret valid here, whichever node issued it. */
  adopt(secret: Uint8Array, session: Session): void {
    this.sessions.set(hashOf(secret), session);
  }

  /** Whether the secret with this hash has a session or a departure here. */
  knows(hash: string): boolean {
    return this.sessions.has(hash) || this.departureBy(hash) !== undefined;
  }

  sessionOf(secret: Uint8Array): Session | undefined {
    return this.sessions.get(hashOf(secret));
  }

  departureOf(secret: Uint8Array): Departure | undefined {
    return this.departureBy(hashOf(secret));
  }

  /** With a `departure`, a client that presents this secret is refused for that reason, and gets no new session. */
  revoke(secret: Uint8Array, departure?: Departure): void {
    const hash = hashOf(secret);
    this.sessions.delete(hash);
    if (!departure) return;
    this.noteDismissal(hash, departure);
    this.onDismissal?.(hash, departure);
  }

  noteDismissal(hash: string, departure: Departure): void {
    this.departures.set(hash, { departure, untilMs: this.clock.now() + DEPARTURE_LIFE_MS });
    const [oldest = ""] = this.departures.keys();
    if (this.departures.size > MAX_DEPARTURES) this.departures.delete(oldest);
  }

  private departureBy(hash: string): Departure | undefined {
    const entry = this.departures.get(hash);
    return entry && this.clock.now() < entry.untilMs ? entry.departure : undefined;
  }
}

export function hashOf(secret: Uint8Array): string {
  return Bun.SHA256.hash(secret, "base64");
}
