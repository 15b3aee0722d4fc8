import type { Area } from "../aoi/grid";
import type { Clock } from "../core/clock";
import type { Departure } from "../core/departure";
import { Gate, type GateLimits } from "../core/gate";
import type { Incidents } from "../core/incidents";
import type { Log } from "../core/log";
import type { Router } from "../core/router";
import { Session, type SessionLimits } from "../core/session";
import type { Connection, Receiver } from "../transport/connection";
import { ClassicId, encodeChat, SERVER_PID } from "../wire/classic-messages";
import type { Position } from "../wire/position";
import type { Entity } from "../world/entity";
import { Viewer } from "../world/viewer";
import type { World } from "../world/world";

export interface RosterParts {
  readonly settings: GateLimits & SessionLimits & { readonly world: { readonly spawn: Area } };
  readonly world: World;
  readonly router: Router<Entity>;
  readonly clock: Clock;
  readonly random: () => number;
  readonly log: Log;
  readonly incidents: Incidents;
  readonly requestFlush: () => void;
}

interface Leaver {
  readonly session: Session;
  readonly viewer: Viewer;
  readonly departure: Departure;
}

/** Takes each connection into the world as a player, and out again. */
export class Roster {
  private readonly gate: Gate;
  private readonly sessions: Set<Session> = new Set();
  private leavers: Leaver[] = [];

  constructor(private readonly parts: RosterParts) {
    this.gate = new Gate(parts.settings);
  }

  accept(connection: Connection): Receiver {
    const { settings, clock, router, world, log } = this.parts;
    const session = new Session(connection, settings, clock, {
      message: (id: number, bytes: Uint8Array, start: number, end: number): void =>
        viewer.entity && router.dispatch(viewer.entity, id, bytes, start, end),
      ended: (departure: Departure): void => this.noteLeaver({ session, viewer, departure }),
    });
    const viewer = new Viewer(session);
    const refusal = this.gate.enter(connection.address);
    if (refusal) {
      session.end(refusal);
    } else {
      this.sessions.add(session);
      const player = world.spawn(this.spawnPoint(), viewer);
      log("info", "player joined", { player: player.id, address: connection.address });
    }
    return session;
  }

  endAll(departure: Departure): void {
    for (const session of this.sessions) session.end(departure);
  }

  /**
   * Runs a flush. Players leave only here, so that one who ends in the middle of a flush never
   * changes the world under it, and so that all their mail goes out before their connection closes.
   */
  aroundFlush(flush: () => void): void {
    const { leavers } = this;
    this.leavers = [];
    for (const leaver of leavers) this.remove(leaver);
    flush();
    for (const { session } of leavers) session.connection.close();
  }

  private noteLeaver(leaver: Leaver): void {
    if (this.sessions.delete(leaver.session)) this.gate.leave(leaver.session.connection.address);
    this.leavers.push(leaver);
    this.parts.requestFlush();
  }

  private remove({ session, viewer, departure: { reason, message } }: Leaver): void {
    const { world, log, incidents } = this.parts;
    const fields = { player: viewer.entity?.id, address: session.connection.address, detail: message };
    if (reason === "disconnected") log("info", "player left", fields);
    else if (reason !== "shutdown") incidents.report(reason, fields);
    if (reason !== "disconnected")
      world.send(viewer, { id: ClassicId.broadcast, body: encodeChat(SERVER_PID, message) });
    if (viewer.entity) world.despawn(viewer.entity);
  }

  private spawnPoint(): Position {
    const { minX, maxX, minZ, maxZ } = this.parts.settings.world.spawn;
    // Rounded to the wire's float32, so that clients work out the same cell as we do.
    const between = (min: number, max: number): number => Math.fround(min + this.parts.random() * (max - min));
    return { x: between(minX, maxX), y: 0, z: between(minZ, maxZ), facing: 0 };
  }
}
