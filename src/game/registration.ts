import type { DescMessage } from "@bufbuild/protobuf";
import type { CommandOptions } from "../api/commands";
import type { GameHooks, HandlerOptions, MessageKey, TimeoutOption } from "../api/hooks";
import type { Kind, OneOf } from "../api/kinds";
import { checkKeys, checkText } from "../base/checks";
import type { Incidents } from "../base/incidents";
import type { Settings } from "../config/settings";
import { checkSchema } from "../protocol/encode-message";
import { defineTask, type TaskFunction, type TaskRunner } from "../tasks/task";
import type { Commands } from "./commands";
import { checkNumber, kindNames } from "./hooks/arguments";
import type { ChangeHooks } from "./hooks/change-hooks";
import type { Hook } from "./hooks/faults";
import type { Hooks } from "./hooks/hooks";
import type { Phase } from "./hooks/phase";
import type { Stopwatch } from "./hooks/stopwatch";
import type { MessageCatalog } from "./messages/catalog";
import type { Tells } from "./messages/tells";
import { BUILT_IN_IDS } from "./routing/built-in-routes";
import { handlerRoute, nameOf, type RouteSpec, type RouteTable, rateGuard, requestRoute } from "./routing/routes";

type Callback = (...args: unknown[]) => unknown;

export interface RegistrationParts {
  readonly settings: Settings;
  readonly phase: Phase;
  readonly hooks: Hooks;
  readonly stopwatch: Stopwatch;
  readonly routes: RouteTable;
  readonly catalog: MessageCatalog;
  readonly tells: Tells;
  readonly stateChanges: ChangeHooks;
  readonly zoneChanges: ChangeHooks;
  readonly commands: Commands;
  readonly tasks: TaskRunner;
  readonly incidents: Incidents;
}

