import type { Client, RemoteEntity } from "ninegrid/client";
import { AcceptInviteSchema, InviteSchema, LeavePartySchema, PartyMemberSchema } from "../../gen/game_pb";
import { byId, fill, make, show } from "../dom";
import { ask } from "./toasts";

/** Invitations, and a bar for each companion. Returns the party's hero ids, which it keeps up to date. */
export function addParty(client: Client): ReadonlySet<number> {
  const heroes = new Set<number>();
  const members = new Set<RemoteEntity>();

  // The server has an entity for each member, which the party sees from any zone.
  function update(entity: RemoteEntity, isPresent: boolean): void {
    if (entity.kind !== "party-member") return;
    if (isPresent) members.add(entity);
    else members.delete(entity);
    heroes.clear();
    byId("members").replaceChildren();
    // A hero who has just been transferred has two for a moment. The newer counts, and the order stays.
    const states = Array.from(members, (member) => member.state(PartyMemberSchema));
    const newest = new Map(states.map((state) => [state.hero, state]));
    for (const { hero, creature, place } of [...newest.values()].sort((a, b) => a.hero - b.hero)) {
      if (hero === client.id || !creature) continue;
      heroes.add(hero);
      const bar = make("div", "bar");
      fill(bar, creature.health / creature.maxHealth);
      byId("members").append(
        make("li", "", make("bdi", "", creature.name), place === "main" ? "" : ` · ${place}`, bar),
      );
    }
    show("party", heroes.size > 0);
  }

  client.on("enter", (entity) => update(entity, true));
  client.on("state", (entity) => update(entity, true));
  client.on("leave", (entity) => update(entity, false));
  client.on(InviteSchema, ({ hero }) => {
    const host = client.entities.get(hero)?.name ?? "Someone";
    ask(`${host} invites you to a party.`, () => client.send(AcceptInviteSchema, { hero }));
  });
  byId("leave-party").onclick = () => client.send(LeavePartySchema, {});
  return heroes;
}
