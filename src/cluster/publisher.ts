import type { Cancel, Clock } from "../base/clock";
import { empty } from "../base/lists";
import { handleOf } from "../game/population";
import { describe } from "./descriptions";
import type { Herald, HeraldHost } from "./herald";
import type { Region } from "./region";
import type { Regions } from "./regions";

/** Turns the changes to this node's entities into a batch for each region. */
export class Publisher implements HeraldHost {
  private readonly moved: Herald[] = [];
  private readonly changed: Herald[] = [];
  private readonly drafted: Set<Region> = new Set();
  private readonly departures: (readonly [Region, Herald])[] = [];
  private cancelTimer: Cancel | undefined;

  constructor(
    private readonly regions: Regions,
    private readonly clock: Clock,
    /** For when flushes are far apart, since the receiver has a flush of its own to wait for. */
    private readonly maxWaitMs: number,
  ) {}

  noteMove(herald: Herald): void {
    this.moved.push(herald);
    this.cancelTimer ??= this.clock.after(this.maxWaitMs, () => this.publishAll());
  }

  noteEvent(herald: Herald): void {
    this.changed.push(herald);
    this.cancelTimer ??= this.clock.after(this.maxWaitMs, () => this.publishAll());
  }

  publishAll(): void {
    const nowMs = this.clock.now();
    this.cancelTimer?.();
    this.cancelTimer = undefined;
    for (const herald of this.moved) this.draft(herald, nowMs);
    empty(this.moved);
    this.publishEvents();
  }

  /** Before each message, so that other nodes learn of things in the order in which they happened. */
  publishEvents(about?: Herald): void {
    if (about) this.changed.push(about);
    if (this.changed.length + this.drafted.size + this.departures.length === 0) return;
    const nowMs = this.clock.now();
    for (const herald of this.changed) this.draft(herald, nowMs);
    empty(this.changed);
    this.sendDrafts();
    // Only now, so that a node which hears both regions never loses one who crosses between them.
    for (const [region, { entity }] of this.departures.splice(0)) {
      (entity.stage === "gone" ? region.gone : region.left).push(entity.id);
      this.drafted.add(region);
    }
    this.sendDrafts();
  }

  private draft(herald: Herald, nowMs: number): void {
    const { entity, standsIn, shownIn, hasMoved, hasChanged, hasJumped } = herald;
    if (!hasMoved && !hasChanged) return;
    herald.hasMoved = herald.hasChanged = herald.hasJumped = false;
    if (entity.stage === "gone" || !standsIn?.holds(entity)) {
      herald.standsIn = entity.stage === "gone" ? undefined : this.regions.enter(handleOf(entity).zone, entity);
      if (standsIn) this.regions.leave(standsIn);
    }

    const region = entity.cell && herald.standsIn;
    const isNewcomer = region !== shownIn;
    if (isNewcomer) {
      herald.shownIn = region;
      region?.shown.add(herald);
      shownIn?.shown.delete(herald);
      if (shownIn?.hasCompany) this.departures.push([shownIn, herald]);
    }
    if (!region?.hasCompany) return;
    if (isNewcomer || hasChanged) region.described.push(describe(entity, hasJumped));
    if (isNewcomer || hasMoved) region.addMove(herald.move(isNewcomer), nowMs);
    this.drafted.add(region);
  }

  private sendDrafts(): void {
    for (const region of this.drafted) region.sendDraft();
    this.drafted.clear();
  }
}
