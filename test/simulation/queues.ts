import { expect } from "bun:test";
import { LIMITS, type Stage } from "./stage";

/** The total is enforced at each flush, and pings are written in between. */
const PING_BYTES = 1000;

/** These hold at any moment. */
export function checkBounds({ living, connections }: Stage) {
  for (const node of living()) {
    const queues = connections.flatMap((each) => (each.node === node ? each.connection.queuedBytes : []));
    const kept = Array.from(node.engine.links.all, ({ sent }) => sent.queue.length);
    const total = queues.reduce((sum, bytes) => sum + bytes, 0);
    expect(Math.max(0, ...queues), "a send queue").toBeLessThanOrEqual(LIMITS.maxQueuedBytes);
    expect(total, "a node's send queues").toBeLessThanOrEqual(LIMITS.maxTotalQueuedBytes + PING_BYTES);
    expect(Math.max(0, ...kept), "what is kept for a resume").toBeLessThanOrEqual(LIMITS.resumeBytes);
  }
}

/** Once every client has gone, and has had time to be missed. */
export function checkNothingIsLeft({ living, connections, kcpOf }: Stage) {
  for (const node of living()) {
    const { population, accounts, tally } = node.engine.parts;
    const { links } = node.engine;
    const held = {
      players: population.players.size,
      links: links.all.size + links.bySession.size,
      conversations: kcpOf(node).endpoint.byPeer.size,
      connections: tally.total("connections"),
      accounts: accounts.heldCount,
      transactions: tally.total("transactions"),
      queues: connections.filter((each) => each.node === node && each.connection.queuedBytes > 0).length,
    };
    expect(Object.entries(held).filter(([, count]) => count !== 0)).toEqual([]);
  }
}

/** Once every entity has gone too. It looks inside the nodes, since a leak shows nowhere else. */
export function checkClusterIsClean({ living }: Stage) {
  for (const { engine, link } of living()) {
    const { cluster, zones } = engine.parts;
    const { transfers } = cluster;
    const { owners, expectations, messageLog } = transfers.parts;
    const held = {
      listings: owners.own.size + owners.owned.size + owners.expected.size,
      expectations: expectations.byId.size,
      loggedMessages: messageLog.entries.length + messageLog.bookmarks.size + messageLog.bytes,
      cuts: messageLog.leads.size,
      transfers: transfers.departures.count + transfers.arrivals.size,
      mirrors: cluster.mirrorCount,
      sectors: cluster.sectorCount,
      subscriptions: [...link.subjects].filter((subject) => !/\.(all|node\.\d+)$/.test(subject)).length,
      zonesHeldOpen: [...zones.all].filter(({ holdCount }) => holdCount !== 0).length,
    };
    expect(Object.entries(held).filter(([, count]) => count !== 0)).toEqual([]);
  }
}
