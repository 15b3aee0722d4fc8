// A party is a group. Each member has an entity that only the group sees, from any zone: its health bar.

import { type Npc, Refusal } from "ninegrid";
import {
  AcceptInviteSchema,
  Goal,
  InviteSchema,
  LeavePartySchema,
  PartyInviteSchema,
  RewardSchema,
} from "./gen/game_pb";
import { Hero, type HeroPlayer, PartyMember, type WolvesGame } from "./kinds";
import { needHeroNear } from "./places";

export const PARTY_SIZE: number = 4;
const BAR_OVERLAP_MS: number = 1000;

/** An entity stays on the node that spawned it, so it cannot be kept in a hero's `data`. */
const bars = new WeakMap<HeroPlayer, Npc<typeof PartyMember>>();

export function addParties(game: WolvesGame): void {
  function join(hero: HeroPlayer, group: string): string {
    leave(hero);
    hero.joinGroup(group);
    hero.data.party = group;
    raiseBar(game, hero);
    return group;
  }

  function invite(host: HeroPlayer, { hero: id }: { hero: number }): void {
    const guest = needHeroNear(host, id);
    const party = host.data.party ?? join(host, `party:${crypto.randomUUID()}`);
    guest.tell(PartyInviteSchema, { host: host.id, party });
  }

  game.on(InviteSchema, invite, { perSecond: 1 });

  game.onTold(Hero, PartyInviteSchema, (guest, invite) => {
    guest.data.invite = invite;
    guest.send(InviteSchema, { hero: invite.host });
  });

  game.on(AcceptInviteSchema, async (guest, { hero }) => {
    const { invite } = guest.data;
    if (invite?.host !== hero) throw new Refusal("You have no such invitation.");
    guest.data.invite = undefined;
    const members = await game.group(invite.party).players();
    if (!members.some(({ id }) => id === hero)) throw new Refusal("That hero has left the party.");
    if (members.length >= PARTY_SIZE) throw new Refusal("That party is full.");
    if (!guest.exists) return;
    join(guest, invite.party);
    // Others may have taken the last places meanwhile.
    if ((await game.group(invite.party).players()).length > PARTY_SIZE) {
      leave(guest);
      throw new Refusal("That party is full.");
    }
    for (const member of [guest, ...members]) member.tell(RewardSchema, { goal: Goal.PARTY });
  });

  game.on(LeavePartySchema, leave);
  game.onLeave(leave);
  game.onStateChange(Hero, showToParty);
  game.onZoneChange(Hero, showToParty);

  game.onChat((hero, text) => {
    if (!text.startsWith("/p ")) return text;
    if (!hero.data.party) throw new Refusal("You are not in a party.");
    hero.say(text.slice(3), game.group(hero.data.party));
    return false;
  });
}

export function raiseBar(game: WolvesGame, hero: HeroPlayer): void {
  const group = hero.data.party;
  if (!group) return;
  bars.set(hero, game.mainZone.spawn(PartyMember, { x: 0, z: 0 }, { visibility: { group } }));
  showToParty(hero);
}

/** The old bar stays until the hero's next node has raised a new one, so that the party sees no gap. */
export function retireBar(hero: HeroPlayer): void {
  const bar = bars.get(hero);
  bar?.after(BAR_OVERLAP_MS, () => bar.despawn());
}

function showToParty(hero: HeroPlayer): void {
  const { name, level, health, maxHealth } = hero.state;
  const creature = { name, level, health, maxHealth };
  bars.get(hero)?.setState({ hero: hero.id, creature, place: hero.zone.type });
}

function leave(hero: HeroPlayer): void {
  if (!hero.data.party) return;
  hero.leaveGroup(hero.data.party);
  bars.get(hero)?.despawn();
  hero.data.party = undefined;
}
