import { Cell, Grid, type GridMap, inSight } from "../aoi/grid";
import type { Bot } from "./bot";

const ROUNDING: number = 1e-6;

/**
 * For bots that stand still: how many watchers miss one of them, see one that is out of sight or has left, or
 * have one in the wrong place. Whoever is not a bot is not judged.
 */
export function countWrongViews(bots: readonly Bot[], departed: ReadonlySet<number>, defaultMap: GridMap): number {
  const grids = new Map<string | undefined, Grid<Cell>>();
  const cellOf = ({ zone, position, maxError }: Bot): Cell => {
    const grid = grids.get(zone?.name) ?? new Grid(zone?.map ?? defaultMap, Cell);
    const asSent = (value: number): number => (maxError ? Math.round(value / (2 * maxError)) * 2 * maxError : value);
    grids.set(zone?.name, grid);
    return grid.cellAt(asSent(position.x), asSent(position.z));
  };
  const cells = bots.map(cellOf);
  return bots.filter((watcher: Bot, own: number): boolean => {
    const view = watcher.view();
    if (view === undefined) return false;
    const isWrong = (bot: Bot, index: number): boolean => {
      const seen = view.get(bot.id);
      if (bot === watcher || !inSight(cells[own], cells[index])) return seen !== undefined;
      const { x, z } = bot.position;
      return !seen || Math.max(Math.abs(seen.x - x), Math.abs(seen.z - z)) > bot.maxError + ROUNDING;
    };
    return bots.some(isWrong) || view.keys().some((id: number) => departed.has(id));
  }).length;
}
