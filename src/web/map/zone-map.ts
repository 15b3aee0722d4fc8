import type { ZoneView } from "../../admin/reports";
import type { Area } from "../../api/map";
import { clamp } from "../../base/clamp";
import { Camera } from "../camera";
import { byId, setText } from "../dom";
import type { LevelPicture } from "../level/picture";
import type { PlayerIdentity } from "./format";
import { watchGestures } from "./gestures";
import { drawMachines } from "./machines";

const PICK_PIXELS: number = 16;
const MAX_NAMES: number = 60;
/** A cell must be this wide before names are drawn, and names this far apart. */
const NAME_PIXELS: number = 70;
const MARGIN: number = 0.92;

/** One zone as a heat map, with single entities where there are few enough in sight. */
export class ZoneMap {
  private selectedKey: string | undefined;
  private readonly camera: Camera = new Camera(byId("map"));
  private view: ZoneView | undefined;
  private level: LevelPicture | undefined;
  /** True until the operator pans or zooms. While true, the camera shows the whole zone. */
  private isFitted: boolean = true;

  constructor(onPick: (identity: PlayerIdentity) => void) {
    const { camera } = this;
    const zoomCentre = (factor: number) => (): void => this.zoom(factor, camera.width / 2, camera.height / 2);
    watchGestures(camera.canvas, {
      pan: (dx: number, dy: number): void =>
        this.lookAt(camera.x - dx / camera.scale, camera.z - dy / camera.scaleZ, camera.scale),
      zoom: this.zoom.bind(this),
      click: (x: number, y: number): void => {
        const identity = this.playerAt(x, y);
        if (identity) onPick(identity);
      },
    });
    byId("zoom-in").addEventListener("click", zoomCentre(2));
    byId("zoom-out").addEventListener("click", zoomCentre(0.5));
    byId("zoom-fit").addEventListener("click", () => this.fit());
    new ResizeObserver(() => this.draw()).observe(camera.canvas);
  }

  /** Undefined for the whole zone. */
  get area(): Area | undefined {
    return this.isFitted ? undefined : this.camera.area;
  }

  select(key: string): void {
    this.selectedKey = key;
    this.draw();
  }

  show(view: ZoneView | undefined, level?: LevelPicture): void {
    this.view = view;
    this.level = level;
    this.draw();
  }

  fit(): void {
    this.isFitted = true;
    this.draw();
  }

  /** Zooms in far enough to see who is near a point. */
  zoomTo(x: number, z: number): void {
    this.lookAt(x, z, Math.max(this.camera.scale, this.camera.width / (4 * (this.view?.map.cellX ?? 32))));
  }

  private zoom(factor: number, x: number, y: number): void {
    const { camera, view } = this;
    if (view === undefined) return;
    const scale = clamp(camera.scale * factor, this.fittingScale(view.map) / 2, camera.width / (view.map.cellX / 16));
    const kept = camera.scale / scale;
    const [atX, atZ] = [camera.worldX(x), camera.worldZ(y)];
    this.lookAt(atX + (camera.x - atX) * kept, atZ + (camera.z - atZ) * kept, scale);
  }

  private lookAt(x: number, z: number, scale: number): void {
    this.isFitted = false;
    Object.assign(this.camera, { x, z, scale });
    this.draw();
  }

  private fittingScale({ minX, maxX, minZ, maxZ }: Area): number {
    return MARGIN * Math.min(this.camera.width / (maxX - minX), this.camera.height / (maxZ - minZ));
  }

  private playerAt(x: number, y: number): PlayerIdentity | undefined {
    const { camera, view } = this;
    let nearest = { identity: undefined as PlayerIdentity | undefined, pixels: PICK_PIXELS };
    for (const [index, [id, atX, atZ, , name = ""]] of view?.dots.entries() ?? []) {
      const key = view?.keys[index];
      const pixels = Math.hypot(camera.screenX(atX) - x, camera.screenY(atZ) - y);
      if (key !== undefined && pixels < nearest.pixels) nearest = { identity: { id, key, name }, pixels };
    }
    return nearest.identity;
  }

