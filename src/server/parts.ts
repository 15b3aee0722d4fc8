import { Accounts } from "../accounts/accounts";
import type { LoginService } from "../accounts/login/service";
import type { Verify } from "../accounts/tokens";
import type { Clock } from "../base/clock";
import { Incidents } from "../base/incidents";
import type { Log } from "../base/log";
import { LocalTally, type Tally } from "../base/tally";
import { Telemetry } from "../base/telemetry";
import type { Bus } from "../bus/bus";
import { ClusterNode } from "../cluster/node/cluster-node";
import { LoneNode } from "../cluster/node/lone-node";
import type { Membership } from "../cluster/node/membership";
import type { Settings } from "../config/settings";
import { Replicas } from "../frontend/compact/view/replicas";
import { Chat } from "../game/chat/chat";
import { Commands } from "../game/commands";
import { ActionLimits } from "../game/entities/action-limit";
import { ChangeHooks } from "../game/hooks/change-hooks";
import { Faults } from "../game/hooks/faults";
import { Hooks } from "../game/hooks/hooks";
import type { LeaseScope } from "../game/hooks/lease-scope";
import { OutsideCalls } from "../game/hooks/outside-calls";
import { Phase } from "../game/hooks/phase";
import { Stopwatch } from "../game/hooks/stopwatch";
import type { Timers } from "../game/hooks/timers";
import { GameRoutes } from "../game/http/routes";
import { GameLoop } from "../game/loop";
import { MessageCatalog } from "../game/messages/catalog";
import { Tells } from "../game/messages/tells";
import { Pushes } from "../game/movement/pushes";
import { Steps } from "../game/movement/steps";
import type { Walks } from "../game/movement/walks";
import type { Navigators } from "../game/navigation/navigators";
import { Groups } from "../game/node/groups";
import { Kinds } from "../game/node/kinds";
import { Population } from "../game/node/population";
import type { Projectiles } from "../game/projectiles/projectiles";
import { Queues } from "../game/queues/queues";
import type { RouteTable } from "../game/routing/routes";
import { PersistentEntities } from "../game/storage/persistent-entities";
import { SpawnHooks } from "../game/storage/spawn-hooks";
import { ZoneLoader } from "../game/storage/zone-loader";
import { ViewHooks } from "../game/view-hooks";
import { Zones } from "../game/zones/zones";
import type { LevelCache } from "../level/load/level-cache";
import type { LoadedLevel } from "../level/load/loaded-level";
import type { ReadLevel } from "../level/load/read-level";
import type { Siblings } from "../players/siblings";
import { AccountSessions } from "../session/account-sessions";
import type { Store } from "../store/store";
import type { TaskRunner } from "../tasks/task";
import type { World } from "../world/world";

/** All that a node takes from outside. With these replaced, it runs the same way every time. */
export interface Environment {
  readonly clock: Clock;
  readonly random: () => number;
  readonly log: Log;
  readonly tasks: TaskRunner;
  readonly store: Store;
  /** By default, levels are read on this thread. */
  readonly readLevel?: ReadLevel;
  /** Undefined if tokens are not configured. */
  readonly verify?: Verify;
  /** Undefined unless this is one of several workers. */
  readonly siblings?: Siblings;
  /** Undefined for a node on its own. */
  readonly bus?: Bus;
  /** Resolves when the ports are open. Until then, no other node sends players here. */
  readonly listening?: Promise<void>;
}

/** The parts that the engine makes itself, before the others. */
interface Foundation {
  readonly settings: Settings;
  readonly world: World;
  readonly leaseScope: LeaseScope;
  readonly throttledLog: Log;
  readonly levels: LevelCache;
  readonly mainLevel: LoadedLevel | undefined;
  /** The same on all nodes that share a store. */
  readonly storeIdentity: string;
  readonly loginService: LoginService | undefined;
}

