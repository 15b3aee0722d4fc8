import type { Clock } from "../../base/clock";
import { messageOf } from "../../base/errors";
import { endsWithin } from "../../base/eventually";
import type { Log } from "../../base/log";
import type { Settings } from "../../config/settings";
import type { PersistentEntities } from "../../game/storage/persistent-entities";
import type { Zones } from "../../game/zones/zones";
import type { Adoption } from "../adoption";
import { type Exchange, TO_ALL } from "../exchange";
import type { NodeLease } from "../node-lease";
import type { Placement } from "../placement/placement";
import type { ZoneDirectory } from "../zone-directory";
import type { RegionSetUps } from "./region-set-ups";
import type { ZoneOwnership } from "./zone-ownership";

export interface HandOverGame {
  readonly settings: Settings;
  readonly clock: Clock;
  readonly log: Log;
  readonly zones: Zones;
  readonly persistence: PersistentEntities;
}

interface HandOverParts {
  readonly exchange: Exchange;
  readonly lease: NodeLease;
  readonly directory: ZoneDirectory;
  readonly placement: Placement;
  readonly ownership: ZoneOwnership;
  readonly regionSetUps: RegionSetUps;
  readonly adoption: Adoption;
  readonly publisher: { sendNow(): void };
}

/**
 * A stopping node gives up its zones, regions and persistent entities while its players play on. It holds them all by
 * its term, so it ends that term and goes on in a new one. The others then take over as they do after a death, but at once.
 */
export class HandOver {
  private givingUp: Promise<void> | undefined;

  constructor(
    private readonly game: HandOverGame,
    private readonly parts: HandOverParts,
  ) {
    parts.exchange.on("releasedTerm", (term: string) => this.takeOver(term));
  }

  /** It may be called again, for the persistent entities that were spawned since. It does not wait for a store that is down. */
  async run(): Promise<void> {
    const { settings, clock } = this.game;
    this.parts.ownership.createsElsewhere = true;
    this.parts.placement.isStopping = true;
    await endsWithin(settings.storeTimeoutMs, clock, this.giveUp());
  }

  /** There may have been no node to take over at first. */
  sweep(): void {
    if (this.parts.ownership.createsElsewhere && this.runsSetUps) void this.giveUp();
  }

  /** The node's own shutdown begins. It keeps what it still has until that ends, and takes over nothing. */
  close(): void {
    const { ownership, regionSetUps, placement } = this.parts;
    ownership.isClosing = true;
    regionSetUps.isClosing = true;
    placement.isStopping = true;
  }

  private get runsSetUps(): boolean {
    return this.parts.directory.ownedZones.length > 0 || this.parts.regionSetUps.holdsAny;
  }

  private get shouldGiveUp(): boolean {
    const { zones, persistence } = this.game;
    const { placement, ownership } = this.parts;
    const hasHeir = placement.heirOf(zones.main) !== undefined;
    return hasHeir && !ownership.isClosing && (this.runsSetUps || persistence.writer.byKey.size > 0);
  }

  private giveUp(): Promise<void> {
    this.givingUp ??= this.endTerm()
      .catch((error: unknown) =>
        this.game.log("warn", "could not give up this node's zones", { detail: messageOf(error) }),
      )
      .finally((): void => {
        this.givingUp = undefined;
      });
    return this.givingUp;
  }

  private async endTerm(): Promise<void> {
    const { zones, persistence, log } = this.game;
    const { lease, ownership, publisher, exchange } = this.parts;
    if (!this.shouldGiveUp) return;
    // All that is slow comes first, while the entities are still in the world.
    await Promise.all([ownership.whenCreated(), persistence.writer.writeAll()]);
    const term = this.shouldGiveUp ? await lease.changeTerm() : undefined;
    if (term === undefined) return;
    zones.removeExpired();
    publisher.sendNow();
    await persistence.writer.writeAll();
    // A transaction that is under way may be storing new entities under the old term.
    await persistence.writer.flush().catch((): void => {});
    exchange.send(TO_ALL, { case: "releasedTerm", value: term.name });
    log("info", "gave up this node's zones, regions and persistent entities");
    await lease.releaseEnded();
  }

  /** If a step fails, the next sweep tries it again, and logs that. */
  private takeOver(term: string): void {
    const { lease, ownership, regionSetUps, adoption } = this.parts;
    lease.noteReleased(term);
    if (ownership.isClosing || lease.term === undefined) return;
    regionSetUps.sweep();
    void Promise.allSettled([ownership.adoptOrphansAgain(), adoption.rescan()]);
  }
}
