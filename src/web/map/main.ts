import type { Gathered, Status, ZoneView } from "../../admin/reports";
import { byId, setText } from "../dom";
import { get, poll, RequestSequence, statusOf } from "./api";
import { CommandForms, isUsualKick } from "./commands";
import { ConditionBadge } from "./condition";
import { formatCount, type PlayerIdentity } from "./format";
import { Levels } from "./levels";
import { machinesNote } from "./machines";
import { PlayerPanel } from "./player-panel";
import { PlayerSearch } from "./player-search";
import { createPlots } from "./plots";
import { SlowCode } from "./slow-code";
import { ZoneList } from "./zone-list";
import { ZoneMap } from "./zone-map";

const MAIN_ZONE: string = "main";
const STATUS_INTERVAL_MS: number = 1000;
const MAP_INTERVAL_MS: number = 400;

class LiveMap {
  private readonly condition: ConditionBadge = new ConditionBadge();
  private readonly map: ZoneMap = new ZoneMap((identity: PlayerIdentity) => void this.choose(identity, false));
  private readonly zones: ZoneList = new ZoneList((name: string) => void this.openZone(name));
  private readonly search: PlayerSearch = new PlayerSearch(
    (identity: PlayerIdentity) => void this.choose(identity, true),
  );
  private readonly player: PlayerPanel = new PlayerPanel();
  private readonly commands: CommandForms = new CommandForms();
  private readonly slowCode: SlowCode = new SlowCode();
  private readonly plot: ReturnType<typeof createPlots> = createPlots();
  private readonly statusRequests: RequestSequence = new RequestSequence();
  private readonly mapRequests: RequestSequence = new RequestSequence();
  private readonly levels: Levels = new Levels(() => void this.refreshMap());
  private zone: string = "";

  start(): void {
    byId("panels").addEventListener("click", ignoreRepeatedClick, { capture: true });
    this.zones.filter.addEventListener("input", () => void this.refreshStatus());
    void this.openZone(MAIN_ZONE);
    void poll(STATUS_INTERVAL_MS, () => this.refreshStatus());
    void poll(STATUS_INTERVAL_MS, async () => void (await this.player.refresh()));
    void poll(MAP_INTERVAL_MS, () => this.refreshMap());
  }

  private async choose(identity: PlayerIdentity, shouldZoom: boolean): Promise<void> {
    this.map.select(identity.key);
    this.search.clear();
    this.commands.choose(identity);
    const details = await this.player.choose(identity);
    if (!details || !shouldZoom) return;
    await this.openZone(details.zone);
    if (this.zone === details.zone) this.map.zoomTo(details.position.x, details.position.z);
  }

  private openZone(name: string): Promise<void> {
    if (name !== this.zone) {
      this.zone = name;
      this.zones.markOpen(name);
      this.map.show(undefined);
      setText("zone-name", name);
      setText("zone-note", "Loading…");
    }
    this.map.fit();
    return this.refreshMap();
  }

  private async refreshMap(): Promise<void> {
    const isNewest = this.mapRequests.begin();
    const area = Object.entries(this.map.area ?? {}).map(([edge, value]) => [edge, String(value)]);
    try {
      const view = await get<ZoneView & Gathered>(`zone?${new URLSearchParams([["name", this.zone], ...area])}`);
      if (!isNewest()) return;
      this.map.show(view, this.levels.pictureFor(view));
      byId("map").classList.remove("old");
      const caveat = view.silentWorkers > 0 ? " on the workers that answer" : "";
      const notes = [formatCount(view.players, "player") + caveat, machinesNote(view)];
      setText("zone-note", notes.filter(Boolean).join(" · "));
    } catch (error) {
      if (!isNewest()) return;
      const isDestroyed = statusOf(error) === 404;
      if (isDestroyed) this.map.show(undefined);
      byId("map").classList.add("old");
      setText("zone-note", isDestroyed ? "This zone has been destroyed." : "Not live");
    }
  }

  private async refreshStatus(): Promise<void> {
    const isNewest = this.statusRequests.begin();
    try {
      const status = await get<Status>(`status?${new URLSearchParams({ zones: this.zones.filter.value })}`);
      if (isNewest()) this.showStatus(status);
    } catch (error) {
      if (isNewest()) this.condition.showFailure(error);
    }
  }

  private showStatus(status: Status): void {
    this.condition.show(status);
    // With every worker silent the counts are unknown, and showing zeros would mislead.
    if (status.silentWorkers === status.workers) return;
    setText("totals", totalsOf(status));
    this.zones.show(status);
    this.player.canKick = status.commands.some(isUsualKick);
    this.commands.show(status.commands);
    this.slowCode.show(status.code);
    this.plot(status.history);
  }
}

function totalsOf({ players, resuming, entities, zoneCount, silentWorkers, otherNodes }: Status): string {
  const parts = [
    `${silentWorkers > 0 ? "At least " : ""}${formatCount(players, "player")}${resuming > 0 ? ` (${resuming} resuming)` : ""}`,
    formatCount(entities, "server entity", "server entities"),
    formatCount(zoneCount, "zone"),
    otherNodes > 0 && `not counting ${formatCount(otherNodes, "other node")}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** The second half of a double click would repeat an action, or hit whichever button has moved under the pointer. */
function ignoreRepeatedClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target instanceof Element && event.target.closest("button"))) return;
  event.preventDefault();
  event.stopPropagation();
}

new LiveMap().start();
