// Each account has a zone of its own, which opens when its hero comes home. Furniture is stored with the zone's name.

import { Refusal } from "ninegrid";
import { Goal, GoHomeSchema, PlaceFurnitureSchema, TakeFurnitureSchema } from "./gen/game_pb";
import { markDone } from "./heroes";
import { Door, Furniture, type HeroPlayer, type WolvesGame } from "./kinds";
import { needNear } from "./places";

export function addHouses(game: WolvesGame): void {
  const openHouse = (account: string) =>
    game.createZone(`house:${account}`, { type: "house", level: "levels/house.tmj", destroyWhenEmptyMs: 10_000 });

  async function goHome(hero: HeroPlayer): Promise<void> {
    needNear(hero, Door);
    if (hero.account === undefined) throw new Refusal("Log in to have a house.");
    hero.enter(await openHouse(hero.account));
  }

  // The house may have closed since its hero logged out in it.
  game.onJoin(async (hero) => {
    const { account, lastPlace } = hero;
    if (account && lastPlace?.zone === `house:${account}`) hero.enter(await openHouse(account), lastPlace.position);
  });

  // In a transaction, no crash can lose or double a chair on its way out of the bag, or back in.
  function place(hero: HeroPlayer, { item }: { item: string }): Promise<void> {
    // The hero may have left by the time that the transaction runs.
    const { zone, position } = hero;
    if (zone.type !== "house") throw new Refusal("Furniture belongs in your house.");
    if (hero.nearby(1, Furniture).length > 0) throw new Refusal("There is no room here.");
    return game.transact({ bag: hero, house: zone }, ({ bag, house }) => {
      const owned = Object.hasOwn(bag.furniture, item) && bag.furniture[item];
      if (!owned) throw new Refusal("You have none of those.");
      bag.furniture[item] = owned - 1;
      house.spawn(Furniture, position, { state: { item } });
      markDone(bag, Goal.FURNISH);
    });
  }

  function take(hero: HeroPlayer): Promise<void> {
    return game.transact({ bag: hero, piece: needNear(hero, Furniture) }, ({ bag, piece }) => {
      bag.furniture[piece.state.item] = (bag.furniture[piece.state.item] ?? 0) + 1;
      piece.despawn();
    });
  }

  game.on(GoHomeSchema, goHome, { perSecond: 1 });
  game.on(PlaceFurnitureSchema, place, { perSecond: 4 });
  game.on(TakeFurnitureSchema, take, { perSecond: 4 });
  game.onSpawn(Furniture, () => {}); // Names the kind, so that `createServer` loads it.

  // Opened afresh, a house has all its furniture on the node that runs its set-up.
  game.onZoneSetup("deleted-house", (house) => {
    for (const piece of game.localNpcs(Furniture)) if (piece.zone === house) piece.despawn();
  });
  game.onAccountDelete(async (account) => {
    game.zone(`house:${account}`)?.destroy();
    (await game.createZone(`house:${account}`, { type: "deleted-house" })).destroy();
  });
}
