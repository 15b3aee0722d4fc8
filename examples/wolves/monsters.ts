// Wolves and the boss. Each attack is a circle on the ground first, so that a hero can get out of it.

import { direction, distance, type EntityRef, type LevelObject, type Point, type Zone } from "ninegrid";
import { around } from "./chance";
import { isFighting, wound } from "./combat";
import { DamageSchema, Goal, RewardSchema } from "./gen/game_pb";
import { Boss, Danger, Hero, Hunter, MONSTERS, type Monster, Wolf, type WolvesGame } from "./kinds";
import { dropLoot } from "./loot";
import { isInTown, objectsOf, victorsOf } from "./places";

const NAMES: string[] = ["Young wolf", "Grey wolf", "Timber wolf", "Dire wolf", "Shadow wolf"];
const SIGHT: number = 10;
/** How far from its home a monster follows its prey. */
const TERRITORY: number = 24;
const RESPAWN_MS: number = 12_000;
/** For each hero who faces it. */
const BOSS_HEALTH: number = 600;

/** Starts an attack if the prey is in reach, and returns how long it takes. */
type Attack = (monster: Monster, prey: Point) => number | undefined;

export function addMonsters(game: WolvesGame): void {
  // On a cluster, each region's wolves run on the node that has its heroes.
  game.onRegionSetup("main", (zone, region) => fillDens(zone, region.objects));

  // This runs again on another node if the dungeon's node stops. A dungeon that has been won must stay empty.
  game.onZoneSetup("dungeon", async (zone) => {
    if ((await game.group(victorsOf(zone)).players()).length > 0) return;
    fillDens(zone, objectsOf(zone, "den"));
    for (const { position, name } of objectsOf(zone, "boss"))
      zone.spawn(Boss, position, { state: { name, level: 6, health: BOSS_HEALTH, maxHealth: BOSS_HEALTH } });
  });

  game.onSpawn(Wolf, (wolf) => startHunting(wolf, bite));
  game.onSpawn(Boss, (boss) => startHunting(boss, bossAttacks()));

  function startHunting(monster: Monster, attack: Attack): void {
    const { data } = monster;
    const speed = 5.5 + monster.state.level / 2;
    data.home = monster.position;
    monster.every(200, () => {
      if (game.now() < data.busyUntilMs) return;
      const prey = findPrey(monster);
      data.prey = prey?.id;
      if (!prey) return roam(monster, speed);
      const busyMs = isInSight(monster, prey) ? attack(monster, prey.position) : undefined;
      if (busyMs === undefined) return monster.follow(prey, { speed });
      monster.stop();
      data.busyUntilMs = game.now() + busyMs;
    });
  }

  game.onTold(MONSTERS, DamageSchema, (monster, damage) => {
    const { zone, position, state, data } = monster;
    data.prey = damage.by;
    data.attackers.add(damage.by);
    if (wound(monster, damage) > 0) return;

    const isBoss = monster.kind === "boss";
    const heroes = monster.nearby(TERRITORY, Hero).filter(({ id }) => data.attackers.has(id));
    monster.despawn();
    for (const hero of heroes) {
      hero.tell(RewardSchema, isBoss ? { xp: 200, goal: Goal.BOSS } : { xp: 10 * state.level, goal: Goal.SLAY });
      for (let pile = 0; pile < (isBoss ? 8 : 1); pile++)
        dropLoot(zone, position, { gold: 4 * state.level, pelts: 1 }, isBoss ? 3 : 0.7);
    }
    if (zone.type === "main") zone.after(RESPAWN_MS, () => spawnWolf(zone, data.home, state.level));
  });
}

function fillDens(zone: Zone, objects: readonly LevelObject[]): void {
  for (const { position, properties } of objects.filter(({ type }) => type === "den")) {
    for (let born = 0; born < Number(properties.count); born++)
      spawnWolf(zone, around(position, 2), Number(properties.level));
  }
}

