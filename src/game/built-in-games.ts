// Games that come with the server. Like any other, they use only the public API.

import type { Npc, Player } from "../api/entities";
import { defineGame, type Game, type GameDefinition } from "../api/game";
import { defineKind } from "../api/kinds";
import { clamp } from "../base/clamp";
import { ProfileSchema } from "../gen/ninegrid/profile_pb";

const MAX_NAME_LENGTH: number = 24;
const Guest = defineKind("player", { state: ProfileSchema });
const Wanderer = defineKind("demo wanderer", { state: ProfileSchema });

/** With no game file, players are guests who may give a name. */
export const guestsGame: GameDefinition = defineGame(Guest, (game: Game<typeof Guest>): void => {
  game.onJoin((player: Player<typeof Guest>): void => {
    const name = [...(player.params.name ?? "").trim()].slice(0, MAX_NAME_LENGTH).join("");
    if (name) player.setState({ name });
  });
});

/** On a large map they stay around the spawn area, so that a newcomer is still among a crowd. */
const RANGE: number = 250;
const STROLL: number = 40;
const SYLLABLES: readonly string[] = "an bel cor da el fin gra hal io jun ka lo mir no or pi ra sol tam vi".split(" ");

export function addWanderers(game: Game, count: number, random: () => number): void {
  const { minX, maxX, minZ, maxZ, spawn } = game.mainZone.map;
  const between = (min: number, max: number): number => min + random() * (max - min);
  const [west, east] = [Math.max(minX, spawn.minX - RANGE), Math.min(maxX, spawn.minX + RANGE)];
  const [south, north] = [Math.max(minZ, spawn.minZ - RANGE), Math.min(maxZ, spawn.minZ + RANGE)];
  const syllable = (): string => SYLLABLES[Math.floor(between(0, SYLLABLES.length))] ?? "";

  function wander(npc: Npc): void {
    const { x, z } = npc.position;
    const near = (at: number, min: number, max: number): number =>
      between(clamp(at - STROLL, min, max), clamp(at + STROLL, min, max));
    const to = { x: near(x, west, east), z: near(z, south, north) };
    npc.walkTo(to, between(3, 9), () => npc.after(between(0, 2000), () => wander(npc)));
  }

  game.onWorldSetup((): void => {
    for (let made = 0; made < count; made++) {
      const name = (syllable() + syllable()).replace(/^./, (first: string) => first.toUpperCase());
      wander(game.mainZone.spawn(Wanderer, { x: between(west, east), z: between(south, north) }, { state: { name } }));
    }
  });
}
