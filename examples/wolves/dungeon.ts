// The portal's queue. Each match gets a dungeon of its own, which closes behind it.

import { Goal, JoinQueueSchema, LeaveQueueSchema, QueuedSchema, RewardSchema } from "./gen/game_pb";
import { Hero, type HeroPlayer, Portal, type WolvesGame } from "./kinds";
import { PARTY_SIZE } from "./party";
import { needNear } from "./places";

export function addDungeon(game: WolvesGame): void {
  const queue = game.queue("dungeon", {
    minPlayers: 1,
    maxPlayers: PARTY_SIZE,
    fillMs: 4000,
    onMatch: ({ id }) =>
      game.createZone(`dungeon:${id}`, { type: "dungeon", level: "levels/dungeon.tmj", destroyWhenEmptyMs: 10_000 }),
    onWaitEnd(hero, reason) {
      hero.setPrivateState({ isQueued: false });
      if (reason === "matched") hero.tell(RewardSchema, { goal: Goal.QUEUE });
    },
  });

  async function join(hero: HeroPlayer): Promise<void> {
    needNear(hero, Portal);
    const party = hero.data.party ? await game.group(hero.data.party).players() : [hero];
    // One who is still in a dungeon stays there.
    const free = party.filter(({ zone }) => zone.type !== "dungeon");
    await queue.join(free);
    for (const member of free) member.tell(QueuedSchema, {});
  }

  game.on(JoinQueueSchema, join, { perSecond: 1 });
  game.on(LeaveQueueSchema, async (hero) => {
    // A wait may end before the word of its start has come from another node.
    if (!(await queue.leave(hero))) hero.setPrivateState({ isQueued: false });
  });
  game.onTold(Hero, QueuedSchema, (hero) => hero.setPrivateState({ isQueued: true }));
}
