import type { Identity } from "../../accounts/tokens";
import type { Departure } from "../../api/departure";
import type { Tally } from "../../base/tally";
import type { MoveParts } from "../../game/movement/move-processor";
import { type BuiltInParts, moveValidator, sharedRoutes } from "../../game/routing/built-in-routes";
import { createRouter, type GameRouter } from "../../game/routing/routes";
import type { TransferHost } from "../../game/transfer/arriving-client";
import type { Hello } from "../../gen/ninegrid/compact_pb";
import type { SessionParts } from "../../players/player-session";
import type { SessionManager } from "../../players/session-manager";
import type { Siblings } from "../../players/siblings";
import type { Connection, Receiver, UdpPeer } from "../../transport/connection";
import { Handshakes } from "../../transport/handshakes";
import type { Tunnels } from "../../transport/tunnel/tunnels";
import type { Changes } from "../../world/changes";
import type { Frontend } from "../frontend";
import { ArrivingConnection } from "./arriving-connection";
import { Links } from "./link/links";
import type { SidePort } from "./link/side-channel";
import { MemorySessions } from "./memory-session";
import { type HandshakeHost, type HandshakeParts, PendingConnection } from "./pending-connection";
import { ResumeRouter } from "./resume-router";
import { Resumes } from "./resumes";
import { CompactSession, type CompactSessionParts } from "./session";
import { udpHostFor } from "./udp-host";
import type { Replicas } from "./view/replicas";
import { CompactSync } from "./view/sync";

interface CompactParts extends SessionParts, HandshakeParts, BuiltInParts, MoveParts {
  readonly replicas: Replicas;
  readonly siblings: Siblings | undefined;
  readonly tally: Tally;
}

/** The compact protocol: dead reckoning, state, resuming, and a UDP side channel. */
export class CompactFrontend implements Frontend {
  readonly links: Links;
  private readonly view: CompactSync;
  private readonly host: HandshakeHost;
  private readonly inMemory: MemorySessions;
  private tunnelUdp: SidePort | undefined;

  constructor(
    parts: CompactParts,
    private readonly sessions: SessionManager,
    directMoves: GameRouter,
    { tunnels, transfers }: { readonly tunnels?: Tunnels; readonly transfers?: TransferHost },
  ) {
    const { settings, clock, world, replicas, telemetry, incidents, siblings } = parts;
    const onStray = ({ host }: UdpPeer): void => incidents.report("stray-datagram", { address: host });
    const sessionParts: CompactSessionParts = {
      ...parts,
      links: new Links(settings, clock, replicas.epochMs, siblings?.index ?? 0, onStray),
      router: createRouter(sharedRoutes(parts), parts),
      validator: moveValidator(parts),
      resumes: new Resumes(clock, tunnels?.carrier.node ?? 0),
      snapshotIntervalMs: 1000 / Math.min(settings.snapshotRate, settings.tickRate),
    };
    this.links = sessionParts.links;
    this.view = new CompactSync(world, replicas, clock, sessionParts.snapshotIntervalMs, telemetry);
    this.host = {
      ...parts,
      resumes: sessionParts.resumes,
      resumeRouter: tunnels && new ResumeRouter(parts, sessionParts.resumes, tunnels),
      handshakes: new Handshakes(settings, clock),
      guestRefusal: sessions.guestRefusal,
      arrive(pending: PendingConnection, hello: Hello): void {
        const client = new ArrivingConnection(pending, hello, sessionParts, sessions);
        if (transfers) void transfers.accept(client);
        else client.refuseTicket();
      },
      admit: (pending, hello, identity) =>
        sessions.admit(new CompactSession(pending, hello, identity, sessionParts, sessions)),
    };
    this.inMemory = new MemorySessions(sessionParts, sessions, directMoves);
    if (tunnels) tunnels.accept = (connection: Connection): Receiver => this.acceptTunnel(connection);
  }

  /** A tunnel carries only the stream. Its client's datagrams come straight to this port. */
  offerUdpToTunnels(udp: SidePort | undefined): void {
    this.tunnelUdp = udp;
  }

  /** With `udp`, the client is offered a side channel, whose datagrams go to `links.receive`. */
  accept(connection: Connection, udp?: SidePort): Receiver {
    const pending = new PendingConnection(connection, udp, this.host);
    if (this.sessions.isShuttingDown) pending.refuse(this.sessions.shutdownDeparture);
    return pending;
  }

  /** For a test's client, which is trusted to say who it is. */
  acceptInMemory(connection: Connection, identity: Identity | undefined): Receiver {
    return this.inMemory.accept(connection, identity, this.host);
  }

  publish(changes: Changes): void {
    this.inMemory.requestViews(changes);
    this.view.publish(changes);
  }

  refusePending(departure: Departure): void {
    for (const pending of this.host.handshakes.pending.keys()) pending.refuse(departure);
  }

  private acceptTunnel(connection: Connection): Receiver {
    const hasUdp = connection.transport === "tcp" && udpHostFor(connection, this.host.settings) !== undefined;
    return this.accept(connection, hasUdp ? this.tunnelUdp : undefined);
  }
}
