import type { PlayerEntity } from "../world/entity";
import type { World } from "../world/world";

/** Who is in each named group. A group with no members takes no memory. */
export class Groups {
  private readonly byName: Map<string, Set<PlayerEntity>> = new Map();

  constructor(private readonly world: World) {}

  members(name: string): Iterable<PlayerEntity> {
    return this.byName.get(name) ?? [];
  }

  add(player: PlayerEntity, name: string): void {
    if (player.groups.has(name)) return;
    this.byName.set(name, (this.byName.get(name) ?? new Set<PlayerEntity>()).add(player));
    this.world.setGroups(player, new Set(player.groups).add(name));
  }

  remove(player: PlayerEntity, name: string): void {
    const members = this.byName.get(name);
    if (!members?.delete(player)) return;
    if (members.size === 0) this.byName.delete(name);
    this.world.setGroups(player, player.groups.difference(new Set([name])));
  }
}
