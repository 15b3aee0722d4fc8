import { REPLACED } from "../../accounts/loaded-character";
import { type Authenticators, authenticate } from "../../accounts/login/authenticate";
import type { Identity } from "../../accounts/tokens";
import type { Departure } from "../../api/departure";
import { messageOf } from "../../base/errors";
import type { Incident, Incidents } from "../../base/incidents";
import type { Settings } from "../../config/settings";
import type { Cluster } from "../../game/node/cluster";
import { type Hello, HelloSchema, type Resume } from "../../gen/ninegrid/compact_pb";
import { COMPACT_VERSION, FrameType } from "../../protocol/compact/frames";
import { CompactReader } from "../../protocol/compact/reader";
import { protobufDecoder } from "../../protocol/decoder";
import type { FrameSink } from "../../protocol/framing";
import type { AccountSessions } from "../../session/account-sessions";
import type { Connection, Receiver } from "../../transport/connection";
import type { Handshake, HandshakeFault, Handshakes } from "../../transport/handshakes";
import type { SidePort } from "./link/side-channel";
import type { ResumeRouter } from "./resume-router";
import { originOf, type Resumes } from "./resumes";
import { closeFrame } from "./welcome";

const MAX_HELLO_BYTES: number = 16_384;
const CHECK_TIMED_OUT: Departure = {
  reason: "unavailable",
  message: "The server could not check your login in time. Try again.",
};
/** Hangs up with no Close frame, after which a client soon tries again. */
export const TRY_AGAIN: Departure = { reason: "disconnected", message: "its session was not found in time" };
export const BAD_TICKET: Departure = { reason: "unavailable", message: "The ticket is not valid." };
const decodeHello = protobufDecoder(HelloSchema);

/** A session that can continue on a new connection. */
export interface Resumable {
  /** Returns false if the session could not resume, and has ended. */
  resume(pending: PendingConnection, request: Resume): boolean;
  /** For a client that was offered a direct connection in place of a tunnel. Returns false if the ticket is not its own. */
  redeem(pending: PendingConnection, hello: Hello): boolean;
}

export interface HandshakeParts extends Authenticators {
  readonly settings: Settings;
  readonly incidents: Incidents;
  readonly logins: AccountSessions;
  readonly cluster: Cluster;
}

export interface HandshakeHost extends HandshakeParts {
  readonly handshakes: Handshakes<PendingConnection>;
  readonly resumes: Resumes<Resumable>;
  /** Undefined on a node that runs alone. */
  readonly resumeRouter: ResumeRouter | undefined;
  /** Undefined if guests may enter. */
  readonly guestRefusal: Departure | undefined;
  /** Takes a client that has come with a ticket. */
  arrive(pending: PendingConnection, hello: Hello): void;
  /** Starts the client's session, as a guest if it has no identity. */
  admit(pending: PendingConnection, hello: Hello, identity: Identity | undefined): void;
}

/**
 * Reads a new connection's Hello, and then passes its input to the session that it starts or resumes.
 * Until then the connection does not count as a player.
 */
export class PendingConnection implements Receiver, FrameSink, Handshake {
  /** Set when the handshake ends. Cleared when the session moves to another connection. */
  session: Receiver | undefined;
  private readonly reader: CompactReader = new CompactReader(MAX_HELLO_BYTES, this);
  private hasHello: boolean = false;
  private chargedBytes: number = 0;

  constructor(
    readonly connection: Connection,
    readonly udp: SidePort | undefined,
    private readonly host: HandshakeHost,
  ) {
    host.handshakes.begin(this, connection.address);
  }

  receive(chunk: Uint8Array): void {
    if (this.session) this.session.receive(chunk);
    else this.reader.push(chunk);
  }

  charge(bytes: number): void {
    this.session?.charge(bytes);
    this.chargedBytes += this.session ? 0 : bytes;
    if (this.chargedBytes > MAX_HELLO_BYTES)
      this.refuse({ reason: "rate-limit", message: "Too much came before the Hello." });
  }

  closed(cause: string, hasLeft?: boolean): void {
    this.endHandshake();
    this.session?.closed(cause, hasLeft);
  }

  frame(type: number, bytes: Uint8Array, start: number, end: number): void {
    if (type === FrameType.close) {
      this.refuse({ reason: "disconnected", message: "it said goodbye" });
      return;
    }
    try {
      if (this.hasHello) throw new Error("nothing may follow the Hello until the Welcome");
      if (type !== FrameType.hello) throw new Error("this port speaks the compact protocol, which starts with a Hello");
      this.hasHello = true;
      const hello = decodeHello(bytes, start, end);
      // Wait until the rest of this chunk is read, to check that nothing follows the Hello.
      queueMicrotask(() => void this.handleHello(hello));
    } catch (error) {
      this.refuse({ reason: "bad-frame", message: `A frame could not be read: ${messageOf(error)}.` });
    }
  }

