// The entry point of each thread of --workers.

import type { Reporter } from "../admin/reporter";
import { type CallMessage, Calls } from "../base/calls";
import { systemClock } from "../base/clock";
import { type Log, type LogFields, type LogLevel, neverThrowing } from "../base/log";
import type { Bus, KeyValue } from "../bus/bus";
import { type Delivery, HubChannel, type HubCommand } from "../bus/hub";
import { loadGame, surviveStrayErrors } from "../server/load-game";
import { createLog } from "../server/log-output";
import { startNode } from "../server/node";
import { storeThrough } from "../store/store";
import { HUB_LEASE_MS, type SupervisorService, type WorkerOptions, type WorkerService } from "./protocol";
import { Relay } from "./relay";
import { SharedTally } from "./shared-tally";
import { attachProgram, Steering } from "./steering";

declare const self: Worker;

const calls: Calls<SupervisorService> = new Calls((message: CallMessage) => self.postMessage(message));
calls.service = workerService();
self.onmessage = ({ data }: MessageEvent<CallMessage>): Promise<void> => calls.receive(data);

function workerService(): WorkerService {
  const send = (commands: HubCommand[]): void => calls.notify("send", commands);
  const world = new HubChannel<Uint8Array>(send, queueMicrotask);
  // Sent once per event-loop turn. Each datagram has its own callback, so a microtask would batch nothing.
  const siblings = new HubChannel<unknown>(send, setImmediate);
  let node: Awaited<ReturnType<typeof startNode>> | undefined;

  const keyValue = (name: "leases" | "claims"): KeyValue => ({
    read: (key: string) => calls.call("read", name, key),
    write: (...args) => calls.call("write", name, ...args),
  });
  const bus: Bus = {
    publish: world.publish.bind(world),
    subscribe: world.subscribe.bind(world),
    maxPayloadBytes: Number.POSITIVE_INFINITY,
    leaseMs: HUB_LEASE_MS,
    leases: keyValue("leases"),
    claims: keyValue("claims"),
    close: async (): Promise<void> => world.flush(),
  };

  return {
    async start(options: WorkerOptions): Promise<number> {
      const { index, settings, gameFile, privateFiles, tls, terminal, tallyMemory, steeringMemory } = options;
      const stream = {
        isTTY: terminal.isTTY,
        hasColors: () => terminal.hasColors,
        write: (line: string) => calls.notify("log", line),
      };
      const plain = createLog(stream, settings.logLevel);
      const log: Log = neverThrowing((level: LogLevel, message: string, fields?: LogFields) =>
        plain(level, message, { ...fields, worker: index }),
      );
      surviveStrayErrors(log);
      const attach = (sockets: readonly number[]): Promise<void> =>
        attachProgram(settings.host, Number(settings.compactPort), sockets);
      const steering = new Steering(steeringMemory, index, attach, systemClock(), log);
      const relay = new Relay(index, new SharedTally(tallyMemory, index), siblings, steering, log, options.process);
      const store = storeThrough(true, (method, args) => calls.call("store", method, args));
      const worker = { bus, relay, freePorts: () => calls.call("freePorts") };
      node = await startNode(await loadGame(gameFile, settings), settings, store, { log, privateFiles, tls, worker });
      return node.engine.parts.cluster.node;
    },
    declareDead: (dead: number): void => node?.engine.parts.cluster.declareDead(dead),
    useTls: (tls) => node?.useTls(tls),
    deliver(messages: readonly Delivery[]): void {
      world.deliver(messages);
      siblings.deliver(messages);
    },
    report(method: keyof Reporter, args: readonly unknown[]): unknown {
      const [reporter] = node?.reporters() ?? [];
      return reporter && Reflect.apply(reporter[method], reporter, args);
    },
    ping(): void {},
    handOver: async () => node?.handOver(),
    stop: async () => node?.stop().finally(() => siblings.flush()),
  };
}
