// A later build of the market, with a kind and fields that the first lacks. Its state and messages only grow.

import { defineGame, defineKind, type Game, type Player, type Region, type Zone } from "ninegrid";
import { StatsSchema } from "../../test/fixtures/gen/spells_pb";
import { setUpMarket, Trader } from "./market";
import { FIRST_GOLD } from "./market-rules";

const Stall = defineKind("stall", { state: StatsSchema });
const NextTrader = defineKind(Trader.name, {
  ...Trader,
  data: () => ({ requests: 0, visits: 0 }),
  saved: { initial: () => ({ gold: FIRST_GOLD, blows: 0, titles: [] as string[] }) },
});

export default defineGame(NextTrader, (game: Game<typeof NextTrader>): void => {
  game.onRegionSetup("main", (zone: Zone, { area, index }: Region) =>
    zone.spawn(Stall, { x: area.minX + 1, z: area.minZ + 1 }, { state: { name: `stall ${index}` } }),
  );
  game.onEnterView((player: Player<typeof NextTrader>, other) => other.is(Stall) && player.data.visits++);
  setUpMarket(game as unknown as Game<typeof Trader>);
});
