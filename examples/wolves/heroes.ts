// A hero's name, movement and progress. All of the progress is saved data, which the state only shows.

import { Refusal } from "ninegrid";
import { madeUpName } from "./chance";
import { Goal, RenameSchema, RewardSchema } from "./gen/game_pb";
import { Hero, type HeroPlayer, type SavedHero, type WolvesGame } from "./kinds";
import { victorsOf } from "./places";

const MAX_LEVEL: number = 20;
const MAX_NAME_LENGTH: number = 16;

const healthAt = (level: number): number => 85 + 15 * level;
const xpToPass = (level: number): number => 20 * level ** 2;
export const topSpeedOf = (hero: HeroPlayer): number => (hero.protocol === "classic" ? Infinity : 10);

export function addHeroes(game: WolvesGame): void {
  game.onJoin(async (hero) => {
    // A classic client knows no walls. It may go anywhere, and so may not fight.
    hero.ignoresWalls = hero.protocol === "classic";
    hero.topSpeed = topSpeedOf(hero);
    hero.dash = { distance: 5, durationMs: 160, cooldownMs: 1000 };
    const isBystander = hero.account === undefined || hero.protocol === "classic";
    const { level, wounds } = hero.saved;
    const maxHealth = healthAt(level);
    const hasFallen = wounds >= maxHealth;
    hero.setState({ health: hasFallen ? maxHealth : maxHealth - wounds, maxHealth, level: isBystander ? 0 : level });
    hero.data.hurtAtMs = game.now();
    if (hasFallen) hero.enter(game.mainZone);
    await rename(hero, cleanName(hero.params.name ?? "") || hero.saved.name || madeUpName());
    showProgress(hero);
  });

  // Or a reload in mid-fight would heal.
  game.onLeave((hero) =>
    hero.updateSaved((saved) => {
      saved.wounds = hero.state.maxHealth - hero.state.health;
    }),
  );

  game.onSavedChange(showProgress);
  game.on(RenameSchema, (hero, { name }) => rename(hero, cleanName(name)), { perSecond: 1 });
  game.onTold(Hero, RewardSchema, (hero, { xp, goal }) => {
    if (goal === Goal.BOSS) hero.joinGroup(victorsOf(hero.zone));
    return hero.updateSaved((saved) => {
      markDone(saved, goal);
      if (saved.level < MAX_LEVEL) saved.xp += xp;
      while (saved.xp >= xpToPass(saved.level)) saved.xp -= xpToPass(saved.level++);
    });
  });
}

function showProgress(hero: HeroPlayer): void {
  const { name, level, xp, weapon, gold, pelts, furniture, done } = hero.saved;
  const maxHealth = healthAt(level);
  // A new level heals the living.
  if (maxHealth > hero.state.maxHealth && hero.state.health > 0) hero.setState({ health: maxHealth });
  hero.setState({ name, weapon, maxHealth, level: hero.state.level === 0 ? 0 : level });
  hero.setPrivateState({ gold, pelts, xp, nextLevelXp: xpToPass(level), furniture, done: [...done] });
}

export function markDone(saved: SavedHero, goal: Goal): void {
  if (goal !== Goal.UNSPECIFIED && !saved.done.includes(goal)) saved.done.push(goal);
}

function rename(hero: HeroPlayer, name: string): Promise<void> {
  if (name === "") throw new Refusal("A name needs a letter or two.");
  return hero.updateSaved((saved) => {
    saved.name = name;
  });
}

/** Without control characters, which could garble the names around it. */
function cleanName(text: string): string {
  return [...text.replace(/\p{C}/gu, "").trim()].slice(0, MAX_NAME_LENGTH).join("");
}
