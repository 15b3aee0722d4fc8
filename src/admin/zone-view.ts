import { isInside } from "../api/geometry";
import type { Area } from "../api/map";
import type { Placement, Share } from "../cluster/placement/placement";
import { handleOf } from "../game/entities/handles";
import type { PlayerKeys } from "../game/player-keys";
import type { ZoneHandle } from "../game/zones/zone";
import { type Entity, hasViewer, type PlayerEntity, type WorldCell } from "../world/entity";
import { isResuming } from "./player-stats";
import type { HeatBin, ZoneMachines, ZoneSummary, ZoneView } from "./reports";

/** With these limits, a view costs about a millisecond, however large the map or the crowd. */
const MAX_BINS_PER_SIDE: number = 64;
export const MAX_DOTS: number = 1500;
const MAX_NAMES: number = 200;

export function summaryOf(zone: ZoneHandle): ZoneSummary {
  return { name: zone.name, map: zone.map, players: zone.playerCount, entities: zone.occupantCount - zone.playerCount };
}

export function viewOf(zone: ZoneHandle, area: Area, keys: PlayerKeys, placement: Placement | undefined): ZoneView {
  const cells = zone.grid.cellsWithin(area);
  const players = dotsIn(cells, area, (cell: WorldCell) => cell.players);
  const others = players && dotsIn(cells, area, (cell: WorldCell) => cell.entities)?.filter(({ viewer }) => !viewer);
  const shown = [...(players ?? []), ...(others ?? [])];
  const round = (value: number): number => Math.round(value * 100) / 100;
  return {
    ...summaryOf(zone),
    ...machinesOf(zone, placement),
    levelHash: zone.plan.level?.hash,
    heat: heatOf(zone, cells, area),
    listed: others ? "all" : players ? "players" : "none",
    dots: shown.map((entity: Entity) => {
      const dot = [entity.id, round(entity.x), round(entity.z), entity.viewer ? 1 : 0] as const;
      return entity.viewer && (players?.length ?? 0) <= MAX_NAMES ? [...dot, handleOf(entity).name] : dot;
    }),
    keys: (players ?? []).filter(hasViewer).map((player: PlayerEntity) => keys.of(handleOf(player))),
    resuming: (players ?? []).filter(isResuming).map(({ id }: Entity) => id),
  };
}

function machinesOf(zone: ZoneHandle, placement: Placement | undefined): ZoneMachines {
  if (placement === undefined || placement.isAlone) return { machines: [], isInstance: false };
  return {
    machines: placement.sharesOf(zone).map(({ area, machine }: Share) => {
      const { urls, takesPlayers } = machine;
      return { area, urls, takesPlayers, isOwn: placement.isOwn(machine) };
    }),
    isInstance: !placement.isLarge(zone),
  };
}

/** This node's own entities in the area, or undefined if there are over MAX_DOTS. */
function dotsIn(
  cells: readonly WorldCell[],
  area: Area,
  entitiesOf: (cell: WorldCell) => readonly Entity[],
): Entity[] | undefined {
  const found: Entity[] = [];
  for (const cell of cells) {
    for (const entity of entitiesOf(cell)) {
      if (isInside(area, entity) && !entity.isMirror && found.push(entity) > MAX_DOTS) return undefined;
    }
  }
  return found;
}

function heatOf({ map, grid }: ZoneHandle, cells: readonly WorldCell[], area: Area): HeatBin[] {
  // Powers of two, so that the bins do not shift while the view is dragged.
  const cellsPerBin = (span: number, size: number): number =>
    2 ** Math.max(0, Math.ceil(Math.log2(span / size / MAX_BINS_PER_SIDE) || 0));
  const binColumns = cellsPerBin(grid.clampX(area.maxX) - grid.clampX(area.minX), map.cellX);
  const binRows = cellsPerBin(grid.clampZ(area.maxZ) - grid.clampZ(area.minZ), map.cellZ);
  const bins = new Map<number, HeatBin>();
  for (const cell of cells) {
    const column = cell.column - (cell.column % binColumns);
    const row = cell.row - (cell.row % binRows);
    const key = row * grid.columns + column;
    const [x, z] = [map.minX + column * map.cellX, map.minZ + row * map.cellZ];
    const sizeX = column + binColumns >= grid.columns ? map.maxX - x : binColumns * map.cellX;
    const sizeZ = row + binRows >= grid.rows ? map.maxZ - z : binRows * map.cellZ;
    const bin = bins.get(key) ?? [x, z, sizeX, sizeZ, 0, 0];
    bin[4] += cell.players.length;
    for (const { viewer, isMirror } of cell.entities) if (!viewer && !isMirror) bin[5]++;
    bins.set(key, bin);
  }
  return [...bins.values()];
}