/** Builds the parts of one node. Nothing outside `server` knows this class: each part names the few others that it uses. */
export class Parts {
  readonly settings: Settings;
  readonly world: World;
  readonly leaseScope: LeaseScope;
  readonly clock: Clock;
  readonly random: () => number;
  /** Throttled, and so safe for whatever a client can cause. */
  readonly log: Log;
  /** Not throttled, since a game's own records must not go missing. */
  readonly gameLog: Log;
  readonly tasks: TaskRunner;
  readonly store: Store;
  readonly verify: Verify | undefined;
  readonly loginService: LoginService | undefined;
  readonly siblings: Siblings | undefined;
  readonly listening: Promise<void> | undefined;
  readonly tally: Tally;
  readonly levels: LevelCache;

  readonly phase: Phase = new Phase();
  readonly hooks: Hooks = new Hooks();
  readonly stopwatch: Stopwatch = new Stopwatch();
  readonly routes: RouteTable = new Map();
  readonly catalog: MessageCatalog = new MessageCatalog();
  readonly kinds: Kinds = new Kinds();
  readonly logins: AccountSessions = new AccountSessions();
  readonly telemetry: Telemetry = new Telemetry();
  readonly population: Population = new Population(this);
  readonly groups: Groups = new Groups(this);
  readonly outsideCalls: OutsideCalls = new OutsideCalls();
  readonly viewHooks: ViewHooks = new ViewHooks(this);
  readonly commands: Commands = new Commands(this);

  readonly incidents: Incidents;
  readonly faults: Faults;
  readonly accounts: Accounts;
  readonly loop: GameLoop;
  readonly timers: Timers;
  readonly walks: Walks;
  readonly navigators: Navigators;
  readonly projectiles: Projectiles;
  readonly steps: Steps;
  readonly pushes: Pushes;
  readonly tells: Tells;
  readonly stateChanges: ChangeHooks = new ChangeHooks(this);
  readonly zoneChanges: ChangeHooks = new ChangeHooks(this);
  readonly chat: Chat;
  readonly actionLimits: ActionLimits;
  readonly spawnHooks: SpawnHooks = new SpawnHooks(this);
  readonly persistence: PersistentEntities = new PersistentEntities(this);
  readonly zoneLoader: ZoneLoader = new ZoneLoader(this);
  readonly zones: Zones;
  readonly http: GameRoutes;
  readonly queues: Queues;
  readonly replicas: Replicas;
  readonly cluster: Membership;

  constructor(
    { settings, world, leaseScope, throttledLog: log, levels, mainLevel, storeIdentity, loginService }: Foundation,
    { clock, random, log: gameLog, tasks, store, verify, siblings, bus, listening }: Environment,
  ) {
    this.settings = settings;
    this.world = world;
    this.leaseScope = leaseScope;
    this.clock = clock;
    this.random = random;
    this.log = log;
    this.gameLog = gameLog;
    this.tasks = tasks;
    this.store = store;
    this.verify = verify;
    this.loginService = loginService;
    this.siblings = siblings;
    this.listening = listening;
    this.tally = siblings?.tally ?? new LocalTally();
    this.levels = levels;

    this.incidents = new Incidents(log);
    this.faults = new Faults(log);
    this.accounts = new Accounts(this);
    this.pushes = new Pushes(world, clock, log);
    this.loop = new GameLoop(this, world);
    this.timers = this.loop.timers;
    this.walks = this.loop.walks;
    this.navigators = this.loop.navigators;
    this.projectiles = this.loop.projectiles;
    this.steps = new Steps(world, clock, log);
    this.tells = new Tells(settings.maxQueuedTells, this);
    this.chat = new Chat(this);
    this.actionLimits = new ActionLimits(settings.maxActionsPerSecond);
    this.zones = new Zones(this, mainLevel);
    this.http = new GameRoutes(this);
    this.queues = new Queues(this);
    this.replicas = new Replicas(settings, clock, clock.now(), (kind: string) => this.kinds.nameFieldOf(kind)?.number);
    this.cluster = bus ? new ClusterNode(this, { bus, storeIdentity, siblings }) : new LoneNode(this);
  }
}