function spawnWolf(zone: Zone, home: Point, level: number): void {
  const health = 15 + 25 * level;
  zone.spawn(Wolf, home, { state: { name: NAMES[level - 1], level, health, maxHealth: health } });
}

/** A monster must see a hero to start a hunt, or be hurt. From then on it follows the scent, around walls. */
function findPrey(monster: Monster): EntityRef | undefined {
  const { home, prey } = monster.data;
  const near = monster
    .nearby(prey === undefined ? SIGHT : TERRITORY, [Hero, Hunter])
    .filter((other) => !other.is(Hero) || isFighting(other))
    .filter((other) => distance(home, other.position) < TERRITORY && !isInTown(other));
  return near.find(({ id }) => id === prey) ?? near.find((other) => other.isPlayer && isInSight(monster, other));
}

function isInSight({ zone, position }: Monster, other: EntityRef): boolean {
  return zone.level?.raycast(position, other.position) === undefined;
}

/** With no prey, it goes home, heals and prowls. */
function roam(monster: Monster, speed: number): void {
  const { position, state, data } = monster;
  if (distance(position, data.home) > 6) {
    // A gate may have closed behind it.
    if (!monster.navigateTo(data.home, speed)) monster.teleport(data.home);
  } else if (state.health < state.maxHealth) {
    monster.setState({ health: Math.min(state.maxHealth, state.health + 5) });
    data.attackers.clear();
  } else if (Math.random() < 0.05) monster.navigateTo(around(data.home, 3), 2);
}

function bite(wolf: Monster, prey: Point): number | undefined {
  if (distance(wolf.position, prey) > 4) return undefined;
  threaten(wolf, prey, { radius: 2, windUpMs: 650, amount: 5 + 4 * wolf.state.level });
  leap(wolf, prey, 500);
  return 1200;
}

/** In turn: a pounce, a stamp all round, and a howl that brings down rocks. Wounded, it rests less. */
function bossAttacks(): Attack {
  let turn = 0;
  return (boss, prey) => {
    if (distance(boss.position, prey) > 12) return undefined;
    matchStrength(boss);
    if (turn === 0) {
      threaten(boss, prey, { radius: 3, windUpMs: 900, amount: 18 });
      leap(boss, prey, 750);
    } else if (turn === 1) {
      threaten(boss, boss.position, { radius: 6, windUpMs: 1200, amount: 26 });
    } else {
      for (let rock = 0; rock < 8; rock++)
        threaten(boss, around(prey, rock), { radius: 2, windUpMs: 900 + 100 * rock, amount: 7 });
    }
    turn = (turn + 1) % 3;
    return boss.state.health > boss.state.maxHealth / 2 ? 2200 : 1600;
  };
}

/** Otherwise a party would slay it in seconds. */
function matchStrength(boss: Monster): void {
  const maxHealth = BOSS_HEALTH * boss.nearby(TERRITORY, Hero).length;
  const gain = maxHealth - boss.state.maxHealth;
  if (gain > 0) boss.setState({ health: boss.state.health + gain, maxHealth });
}

function leap(monster: Monster, to: Point, afterMs: number): void {
  monster.after(afterMs, () => monster.push(direction(monster.position, to, distance(monster.position, to) - 1), 150));
}

function threaten(monster: Monster, at: Point, attack: { radius: number; windUpMs: number; amount: number }): void {
  const { radius, windUpMs, amount } = attack;
  const danger = monster.zone.spawn(Danger, at, { state: { by: monster.id, radius, windUpMs } });
  danger.after(windUpMs, () => {
    for (const hero of monster.exists ? danger.nearby(radius, Hero).filter(isFighting) : []) {
      const push = direction(monster.position, hero.position, radius / 3);
      hero.tell(DamageSchema, { by: monster.id, amount, pushX: push.x, pushZ: push.z });
    }
    danger.despawn();
  });
}
