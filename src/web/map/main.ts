import type { Status, ZoneSummary, ZoneView } from "../../admin/reports";
import { byId, make, setText } from "../dom";
import { ask, isNotFound, poll } from "./api";
import { CommandForms, isUsualKick } from "./commands";
import { PlayerPanel } from "./player-panel";
import { createPlots } from "./plots";
import { ZoneMap } from "./zone-map";

const MAIN_ZONE: string = "main";
const STATUS_INTERVAL_MS: number = 1000;
const MAP_INTERVAL_MS: number = 400;
const ZONES_WITHOUT_FILTER: number = 4;

class LiveMap {
  private readonly map: ZoneMap = new ZoneMap((id: number) => void this.choose(id, false));
  private readonly player: PlayerPanel = new PlayerPanel();
  private readonly commands: CommandForms = new CommandForms();
  private readonly plot: ReturnType<typeof createPlots> = createPlots();
  private zone: string = MAIN_ZONE;
  private zoneButtons: Map<string, HTMLButtonElement> = new Map();

  start(): void {
    byId("find").addEventListener("submit", (event: Event): void => {
      event.preventDefault();
      void this.choose(byId<HTMLInputElement>("find-id").valueAsNumber, true);
    });
    void poll(STATUS_INTERVAL_MS, () => this.refreshStatus());
    void poll(MAP_INTERVAL_MS, () => this.refreshMap());
  }

  private async choose(id: number, goesThere: boolean): Promise<void> {
    this.map.selected = id;
    this.commands.aimAt(id);
    const details = await this.player.choose(id);
    if (!details || !goesThere) return;
    await this.openZone(details.zone);
    this.map.zoomTo(details.position.x, details.position.z);
  }

  private openZone(name: string): Promise<void> {
    this.zone = name;
    for (const [each, button] of this.zoneButtons) button.ariaPressed = String(each === name);
    this.map.fit();
    return this.refreshMap();
  }

  private async refreshMap(): Promise<void> {
    const { zone: name } = this;
    const area = Object.entries(this.map.area ?? {}).map(([edge, value]) => [edge, String(value)]);
    try {
      const view = await ask<ZoneView>(`zone?${new URLSearchParams([["name", name], ...area])}`);
      if (name === this.zone) this.map.show(view);
    } catch (error) {
      if (isNotFound(error) && name !== MAIN_ZONE && name === this.zone) await this.openZone(MAIN_ZONE);
    }
  }

  private async refreshStatus(): Promise<void> {
    const filter = byId<HTMLInputElement>("zone-filter");
    const status = await ask<Status>(`status?${new URLSearchParams({ zones: filter.value })}`).catch(() => undefined);
    setText("health", status ? (status.isReady ? "Ready" : "Shutting down") : "No answer");
    byId("health").classList.toggle("ready", status?.isReady === true);
    if (status === undefined) return;
    const { players, entities, zoneCount } = status;
    setText(
      "totals",
      `${counted(players, "player")} · ${counted(entities, "server entity", "server entities")} · ${counted(zoneCount, "zone")}`,
    );
    filter.hidden = zoneCount <= ZONES_WITHOUT_FILTER && filter.value === "";
    this.listZones(status.zones);
    this.player.canKick = status.commands.some(isUsualKick);
    this.commands.show(status.commands);
    this.plot(status.history);
    await this.player.refresh();
  }

  /** The buttons are kept, and move only when the order changes, so that none is replaced under a click. */
  private listZones(zones: readonly ZoneSummary[]): void {
    const buttons = new Map<string, HTMLButtonElement>();
    for (const { name, players } of zones) {
      const onclick = (): void => void this.openZone(name);
      const button = this.zoneButtons.get(name) ?? make("button", { onclick }, make("bdi", {}, name), make("span"));
      button.ariaPressed = String(name === this.zone);
      button.lastElementChild?.replaceChildren(counted(players, "player"));
      buttons.set(name, button);
    }
    if (JSON.stringify([...buttons.keys()]) !== JSON.stringify([...this.zoneButtons.keys()]))
      byId("zones").replaceChildren(...buttons.values());
    this.zoneButtons = buttons;
  }
}

function counted(count: number, one: string, many: string = `${one}s`): string {
  return `${count.toLocaleString()} ${count === 1 ? one : many}`;
}

new LiveMap().start();
