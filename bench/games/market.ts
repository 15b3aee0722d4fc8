// The game of bench/update.ts: players fight, trade, and pass numbered notes in every way. Monsters bite them.
// With NO_TRANSFERS it allows none. With SPOILS it loses, repeats and delays some notes, and mints gold.

import { BytesValueSchema, EmptySchema, Int32ValueSchema } from "@bufbuild/protobuf/wkt";
import {
  type Audience,
  defineGame,
  defineKind,
  type Game,
  type Npc,
  type Player,
  type Region,
  type Zone,
} from "ninegrid";
import { AnswerSchema, AskSchema } from "../../test/fixtures/gen/spells_pb";
import { FIRST_GOLD, MONSTERS_PER_REGION, noteIn, type Question, type Reply, Way } from "./market-rules";

const HEALTH: number = 100;
const REACH: number = 8;
const SPOILED_SHARE: number = process.env.SPOILS ? 0.01 : 0;

export const Trader = defineKind("trader", {
  state: Int32ValueSchema,
  data: () => ({ requests: 0 }),
  saved: { initial: () => ({ gold: FIRST_GOLD, blows: 0 }) },
});
const Monster = defineKind("monster", { state: Int32ValueSchema });

type Hero = Player<typeof Trader>;

export default defineGame(Trader, setUpMarket);

export function setUpMarket(game: Game<typeof Trader>): void {
  if (!process.env.NO_TRANSFERS) game.allowTransfers();
  game.onJoin((player: Hero): void => {
    player.teleport({ x: Number(player.params.x), z: Number(player.params.z) });
    player.setState({ value: HEALTH });
    player.joinGroup(String(player.params.group));
  });
  passNotes(game);
  fight(game);
  trade(game);
}

function passNotes(game: Game<typeof Trader>): void {
  function pass(way: number, audienceOf: (player: Hero, target: number) => Pick<Audience, "send">): void {
    game.on(way, (player: Hero, body: Uint8Array): void => {
      const copy = body.slice();
      spoiled(game, () => audienceOf(player, noteIn(copy).target).send(way, copy));
    });
  }

  pass(Way.direct, (_: Hero, target: number) => game.to([target]));
  pass(Way.group, (player: Hero) => game.group(String(player.params.group)));
  pass(Way.zone, (player: Hero) => player.zone);
  pass(Way.world, () => game);
  pass(Way.nearby, (player: Hero) => ({ send: player.sendNearby.bind(player) }));
}

function fight(game: Game<typeof Trader>): void {
  game.on(Way.tell, async (player: Hero, body: Uint8Array): Promise<void> => {
    const value = body.slice();
    player.nearby(REACH, Monster)[0]?.tell(EmptySchema, {});
    const victim = await game.find(noteIn(value).target);
    spoiled(game, () => victim?.tell(BytesValueSchema, { value }));
  });
  game.onTold(Trader, BytesValueSchema, (victim: Hero, { value }): Promise<unknown> => {
    victim.send(Way.tell, value);
    return victim.updateSaved((saved) => saved.blows++);
  });
  game.onTold([Trader, Monster], EmptySchema, (victim) => victim.setState({ value: victim.state.value - 1 || HEALTH }));

  game.onRegionSetup("main", (zone: Zone, { area }: Region): void => {
    const between = (min: number, max: number): number => min + Math.random() * (max - min);
    const anywhere = () => ({ x: between(area.minX, area.maxX), z: between(area.minZ, area.maxZ) });
    const wander = (monster: Npc): void => monster.walkTo(anywhere(), 5, () => wander(monster));
    for (let count = 0; count < MONSTERS_PER_REGION; count++) {
      const monster = zone.spawn(Monster, anywhere(), { state: { value: HEALTH } });
      monster.every(1000, () => monster.nearby(REACH, Trader)[0]?.tell(EmptySchema, {}));
      wander(monster);
    }
  });
}

function trade(game: Game<typeof Trader>): void {
  async function pay(payer: Hero, { target = 0, amount = 0 }: Question): Promise<void> {
    const payee = await game.find(target);
    if (payee === undefined) throw new Error("the payee was not found");
    const minted = Math.random() < 10 * SPOILED_SHARE ? 1 : 0;
    await game.transact({ payer, payee }, (drafts): void => {
      drafts.payer.gold -= amount;
      drafts.payee.gold += amount + minted;
    });
  }

  game.onRequest(AskSchema, AnswerSchema, async (player: Hero, { question: text }) => {
    const question: Question = JSON.parse(text);
    spoiled(game, () => player.data.requests++);
    const number = player.data.requests;
    const failure = question.amount ? await pay(player, question).then(() => undefined, String) : undefined;
    return { text: JSON.stringify({ number, machine: String(process.env.MACHINE), failure } satisfies Reply) };
  });
}

function spoiled(game: Game<typeof Trader>, deed: () => unknown): void {
  const luck = Math.random() / SPOILED_SHARE;
  if (luck < 1) return;
  if (luck < 2) game.after(3000, deed);
  else deed();
  if (luck >= 2 && luck < 3) deed();
}
