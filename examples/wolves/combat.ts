// A hero's sword, bolt and dash, and its wounds.

import { direction, type EntityRef } from "ninegrid";
import {
  CastSchema,
  type Damage,
  DamageSchema,
  Goal,
  HitSchema,
  RewardSchema,
  StrikeSchema,
  SwungSchema,
} from "./gen/game_pb";
import { topSpeedOf } from "./heroes";
import { Bolt, Hero, type HeroPlayer, MONSTERS, type Monster, type WolvesGame } from "./kinds";
import { isInTown } from "./places";
import { BOLT_RANGE, COOLDOWN_MS, SWORD_REACH } from "./rules";

/** Lag can bring two messages closer together. An attack may be this early, but the next is then no sooner. */
const SLACK_MS: number = 150;
const HEALS_AFTER_MS: number = 4000;
const WAKES_AFTER_MS: number = 2500;

export function addCombat(game: WolvesGame): void {
  function beginAttack(hero: HeroPlayer, weapon: "sword" | "bolt"): boolean {
    const { readyAtMs } = hero.data;
    const isAble = hero.state.health > 0 && !hero.isLoading && hero.protocol === "compact";
    if (!isAble || game.now() < readyAtMs[weapon] - SLACK_MS) return false;
    readyAtMs[weapon] = Math.max(game.now(), readyAtMs[weapon]) + COOLDOWN_MS[weapon];
    if (hero.state.level === 0) hero.setState({ level: hero.saved.level });
    return true;
  }

  game.on(StrikeSchema, (hero) => {
    if (!beginAttack(hero, "sword")) return;
    hero.sendNearby(SwungSchema, { by: hero.id });
    const amount = 11 + hero.saved.level + 5 * hero.saved.weapon;
    // Judged by where the hero's own screen had them.
    for (const monster of hero.nearbySeen(SWORD_REACH, MONSTERS)) {
      const push = direction(hero.position, hero.positionSeen(monster), 1.2);
      monster.tell(DamageSchema, { by: hero.id, amount, pushX: push.x, pushZ: push.z });
    }
  });

  game.on(CastSchema, (hero, aim) => {
    if (!Number.isFinite(aim.x + aim.z) || !beginAttack(hero, "bolt")) return;
    const [{ x, z }, way] = [hero.position, direction(hero.position, aim, BOLT_RANGE)];
    const end = { x: x + way.x, z: z + way.z };
    // A wolf that was in the line of fire on the hero's screen has moved on since, so aim at where it is now.
    const aimedAt = hero.raycastSeen(end, { radius: 1, canHit: isMonster })?.entity;
    // The bolt stays on this node if the hero is transferred. A tell still finds the hero.
    function onHit(_bolt: unknown, monster: EntityRef | undefined): void {
      monster?.tell(DamageSchema, { by: hero.id, amount: 11 + hero.saved.level });
      if (monster) hero.tell(RewardSchema, { goal: Goal.BOLT });
    }
    hero.shoot(Bolt, {
      toward: aimedAt?.position ?? end,
      speed: 28,
      range: BOLT_RANGE,
      radius: 1,
      canHit: isMonster,
      onHit,
    });
  });

  game.onDash((hero) => hero.state.health > 0);
  game.onDash((hero) => hero.tell(RewardSchema, { goal: Goal.DASH }));

  game.onTold(Hero, DamageSchema, (hero, damage) => {
    if (hero.state.health === 0 || isInTown(hero)) return;
    hero.data.hurtAtMs = game.now();
    if (wound(hero, damage) > 0) return;
    hero.topSpeed = 0;
    wakeIfDead(game, hero);
  });

  // Each node heals the heroes that it has, so this needs nothing from a transfer.
  game.every(500, () => {
    for (const hero of game.localPlayers()) {
      const { health, maxHealth } = hero.state;
      if (health > 0 && health < maxHealth && game.now() > hero.data.hurtAtMs + HEALS_AFTER_MS)
        hero.setState({ health: Math.min(maxHealth, health + 5) });
    }
  });
}

/** It counts from the last wound, so a new node can start it again with the time that is left. */
export function wakeIfDead(game: WolvesGame, hero: HeroPlayer): void {
  if (hero.state.health > 0) return;
  hero.after(Math.max(0, hero.data.hurtAtMs + WAKES_AFTER_MS - game.now()), () => {
    hero.topSpeed = topSpeedOf(hero);
    hero.setState({ health: hero.state.maxHealth });
    hero.enter(game.mainZone);
  });
}

/** Returns the health that is left. */
export function wound(victim: HeroPlayer | Monster, { by, amount, pushX, pushZ }: Damage): number {
  const health = Math.max(0, victim.state.health - amount);
  victim.setState({ health });
  victim.sendNearby(HitSchema, { by, target: victim.id, amount, healthLeft: health });
  if ((pushX || pushZ) && victim.kind !== "boss") victim.push({ x: pushX, z: pushZ }, 120);
  return health;
}

const isMonster = (entity: EntityRef): boolean => MONSTERS.some((kind) => entity.is(kind));

/** Neither dead nor a bystander. */
export const isFighting = ({ state }: EntityRef<typeof Hero>): boolean => state.health > 0 && state.level > 0;
