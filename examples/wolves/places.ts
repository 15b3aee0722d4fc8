// What the levels' objects become, and where a hero must stand to use them.

import { type EntityRef, isInside, type Kind, type LevelObject, Refusal, type Zone } from "ninegrid";
import { GoToTownSchema } from "./gen/game_pb";
import { Door, Gate, Hero, type HeroPlayer, Portal, type WolvesGame } from "./kinds";
import { ARMS_REACH, TALKING_DISTANCE } from "./rules";

const GATE_OPENS_AT: number = 8;

export function addPlaces(game: WolvesGame): void {
  for (const type of ["main", "house", "dungeon"]) {
    game.onZoneSetup(type, (zone) => {
      for (const { position } of objectsOf(zone, "door")) zone.spawn(Door, position);
      for (const { position } of objectsOf(zone, "portal")) zone.spawn(Portal, position);
      for (const gate of objectsOf(zone, "gate")) spawnGate(zone, gate);
    });
  }

  game.on(GoToTownSchema, (hero) => {
    if (hero.zone.type !== "main") hero.enter(game.mainZone);
  });
}

/** A gate is open while any hero is near it. */
function spawnGate(zone: Zone, { position, area }: LevelObject): void {
  const gate = zone.spawn(Gate, position);
  function setOpen(_hero: EntityRef, heroesNear: number): void {
    gate.blocks = heroesNear > 0 ? undefined : area;
  }
  gate.blocks = area;
  const { x, z } = position;
  const near = { minX: x - GATE_OPENS_AT, maxX: x + GATE_OPENS_AT, minZ: z - GATE_OPENS_AT, maxZ: z + GATE_OPENS_AT };
  zone.trigger(near, { kind: Hero, onEnter: setOpen, onLeave: setOpen });
}

export function objectsOf(zone: Zone, type: string): LevelObject[] {
  return zone.level?.objects.filter((object) => object.type === type) ?? [];
}

/** The group of those who have slain a dungeon's boss. Unlike a variable, it outlasts the dungeon's node. */
export const victorsOf = (dungeon: Zone): string => `victors:${dungeon.name}`;

export function isInTown({ zone, position }: Pick<EntityRef, "zone" | "position">): boolean {
  return objectsOf(zone, "town").some(({ area }) => isInside(area, position));
}

export function needNear<K extends Kind>(hero: HeroPlayer, kind: K): EntityRef<K> {
  const [nearest] = hero.nearby(ARMS_REACH, kind);
  if (!nearest) throw new Refusal(`Stand by the ${kind.name} first.`);
  return nearest;
}

export function needHeroNear(hero: HeroPlayer, id: number): EntityRef<typeof Hero> {
  const other = hero.nearby(TALKING_DISTANCE, Hero).find((near) => near.id === id);
  if (!other) throw new Refusal("That hero is too far away.");
  return other;
}