  oversized(): void {
    this.refuse({ reason: "frame-too-large", message: `A Hello may have at most ${MAX_HELLO_BYTES} bytes.` });
  }

  abandon(fault: HandshakeFault): void {
    const message = `Timed out: no login within ${this.host.settings.handshakeTimeoutMs} ms. This port speaks the compact protocol.`;
    if (fault !== "handshake-timeout")
      this.refuse({ reason: "server-full", message: "Too many are logging in at once. Try again." }, fault);
    else this.refuse(this.hasHello ? CHECK_TIMED_OUT : { reason: fault, message });
  }

  refuse(departure: Departure, incident?: Incident): void {
    const { connection } = this;
    const { reason, message } = departure;
    if (!this.endHandshake()) return;
    if (reason !== "shutdown" && reason !== "disconnected")
      this.host.incidents.report(incident ?? reason, { address: connection.address, detail: message });
    this.closeWith(departure);
  }

  /** Tells a client that has no session why, and hangs up. */
  closeWith(departure: Departure): void {
    const frame = closeFrame(departure);
    if (frame) this.connection.write(frame, 0, frame.length);
    this.connection.close();
  }

  /** Ends the handshake, and gives the client's input to a receiver. Returns false if it had already ended. */
  passTo(receiver: Receiver): boolean {
    if (!this.endHandshake()) return false;
    this.session = receiver;
    return true;
  }

  private async handleHello(hello: Hello): Promise<void> {
    const { resumes, handshakes, resumeRouter, guestRefusal } = this.host;
    const { version, resume, ticket, token, login } = hello;
    if (!handshakes.pending.has(this)) return;
    if (this.reader.isMidFrame)
      return this.refuse({ reason: "bad-frame", message: "Nothing may follow the Hello until the Welcome." });
    if (version < COMPACT_VERSION) {
      const message = `This server speaks version ${COMPACT_VERSION} of the compact protocol, not ${version}.`;
      return this.refuse({ reason: "bad-version", message });
    }
    const hasTicket = ticket.length > 0;
    if (hasTicket && originOf(ticket) === undefined) return this.host.arrive(this, hello);
    const secret = hasTicket ? ticket : resume?.secret;
    const { isTunnelled } = this.connection;
    const isWaiting = (): boolean => handshakes.pending.has(this);
    if (secret && resumeRouter && !isTunnelled) {
      const place = await resumeRouter.find(secret, isWaiting);
      if (place === "unsure" || !isWaiting()) return this.refuse(TRY_AGAIN);
      if (place !== "here") return this.enterTunnel(resumeRouter.tunnel(place, this.connection, hello));
    }
    if (hasTicket)
      return resumes.sessionOf(ticket)?.redeem(this, hello) ? void this.endHandshake() : this.refuse(BAD_TICKET);
    if (resume && resumes.sessionOf(resume.secret)?.resume(this, resume)) return void this.endHandshake();
    const departure = resume && resumes.departureOf(resume.secret);
    if (departure) return this.refuse(departure);
    // The session has just ended or moved. The next try finds it, or logs in with no detour.
    if (isTunnelled) return this.refuse(TRY_AGAIN);
    if (resume?.orNothing) return this.refuse({ reason: "unavailable", message: "There is no session to resume." });

    const asker = { address: this.connection.address, isWaiting };
    const verdict = token || login ? await authenticate(hello, asker, this.host) : guestRefusal;
    if (verdict && "reason" in verdict) return this.refuse(verdict);
    // An automatic reconnect must not replace a login that the user has since made on another client.
    const others = verdict && resume ? await clientsOf(verdict.account, this.host) : [];
    if (others.some((client: string) => client !== hello.client)) this.refuse(REPLACED);
    else if (this.endHandshake()) this.host.admit(this, hello, verdict);
  }

  private enterTunnel(outcome: Receiver | Departure): void {
    if ("reason" in outcome) this.refuse(outcome);
    else this.passTo(outcome);
  }

  /** Returns false if the handshake had already ended. */
  private endHandshake(): boolean {
    this.reader.stop();
    return this.host.handshakes.end(this);
  }
}

async function clientsOf(account: string, { logins, cluster }: HandshakeParts): Promise<string[]> {
  return [...(await cluster.findAccount(account)).clients, ...logins.clientsOf(account)];
}
