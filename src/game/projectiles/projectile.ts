import type { Volume } from "../../api/level";
import { NpcHandle } from "../entities/npc";
import type { Flight } from "./flight";

/** A server entity that only its flight moves. Once it has ended for the game, its body stays a moment for clients. */
export class ProjectileHandle extends NpcHandle {
  flight: Flight | undefined;
  private hasEnded: boolean = false;

  override get exists(): boolean {
    return !this.hasEnded;
  }

  override get blocks(): Volume | undefined {
    return undefined;
  }

  override set blocks(area: Volume | undefined) {
    if (area !== undefined && this.exists) throw new Error("a projectile cannot block an area");
  }

  /** It is shown by `launch`, since its first row must be its course. */
  override appear(): void {
    this.entity.isProjectile = true;
  }

  launch(flight: Flight): void {
    this.flight = flight;
    super.appear();
  }

  /** Ends its flight where it is. */
  land(): void {
    if (this.flight === undefined || this.flight.isOver) return;
    this.flight.isOver = true;
    this.parts.world.stop(this.entity);
  }

  override walkTo(): void {
    this.willMove();
  }

  override navigateTo(): boolean {
    this.willMove();
    return false;
  }

  override follow(): void {
    this.willMove();
  }

  override push(): void {
    this.willMove();
  }

  override stop(): void {
    this.despawn();
  }

  override despawn(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.land();
    this.parts.population.remove(this.entity);
    this.retire();
  }

  protected override leaveWorld(): void {
    const { parts, entity } = this;
    if (this.flight && this.zone.exists) parts.projectiles.removeSoon(entity);
    else super.leaveWorld();
  }

  protected override willMove(): void {
    if (this.exists) throw new Error("a projectile cannot be moved: despawn it, and shoot another");
  }
}
