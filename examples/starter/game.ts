import { defineGame, defineKind, Refusal } from "ninegrid";
import { CastSchema, HitSchema, ProfileSchema } from "./gen/game_pb";

// A player's place and saved data are kept in data/, by the "login" in ninegrid.json.
const Hero = defineKind("hero", { state: ProfileSchema, saved: { initial: () => ({ visits: 0 }) } });
const Dummy = defineKind("dummy");

export default defineGame(Hero, (game) => {
  // On a cluster, players may move between nodes. A player's timers stay behind: start them again with { onIn }.
  game.allowTransfers();

  game.onWorldSetup(() => {
    game.mainZone.spawn(Dummy, { x: 185, z: 160 });
  });

  game.onJoin(async (player) => {
    // Units a second. The play page and the bots walk at 9.
    player.topSpeed = 10;
    player.setState({ name: [...(player.params.name ?? "")].slice(0, 24).join("") });
    await player.updateSaved((saved) => saved.visits++);
    player.announce(player.saved.visits === 1 ? "Welcome!" : `Welcome back! This is visit ${player.saved.visits}.`);
  });

  game.on(
    CastSchema,
    (player, { radius }) => {
      if (!(radius >= 0 && radius <= 20)) throw new Refusal("A spell reaches 20 units at most.");
      // The client draws others a little in the past, so judge by what was on its screen.
      for (const target of player.nearbySeen(radius)) {
        const { x, z } = player.positionSeen(target);
        target.tell(HitSchema, { by: player.id, target: target.id, damage: 10, x, z });
      }
    },
    // In a crowd one cast is many messages, so no player may cast at will.
    { perSecond: 2 },
  );

  game.onTold(HitSchema, (self, hit) => self.sendNearby(HitSchema, hit));
});
