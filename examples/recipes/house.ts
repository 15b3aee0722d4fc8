import { defineKind, defineRecords, type Point, Refusal } from "ninegrid";
import {
  ChairPlacedSchema,
  FurnitureSchema,
  GoToTownSchema,
  InviteSchema,
  PlaceChairSchema,
  TakeChairSchema,
  VisitSchema,
} from "./gen/house_pb";
import type { HeroGame, HeroPlayer } from "./kinds";

const HOUSE: string = "house:";
const MAX_ACCOUNT_LENGTH: number = 200;
const MAX_GUESTS: number = 50;
const ROOM = { minX: 0, maxX: 24, minZ: 0, maxZ: 24, cellX: 24, cellZ: 24 };

export const Chair = defineKind("chair", { state: FurnitureSchema, persistent: true });
const Houses = defineRecords("houses", { initial: () => ({ guests: [] as string[] }) });

export function addHousing(game: HeroGame): void {
  // A chair comes from a transaction, or from the store as its house opens.
  game.onSpawn(Chair, (chair) => game.log("debug", "a chair is in place", { house: chair.zone.name }));

  /** False if the hero is not welcome. */
  async function visit(hero: HeroPlayer, owner: string, point?: Point): Promise<boolean> {
    if (!hero.account || owner.length > MAX_ACCOUNT_LENGTH) return false;
    if (owner !== hero.account && !(await game.read(Houses(owner))).guests.includes(hero.account)) return false;
    hero.enter(await game.createZone(HOUSE + owner, { map: ROOM, destroyWhenEmptyMs: 30_000 }), point);
    return true;
  }

  game.onAccountExport(async (account) => ({ house: await game.read(Houses(account)) }));
  // Opened afresh, a house has all its chairs on the node that runs its set-up.
  game.onZoneSetup("deleted-house", (house) => {
    for (const chair of game.localNpcs(Chair)) if (chair.zone === house) chair.despawn();
  });
  game.onAccountDelete(async (account) => {
    game.zone(HOUSE + account)?.destroy();
    (await game.createZone(HOUSE + account, { type: "deleted-house", map: ROOM })).destroy();
    await game.deleteRecord(Houses(account));
  });

  // The house may have closed since the hero logged out in it, or be open and no longer welcome the hero.
  game.onJoin(async (hero) => {
    const { lastPlace } = hero;
    if (!lastPlace?.zone.startsWith(HOUSE)) return;
    if (!(await visit(hero, lastPlace.zone.slice(HOUSE.length), lastPlace.position))) hero.enter(game.mainZone);
  });

  game.on(
    VisitSchema,
    async (hero, { owner }) => {
      if (!(await visit(hero, owner || accountOf(hero)))) throw new Refusal("The door is locked.");
    },
    { perSecond: 1 },
  );

  game.on(GoToTownSchema, (hero) => {
    if (hero.zone.name.startsWith(HOUSE)) hero.enter(game.mainZone);
  });

  game.on(
    InviteSchema,
    (hero, { account, isWelcome }) =>
      game.transact({ house: Houses(accountOf(hero)) }, ({ house }) => {
        house.guests = house.guests.filter((guest) => guest !== account);
        if (isWelcome && account.length <= MAX_ACCOUNT_LENGTH) house.guests.push(account);
        if (house.guests.length > MAX_GUESTS) throw new Refusal("You have too many guests.");
      }),
    { perSecond: 2 },
  );

  game.onRequest(
    PlaceChairSchema,
    ChairPlacedSchema,
    (hero, { colour }) => {
      const { zone: house, position } = hero;
      if (house.name !== HOUSE + accountOf(hero)) throw new Refusal("This is not your house.");
      if (!/^[a-z]{1,20}$/.test(colour)) throw new Refusal("Name a colour.");
      return game.transact({ bag: hero, house }, ({ bag, house }) => {
        if (bag.chairs === 0) throw new Refusal("You have no chairs.");
        bag.chairs--;
        return house.spawn(Chair, position, { state: { colour } });
      });
    },
    { perSecond: 5 },
  );

  game.on(
    TakeChairSchema,
    async (hero, { id }) => {
      const chair = await game.find(id);
      if (!chair?.is(Chair) || chair.zone.name !== HOUSE + accountOf(hero))
        throw new Refusal("That is not your chair.");
      await game.transact({ bag: hero, chair }, ({ bag, chair }) => {
        bag.chairs++;
        chair.despawn();
      });
    },
    { perSecond: 5 },
  );
}

function accountOf({ account }: HeroPlayer): string {
  if (account) return account;
  throw new Refusal("Log in to have a house.");
}
