import type { RemoteEntity } from "../../client/browser";

export const OWN_COLOUR: string = "#5eead4";
export const NPC_COLOUR: string = "#aebbd9";
export const PROJECTILE_COLOUR: string = "#fff3b0";
const PLAYER_COLOURS: readonly string[] = ["#fbbf24", "#f472b6", "#a3e635", "#fb923c", "#c4a1ff", "#67c8ff", "#fb8a8a"];

export function playerColour(id: number): string {
  return PLAYER_COLOURS[id % PLAYER_COLOURS.length] ?? OWN_COLOUR;
}

export function labelOf({ name, id, isPlayer, kind }: RemoteEntity): string {
  return name || (isPlayer ? `Player ${id}` : kind);
}
