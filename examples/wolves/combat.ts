import { Refusal } from "ninegrid";
import { BountySchema, CastSchema, DamageSchema, HitSchema } from "./gen/game_pb";
import { Hero, Wolf, type WolvesGame } from "./kinds";
import { isInSight } from "./wolves";

const FULL_HEALTH: number = 100;
const SPELL_REACH: number = 8;
const COOLDOWN_MS: number = 1000;

export function addCombat(game: WolvesGame): void {
  game.onJoin((hero) => hero.setState({ health: FULL_HEALTH }));

  game.on(CastSchema, (hero) => {
    if (game.now() < hero.data.nextCastAtMs) throw new Refusal("The spell is not ready.");
    hero.data.nextCastAtMs = game.now() + COOLDOWN_MS;
    hero.visibility = "all";
    for (const target of hero.nearby(SPELL_REACH)) {
      if (target.is(Wolf) && isInSight(hero, target)) target.tell(DamageSchema, { by: hero.id, amount: 10 });
    }
  });

  game.onTold(DamageSchema, async (self, { by, amount }) => {
    if (!self.is(Hero) && !self.is(Wolf)) return;
    const health = Math.max(0, self.state.health - amount);
    self.setState({ health });
    self.sendNearby(HitSchema, { by, target: self.id, healthLeft: health });
    if (health > 0) return;

    if (self.isPlayer) {
      self.announce("You died.");
      self.setState({ health: FULL_HEALTH });
      self.enter(game.mainZone);
    } else {
      self.despawn();
      (await game.find(by))?.tell(BountySchema, { gold: 5 });
    }
  });

  game.onTold(BountySchema, async (self, { gold }) => {
    if (!self.isPlayer) return;
    await self.updateSaved((purse) => {
      purse.gold += gold;
      purse.pelts++;
    });
  });
}
