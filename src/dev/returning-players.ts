import { SavedData } from "../accounts/data";
import { LoadedCharacter, type Place } from "../accounts/loaded-character";
import type { Departure } from "../api/departure";
import type { SavedShape } from "../api/saved";
import type { ZoneOptions } from "../api/zones";
import { messageOf } from "../base/errors";
import type { PlayerHandle } from "../game/entities/player";
import type { ReturningPlayers } from "../players/returning";
import { SHUTDOWN } from "../players/session-manager";
import type { Parts } from "../server/parts";
import type { Stored } from "../store/store";

const RELOADING: Departure = { reason: "shutdown", message: "The game is reloading." };
/** A player who has not come back after a game has run this long is not passed on to the next. */
const RETURN_MS: number = 120_000;

interface Snapshot {
  readonly id: number;
  readonly account: string | undefined;
  readonly character: string;
  readonly place: Place;
  /** How to make its zone again, if that was made during play. */
  readonly zoneOptions: ZoneOptions | undefined;
  /** Only a guest's. It never reaches the store. */
  readonly saved: Stored | undefined;
}

/** The players of one game, for the next, by client. */
export type Handover = ReadonlyMap<string, Snapshot>;

/** Puts the last game's players back, and keeps track of this game's for the next. */
export class Returns implements ReturningPlayers {
  isReload: boolean = false;
  private readonly awaited: Map<string, Snapshot> = new Map();
  private readonly present: Map<string, PlayerHandle> = new Map();
  private zonesOfSetUp: ReadonlySet<string> = new Set();
  private expiresAtMs: number = Number.POSITIVE_INFINITY;

  constructor(private readonly parts: () => Parts) {}

  get departure(): Departure {
    return this.isReload ? RELOADING : SHUTDOWN;
  }

  get handover(): Handover {
    const awaited = this.parts().clock.now() < this.expiresAtMs ? this.awaited : [];
    const present = Array.from(this.present, ([client, player]) => [client, this.snapshotOf(player)] as const);
    return new Map([...awaited, ...present]);
  }

  /** Call it before the set-up, whose entities must not take these players' ids. */
  expect(handover: Handover): void {
    const { cluster } = this.parts();
    let lastId = 0;
    for (const [client, snapshot] of handover) {
      this.awaited.set(client, snapshot);
      while (lastId < snapshot.id) lastId = cluster.nextId();
    }
  }

  /** Call it after the set-up. It makes the zones again that were made during play and had players in them. */
  async remakeZones(): Promise<void> {
    const { zones, hooks, clock, log } = this.parts();
    this.zonesOfSetUp = new Set(zones.all.map(({ name }) => name));
    const wanted = new Map(this.awaited.values().map(({ place, zoneOptions }) => [place.zone, zoneOptions]));
    for (const [zone, options] of wanted) {
      if (options === undefined) continue;
      const type = options.type === zone && !hooks.isZoneType(zone) ? undefined : options.type;
      await zones
        .create(zone, { ...options, type })
        .catch((error: unknown) => log("warn", "a zone could not be made again", { zone, detail: messageOf(error) }));
    }
    this.expiresAtMs = clock.now() + RETURN_MS;
  }

  idOf(client: string): number | undefined {
    const id = this.awaited.get(client)?.id;
    return id === undefined || this.parts().population.find(id) ? undefined : id;
  }

  guestOf(client: string, shape: SavedShape | undefined): LoadedCharacter | undefined {
    const snapshot = this.awaited.get(client);
    if (snapshot?.saved === undefined) return undefined;
    const { settings, log } = this.parts();
    let data: SavedData;
    try {
      data = SavedData.load(shape, snapshot.saved);
    } catch (error) {
      log("warn", "a guest starts afresh: its saved data does not fit this game", { detail: messageOf(error) });
      data = SavedData.load(shape, undefined);
    }
    return new LoadedCharacter(undefined, data, snapshot.place, settings.maxSavedBytes);
  }

  /** Join hooks often move a player to where a visit begins, which a reload is not. */
  joined(client: string, player: PlayerHandle): void {
    const snapshot = this.awaited.get(client);
    this.awaited.delete(client);
    if (client !== "") this.present.set(client, player);
    if (snapshot === undefined || snapshot.account !== player.account || snapshot.character !== player.character)
      return;
    const { zone: name, ...position } = snapshot.place;
    const zone = this.parts().zones.find(name);
    if (zone && (zone !== player.zone || !Bun.deepEquals(position, { ...player.position })))
      player.enter(zone, position);
  }

  left(client: string, player: PlayerHandle, { reason }: Departure): void {
    if (reason !== "shutdown" && this.present.get(client) === player) this.present.delete(client);
  }

  private snapshotOf({ id, account, character, zone, position, loaded }: PlayerHandle): Snapshot {
    const { type, map, level, destroyWhenEmptyMs } = zone.plan;
    const { cellX, cellZ } = map;
    const ground = level
      ? { level: level.source.file, levelOptions: level.source.options, map: { cellX, cellZ } }
      : { map };
    return {
      id,
      account,
      character,
      place: { zone: zone.name, ...position },
      zoneOptions: this.zonesOfSetUp.has(zone.name) ? undefined : { type, destroyWhenEmptyMs, ...ground },
      saved: account === undefined ? loaded.data.toStored() : undefined,
    };
  }
}
