// The current state of players' connections, for the metrics and the live map.

import type { Protocol } from "../base/telemetry";
import { CompactViewer } from "../frontend/compact/view/viewer";
import { handleOf } from "../game/entities/handles";
import type { PlayerHandle } from "../game/entities/player";
import type { Population } from "../game/node/population";
import { Footprint } from "../session/footprint";
import type { Transport } from "../transport/connection";
import { type Entity, hasViewer } from "../world/entity";
import type { PlayerDetails, PlayerSummary } from "./reports";

export interface PlayerStats {
  players: number;
  /** By protocol and transport, joined with a space. */
  readonly connections: Map<`${Protocol} ${Transport}`, number>;
  withUdp: number;
  throttled: number;
  sendQueueBytes: number;
  readonly resendBuffers: Footprint;
  inboxBytes: number;
}

export function collectPlayerStats(population: Population): PlayerStats {
  const stats: PlayerStats = {
    players: 0,
    connections: new Map(),
    withUdp: 0,
    throttled: 0,
    sendQueueBytes: 0,
    resendBuffers: new Footprint(),
    inboxBytes: 0,
  };
  for (const entity of population.players) {
    const { session, protocol, inbox } = handleOf(entity);
    const { viewer } = entity;
    const key = `${protocol} ${session.connection.transport}` as const;
    if (entity.stage === "present") stats.players++;
    stats.connections.set(key, (stats.connections.get(key) ?? 0) + 1);
    stats.sendQueueBytes += session.queuedBytes;
    stats.inboxBytes += inbox?.waitingBytes ?? 0;
    if (!(viewer instanceof CompactViewer)) continue;
    stats.resendBuffers.add(viewer.link.sent.queue);
    if (viewer.link.hasUdp) stats.withUdp++;
    if (viewer.pending) stats.throttled++;
  }
  return stats;
}

/** Whether the entity is a player who has lost its link, and whose session waits for a new one. */
export function isResuming(entity: Entity): boolean {
  const { viewer } = entity;
  const isClosed = viewer instanceof CompactViewer && viewer.link.isClosed;
  return isClosed && hasViewer(entity) && !handleOf(entity).session.hasEnded;
}

export function playerSummaryOf({ id, name, account, zone }: PlayerHandle, key: string): PlayerSummary {
  return { id, key, name, account: account ?? null, zone: zone.name };
}

export function detailsOf(player: PlayerHandle, key: string, nowMs: number): PlayerDetails {
  const { kind, address, protocol, position, link, session, entity, inbox } = player;
  const { connection } = session;
  return {
    ...playerSummaryOf(player, key),
    kind,
    isResuming: isResuming(entity),
    position,
    address,
    protocol,
    transport: connection.transport,
    udp: link?.udp ?? false,
    roundTripMs: link?.roundTripMs ?? connection.measureRoundTripMs?.() ?? null,
    jitterMs: link?.jitterMs ?? null,
    loss: link?.loss ?? null,
    sendQueueBytes: session.queuedBytes,
    inboxBytes: inbox?.waitingBytes ?? 0,
    budgetBytesPerSecond:
      entity.viewer instanceof CompactViewer ? Math.round(entity.viewer.link.budget.bytesPerSecond) : null,
    connectedMs: Math.round(nowMs - session.startedAtMs),
  };
}