  private draw(): void {
    const { camera, view } = this;
    camera.begin();
    byId("legend").hidden = view === undefined;
    if (view === undefined) return;
    const { map } = view;
    const { minX, maxX, minZ, maxZ } = map;
    if (this.isFitted)
      Object.assign(camera, { x: (minX + maxX) / 2, z: (minZ + maxZ) / 2, scale: this.fittingScale(map) });
    camera.isZDown = view.levelHash !== undefined;
    camera.fill(map, "#111a2c");
    this.level?.draw(camera);
    this.drawHeat(view);
    camera.outline(map, "#3a4a70", 1);
    drawMachines(camera, view);
    this.drawDots(view);
  }

  private drawHeat({ heat, listed, resuming }: ZoneView): void {
    const { camera } = this;
    // A scale of at least 8 keeps one player from looking like a crowd.
    const most = Math.max(8, ...heat.map(([, , , , players]) => players));
    for (const [x, z, sizeX, sizeZ, players] of heat) {
      // The square root keeps a few players visible beside a crowd.
      const warmth = Math.sqrt(players / most);
      const [left, top, width, height] = camera.rectOf({ minX: x, maxX: x + sizeX, minZ: z, maxZ: z + sizeZ });
      // The level shows through.
      camera.context.globalAlpha = this.level ? (players ? 0.45 : 0) : 1;
      camera.context.fillStyle = players
        ? `hsl(${228 + 120 * warmth} ${42 + 12 * warmth}% ${20 + 26 * warmth}%)`
        : "#17233b";
      camera.context.fillRect(left + 0.5, top + 0.5, width - 1, height - 1);
    }
    camera.context.globalAlpha = 1;
    const notes = [
      `0 to ${most} players in a square.`,
      listed === "none" && "Too many to show each: zoom in.",
      listed === "players" && "Too many server entities to show: zoom in.",
      resuming.length > 0 && "A ring is a player who is resuming.",
    ];
    setText("legend-text", notes.filter(Boolean).join(" "));
  }

  private drawDots({ dots, map, keys, resuming }: ZoneView): void {
    const { camera } = this;
    const { context } = camera;
    const radius = clamp((Math.min(map.cellX, map.cellZ) * camera.scale) / 14, dots.length > 300 ? 1.6 : 3, 6);
    const playerCount = dots.filter(([, , , isPlayer]) => isPlayer).length;
    const showsNames = playerCount <= (map.cellX * camera.scale > NAME_PIXELS ? MAX_NAMES : MAX_NAMES / 6);
    const named: [left: number, top: number][] = [];
    const selectedId = dots[keys.indexOf(this.selectedKey ?? "")]?.[0];
    const resumingIds = new Set(resuming);
    context.lineWidth = 1.5;
    context.font = "12px system-ui, sans-serif";
    context.textAlign = "center";
    for (const [id, x, z, isPlayer, name] of dots.toReversed()) {
      const [left, top] = [camera.screenX(x), camera.screenY(z)];
      const isSelected = id === selectedId;
      context.fillStyle = isSelected ? "#5eead4" : isPlayer ? "#ffe9b0" : "#b4c3e6";
      context.beginPath();
      context.arc(left, top, isSelected ? radius + 3 : isPlayer ? radius : radius * 0.6, 0, 2 * Math.PI);
      context.strokeStyle = context.fillStyle;
      if (resumingIds.has(id)) context.stroke();
      else context.fill();
      const isClear = (): boolean =>
        !named.some(([x, y]) => Math.abs(x - left) < NAME_PIXELS && Math.abs(y - top) < 14);
      if (!isSelected && !(isPlayer && showsNames && isClear())) continue;
      named.push([left, top]);
      context.fillText(name || `#${id}`, left, top - radius - 6, 140);
    }
  }
}