/** The half of `Game` that registers things. The API's types, not these, declare each callback's arguments. */
export function registration(parts: RegistrationParts): Record<keyof GameHooks, (...args: never[]) => unknown> {
  const { hooks, routes, catalog, tells, settings, incidents } = parts;

  function register(what: string, run: Callback): Hook<unknown[]> {
    parts.phase.checkDefining(what);
    return parts.stopwatch.registered(what, run);
  }

  function addTo(list: { push(hook: Hook<unknown[]>): unknown }, what: string): (run: Callback) => void {
    return (run: Callback): void => void list.push(register(what, run));
  }

  function addByZoneType<Args extends unknown[]>(
    lists: Map<string, Hook<Args>[]>,
    what: string,
  ): (type: string, run: Callback) => void {
    return (type: string, run: Callback): void => {
      const others = lists.get(checkText("a zone type", type)) ?? [];
      lists.set(type, [...others, register(`${what} for "${type}"`, run)]);
    };
  }

  function addRoute(route: RouteSpec, options: HandlerOptions = {}): void {
    checkKeys("a handler's options", options, ["perSecond", "timeoutMs"]);
    const taken = routes.get(route.id);
    if (taken)
      throw new Error(`message id ${route.id} has two handlers, for ${taken.name} and for ${route.name}: remove one`);
    const { perSecond } = options;
    const guards =
      perSecond === undefined ? [] : [rateGuard(route.id, checkNumber("perSecond", perSecond, 0.001), incidents)];
    routes.set(route.id, { ...route, guards, timeoutMs: timeoutOf(options, settings.handlerTimeoutMs) });
  }

  function idOfKey(key: MessageKey): number {
    if (typeof key !== "string") return catalog.idOf(key);
    if (!Object.hasOwn(BUILT_IN_IDS, key)) throw new TypeError(`"${key}" is not "chat", "move" or "action"`);
    return BUILT_IN_IDS[key];
  }

  return {
    on(key: DescMessage | number, handler: Callback, options?: HandlerOptions): void {
      addRoute(handlerRoute(catalog.idOf(key), key, register(`handler for ${nameOf(key)}`, handler)), options);
    },
    onRequest(request: DescMessage, reply: DescMessage, handler: Callback, options?: HandlerOptions): void {
      const id = catalog.idOf(checkSchema(request));
      catalog.idOf(checkSchema(reply));
      addRoute(requestRoute(id, request, reply, register(`handler for ${request.typeName}`, handler)), options);
    },
    onTold(...args: [DescMessage, Callback] | [OneOf<Kind>, DescMessage, Callback]): void {
      const [kinds, schema, handler] =
        args.length === 3 ? [kindNames(args[0]), args[1], args[2]] : [[undefined], ...args];
      catalog.addFile(checkSchema(schema).file);
      const hook = register(`onTold handler for ${schema.typeName}`, handler);
      for (const kind of kinds) tells.register(schema, hook, kind);
    },
    onStateChange(kind: OneOf<Kind>, run: Callback): void {
      parts.stateChanges.add(kindNames(kind), register("onStateChange hook", run));
    },
    onZoneChange(kind: OneOf<Kind>, run: Callback): void {
      parts.zoneChanges.add(kindNames(kind), register("onZoneChange hook", run));
    },
    use(...args: [Callback] | [readonly MessageKey[], Callback]): void {
      const [keys, middleware] = args.length === 1 ? [undefined, args[0]] : args;
      if (keys !== undefined && !Array.isArray(keys)) throw new TypeError("use takes its messages as an array");
      hooks.middleware.push({ ids: keys && new Set(keys.map(idOfKey)), hook: register("middleware", middleware) });
    },
    onChat: addTo(hooks.rules.chat, "onChat rule"),
    onHear: addTo(hooks.hear, "onHear rule"),
    onMove: addTo(hooks.rules.move, "onMove rule"),
    onAction: addTo(hooks.rules.action, "onAction rule"),
    onDash: addTo(hooks.dash, "onDash rule"),
    onMoveRejected: addTo(hooks.moveRejected, "onMoveRejected hook"),
    onLogin: addTo(hooks.login, "onLogin hook"),
    onSavedChange: addTo(hooks.savedChange, "onSavedChange hook"),
    onJoin: addTo(hooks.join, "onJoin hook"),
    onJoined: addTo(hooks.joined, "onJoined hook"),
    onDisconnect: addTo(hooks.disconnect, "onDisconnect hook"),
    onResume: addTo(hooks.resume, "onResume hook"),
    onLeave: addTo(hooks.leave, "onLeave hook"),
    onEnterView: addTo(hooks.enterView, "onEnterView hook"),
    onLeaveView: addTo(hooks.leaveView, "onLeaveView hook"),
    onTick: addTo(hooks.tick, "onTick hook"),
    onWorldSetup: addTo(hooks.worldSetup, "onWorldSetup hook"),
    allowTransfers(given: { onOut?: Callback; onIn?: Callback } = {}): void {
      parts.phase.checkDefining("allowTransfers");
      if (hooks.transfers) throw new Error("allowTransfers was called twice: give one call both of its hooks");
      if (typeof given !== "object" || given === null)
        throw new TypeError("allowTransfers takes nothing, or its hooks as in { onOut, onIn }");
      checkKeys("allowTransfers' hooks", given, ["onOut", "onIn"]);
      const { onOut, onIn } = given;
      hooks.transfers = {
        out: onOut === undefined ? undefined : register("onOut hook", onOut),
        in: onIn === undefined ? undefined : register("onIn hook", onIn),
      };
    },
    onShutdown: addTo(hooks.shutdown, "onShutdown hook"),
    onZoneSetup: addByZoneType(hooks.zoneSetup, "onZoneSetup hook"),
    onRegionSetup: addByZoneType(hooks.regionSetup, "onRegionSetup hook"),
    command(name: string, options: CommandOptions, handler: Callback): void {
      parts.commands.register(name, options, register(`command "${name}"`, handler));
    },
    task(module: string | URL, run: TaskFunction, options?: TimeoutOption): TaskFunction {
      // Not timed, since it runs on another thread.
      parts.stopwatch.exempt(() => register("task", run));
      checkKeys("a task's options", options ?? {}, ["timeoutMs"]);
      const { task, findExport } = defineTask(module, run, timeoutOf(options, settings.taskTimeoutMs));
      hooks.startupChecks.push(findExport);
      return (...args: unknown[]): Promise<unknown> => parts.tasks.run(task, args);
    },
  };
}

function timeoutOf(options: TimeoutOption | undefined, fallbackMs: number): number {
  return checkNumber("timeoutMs", options?.timeoutMs ?? fallbackMs, 1, 2 ** 31 - 1);
}
