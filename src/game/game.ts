import type { Accounts } from "../accounts/accounts";
import { type Party, playerHasLeft } from "../accounts/transactions";
import type { EntityRef } from "../api/entities";
import type { Game, Group } from "../api/game";
import type { Kind } from "../api/kinds";
import type { Participants, RecordRef } from "../api/saved";
import type { Audience } from "../api/values";
import type { Zone, ZoneOptions } from "../api/zones";
import { checkKeys, checkText } from "../base/checks";
import type { Clock } from "../base/clock";
import { LOG_LEVELS, type Log, type LogFields, type LogLevel } from "../base/log";
import type { AccountSessions } from "../session/account-sessions";
import type { Entity, Message, PlayerEntity } from "../world/entity";
import { handleOf } from "./entities/handles";
import type { NpcHandle } from "./entities/npc";
import { PlayerHandle, savedShapeOf } from "./entities/player";
import { checkKickReason } from "./hooks/arguments";
import { type TimerParts, TimerScope } from "./hooks/timer-scope";
import { GroupHandle, Handle, type ListParts, PlayerList } from "./messages/recipients";
import type { Reach } from "./node/cluster";
import { refOf } from "./node/population";
import { type RegistrationParts, registration } from "./registration";
import type { Zones } from "./zones/zones";

export interface GameParts extends ListParts, TimerParts, RegistrationParts {
  readonly clock: Clock;
  readonly gameLog: Log;
  readonly zones: Zones;
  readonly accounts: Accounts;
  readonly logins: AccountSessions;
}

export function createGameHandle(parts: GameParts, playerKind: Kind): Game {
  const game: Record<keyof Game, unknown> = Object.assign(new GameHandle(parts, playerKind), registration(parts));
  // The handle classes are not generic. The API's types add each kind's and schema's own types.
  return game as Game;
}

/** The half of `Game` that works on the running world. */
class GameHandle extends Handle<GameParts> {
  readonly mainZone: Zone = this.parts.zones.main;
  protected readonly timers: TimerScope = new TimerScope(this.parts);

  constructor(
    parts: GameParts,
    private readonly playerKind: Kind,
  ) {
    super(parts);
  }

  log(level: LogLevel, message: string, fields?: LogFields): void {
    if (!LOG_LEVELS.includes(level))
      throw new TypeError(`log takes a level first (${LOG_LEVELS.join(", ")}), not "${level}"`);
    this.parts.gameLog(level, checkText("a log message", message), fields);
  }

  now(): number {
    return this.parts.clock.now();
  }

  async createZone(name: string, options: ZoneOptions = {}): Promise<Zone> {
    checkKeys("createZone's options", options, ["type", "map", "level", "levelOptions", "destroyWhenEmptyMs"]);
    return this.parts.zones.create(name, options);
  }

  zone(name: string): Zone | undefined {
    return this.parts.zones.find(name);
  }

  group(name: string): Group {
    return new GroupHandle(this.parts, checkText("a group's name", name));
  }

  to(players: Iterable<EntityRef | number>): Audience {
    const ids = [...players].map((player: EntityRef | number) => (typeof player === "number" ? player : player.id));
    return new PlayerList(this.parts, new Set(ids));
  }

  async find(id: number): Promise<EntityRef | undefined> {
    const found = this.parts.population.find(id);
    return found?.stage === "present" ? refOf(found) : this.parts.cluster.find(id);
  }

  async findAccount(account: string): Promise<EntityRef | undefined> {
    const { population, accounts, cluster } = this.parts;
    const here = population.findPlayer(accounts.playerIdOf(checkText("an account", account)));
    return here ? refOf(here) : (await cluster.findAccount(account)).player;
  }

  kickAccount(account: string, reason?: string): void {
    const message = checkKickReason(reason);
    this.parts.logins.endAll(checkText("an account", account), { reason: "kicked", message });
    this.parts.cluster.kickAccount(account, message);
  }

  async read(record: RecordRef): Promise<object> {
    if (!record?.shape) throw new TypeError('read takes a record, as in read(Guilds("red"))');
    return this.parts.accounts.transactions.read(record);
  }

  async transact(participants: Participants, change: (drafts: Record<string, object>) => unknown): Promise<unknown> {
    const parties = Object.entries(participants).map(([name, given]) => [name, this.partyOf(name, given)] as const);
    return this.parts.accounts.transactions.run(new Map(parties), change);
  }

  localPlayers(): PlayerHandle[] {
    return [...this.parts.population.players]
      .filter((player: PlayerEntity) => player.stage === "present")
      .map((player: PlayerEntity) => handleOf(player));
  }

  localNpcs(kind: Kind): NpcHandle[] {
    return Array.from(this.parts.population.npcs(kind.name), (npc: Entity) => handleOf(npc) as NpcHandle);
  }

  recipients(): Iterable<PlayerEntity> {
    return this.parts.population.players;
  }

  override reach(): Reach {
    return {};
  }

  toJSON(): unknown {
    return { players: this.parts.population.players.size };
  }

  protected override deliverHere(message: Message): void {
    this.parts.world.outbox.postToAll(message);
  }

  private partyOf(name: string, given: Participants[string]): Party {
    if (given instanceof PlayerHandle) return given.savedCharacter();
    if (given && "shape" in given) return given;
    if (!given?.isPlayer) throw new TypeError(`"${name}" in a transaction must be a player or a record`);
    const { population, cluster } = this.parts;
    const player = handleOf(population.findPlayer(given.id));
    if (player) return player.savedCharacter();
    const remoteOwner = cluster.remoteOwnerOf(given.id);
    if (remoteOwner === undefined) throw playerHasLeft();
    return { remoteOwner, shape: savedShapeOf(this.playerKind) };
  }
}
