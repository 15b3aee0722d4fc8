import { type Party, playerHasLeft } from "../../accounts/transactions";
import type { EntityRef } from "../../api/entities";
import type { Game, Group } from "../../api/game";
import type { Kind } from "../../api/kinds";
import type { Participants, RecordRef } from "../../api/saved";
import type { Audience } from "../../api/values";
import type { Zone, ZoneOptions } from "../../api/zones";
import { checkKeys, checkText } from "../../base/checks";
import type { Cancel } from "../../base/clock";
import { LOG_LEVELS, type LogFields, type LogLevel } from "../../base/log";
import type { PlayerEntity } from "../../world/entity";
import type { Message } from "../../world/viewer";
import { checkKickReason } from "../arguments";
import type { Reach } from "../cluster";
import { handleOf } from "../population";
import type { Runtime } from "../runtime";
import { TimerScope } from "../timer-scope";
import type { NpcHandle } from "./npc";
import { PlayerHandle, savedShapeOf } from "./player";
import { GroupHandle, PlayerList, Recipients } from "./recipients";
import { registration } from "./registration";

export function createGameHandle(runtime: Runtime, playerKind: Kind): Game {
  const game: Record<keyof Game, unknown> = Object.assign(new GameHandle(runtime, playerKind), registration(runtime));
  // The handles serve every kind and schema alike. The API's generics say what each is at run time.
  return game as Game;
}

/** The half of `Game` that works on the running world. */
class GameHandle extends Recipients {
  readonly mainZone: Zone;
  private readonly timers: TimerScope;

  constructor(
    runtime: Runtime,
    private readonly playerKind: Kind,
  ) {
    super(runtime);
    this.mainZone = runtime.zones.main;
    this.timers = new TimerScope(runtime);
  }

  log(level: LogLevel, message: string, fields?: LogFields): void {
    if (!LOG_LEVELS.includes(level))
      throw new TypeError(`log takes a level first (${LOG_LEVELS.join(", ")}), not "${level}"`);
    this.runtime.gameLog(level, checkText("a log message", message), fields);
  }

  now(): number {
    return this.runtime.clock.now();
  }

  async createZone(name: string, options: ZoneOptions = {}): Promise<Zone> {
    checkKeys("createZone's options", options, ["type", "map", "destroyWhenEmptyMs"]);
    return this.runtime.zones.create(name, options);
  }

  zone(name: string): Zone | undefined {
    return this.runtime.zones.find(name);
  }

  group(name: string): Group {
    return new GroupHandle(this.runtime, checkText("a group's name", name));
  }

  to(players: Iterable<EntityRef | number>): Audience {
    const ids = [...players].map((player: EntityRef | number) => (typeof player === "number" ? player : player.id));
    return new PlayerList(this.runtime, new Set(ids));
  }

  async find(id: number): Promise<EntityRef | undefined> {
    const found = this.runtime.population.find(id);
    return found?.entity.stage === "present" ? found.ref : this.runtime.cluster?.find(id);
  }

  async findAccount(account: string): Promise<EntityRef | undefined> {
    const { runtime } = this;
    return (
      runtime.playerOf(checkText("an account", account))?.ref ?? (await runtime.cluster?.findAccount(account))?.player
    );
  }

  kickAccount(account: string, reason?: string): void {
    const message = checkKickReason(reason);
    this.runtime.logins.endAll(checkText("an account", account), { reason: "kicked", message });
    this.runtime.cluster?.kickAccount(account, message);
  }

  async read(record: RecordRef): Promise<object> {
    if (!record?.shape) throw new TypeError('read takes a record, as in read(Guilds("red"))');
    return this.runtime.accounts.transactions.read(record);
  }

  async transact(participants: Participants, change: (drafts: Record<string, object>) => unknown): Promise<unknown> {
    const parties = Object.entries(participants).map(([name, given]) => [name, this.partyOf(name, given)] as const);
    return this.runtime.accounts.transactions.run(new Map(parties), change);
  }

  localPlayers(): PlayerHandle[] {
    return [...this.runtime.population.players]
      .filter((player: PlayerEntity) => player.stage === "present")
      .map((player: PlayerEntity) => handleOf(player));
  }

  localNpcs(kind: Kind): NpcHandle[] {
    return [...this.runtime.population.npcs(kind)];
  }

  after(delayMs: number, task: () => unknown): Cancel {
    return this.timers.after(delayMs, task);
  }

  every(periodMs: number, task: () => unknown): Cancel {
    return this.timers.every(periodMs, task);
  }

  recipients(): Iterable<PlayerEntity> {
    return this.runtime.population.players;
  }

  override reach(): Reach {
    return {};
  }

  toJSON(): unknown {
    return { players: this.runtime.population.players.size };
  }

  protected override deliverHere(message: Message): void {
    this.runtime.world.mail.postToAll(message);
  }

  private partyOf(name: string, given: Participants[string]): Party {
    if (given instanceof PlayerHandle) return given.savedSlot();
    if (given && "shape" in given) return given;
    if (!given?.isPlayer) throw new TypeError(`"${name}" in a transaction must be a player or a record`);
    const { population, cluster } = this.runtime;
    const player = population.findPlayer(given.id);
    if (player) return player.savedSlot();
    const lender = cluster?.lenderOf(given.id);
    if (lender === undefined) throw playerHasLeft();
    return { lender, shape: savedShapeOf(this.playerKind) };
  }
}
