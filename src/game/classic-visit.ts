import type { Eventually } from "../base/eventually";
import type { Departure } from "../core/departure";
import type { Connection } from "../transport/connection";
import { FrameReader, type FrameSink } from "../wire/frame-reader";
import { Viewer } from "../world/viewer";
import { serverLine } from "./chat";
import type { PlayerHandle } from "./handles/player";
import type { Runtime } from "./runtime";
import { type Credentials, Visit, type VisitHost } from "./visit";

/** A classic client says nothing first, so it joins as it connects. */
export class ClassicVisit extends Visit {
  protected readonly viewer: Viewer = new Viewer(this.session);

  constructor(
    connection: Connection,
    runtime: Runtime,
    host: VisitHost,
    /** Only an in-memory player has anything to show. */
    credentials: Credentials,
  ) {
    const { frameLayout, maxFrameBytes } = runtime.settings;
    super(
      connection,
      runtime,
      host,
      "classic",
      (sink: FrameSink) => new FrameReader(frameLayout, maxFrameBytes, sink),
      credentials,
    );
  }

  message(id: number, bytes: Uint8Array, start: number, end: number): void {
    this.enqueue(id, bytes, start, end);
  }

  override sayGoodbye(departure: Departure): void {
    super.sayGoodbye(departure);
    if (departure.reason !== "disconnected")
      this.runtime.world.mail.postParting(this.viewer, serverLine(departure.message));
  }

  protected handle(player: PlayerHandle, id: number, bytes: Uint8Array, start: number, end: number): Eventually<void> {
    return this.host.rules.router.dispatch(player, id, bytes, start, end);
  }

  protected enterWorld(player: PlayerHandle): void {
    player.appear();
  }
}
