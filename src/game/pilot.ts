import type { Cancel } from "../base/clock";
import type { LinkStats } from "../motion/link-meter";
import type { CompactViewer } from "../sync/compact/viewer";
import type { PlayerHandle } from "./handles/player";
import type { ZoneHandle } from "./handles/zone";
import type { Runtime } from "./runtime";
import { type Judge, Steering } from "./steering";

/** The compact client behind a player. It is told of each zone, and may stay out of it until it has loaded. */
export class Pilot {
  readonly steering: Steering;
  private zone: ZoneHandle;
  private loading: { readonly place: number; readonly cancelTimer: Cancel } | undefined;

  constructor(
    private readonly player: PlayerHandle,
    private readonly viewer: CompactViewer,
    private readonly runtime: Runtime,
    judge: Judge,
    private loadsZones: boolean,
  ) {
    this.steering = new Steering(player, viewer, runtime, judge);
    this.zone = player.zone;
    this.announceZone();
  }

  get link(): LinkStats {
    return this.viewer.link.stats;
  }

  noteJump(): void {
    if (this.player.zone === this.zone) this.steering.place(true);
    else this.announceZone();
  }

  /** A client that was sent on before it had loaded names the earlier zone, and still has the later one to load. */
  finishLoading(place: number): void {
    if (this.loading === undefined || place < this.loading.place) return;
    this.loading.cancelTimer();
    this.loading = undefined;
    this.viewer.loadedPlace = place;
    this.runtime.world.mail.callOn(this.viewer);
    this.player.arrive();
  }

  stop(): void {
    this.loading?.cancelTimer();
    this.loadsZones = false;
  }

  private announceZone(): void {
    const { player, runtime } = this;
    this.zone = player.zone;
    const { name, type, map } = this.zone;
    const { minX, maxX, minZ, maxZ, cellX, cellZ } = map;
    const place = this.steering.place(true, { name, type, minX, maxX, minZ, maxZ, cellX, cellZ });
    if (!this.loadsZones) return;

    const { zoneLoadTimeoutMs } = runtime.settings;
    const message = `Timed out: the zone was not loaded within ${zoneLoadTimeoutMs} ms.`;
    const giveUp = (): void => player.session.end({ reason: "load-timeout", message });
    this.loading?.cancelTimer();
    this.loading = { place, cancelTimer: runtime.clock.after(zoneLoadTimeoutMs, giveUp) };
    runtime.world.withdraw(player.entity);
  }
}
