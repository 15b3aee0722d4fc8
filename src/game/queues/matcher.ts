import type { Clock } from "../../base/clock";
import type { Ticket, TicketChanges } from "../../gen/ninegrid/queues_pb";
import { TICKETS_PER_ANSWER } from "./change-log";
import { Pool } from "./grouping";
import type { Candidate } from "./ladder";
import type { QueueLink } from "./link";
import type { RuleTable } from "./rules";

/** For each queue. Each match runs game code, so a rush is spread over several passes. */
const PLAYERS_PER_PASS: number = 250;
/** A proposed ticket is left alone for this long, by when its nodes have reported it held or ended. */
const PROPOSAL_MS: number = 1000;
/** A node that has not answered for this long may be dead, so its tickets are passed over. */
const SILENCE_MS: number = 1000;
/** Longer than a step of a party's `join` can take, or a transfer. */
const ORPHAN_MS: number = 5000;

/** How many of a ticket's players one node has, and how many of those are free of a hold. */
interface Part {
  readonly count: number;
  readonly freeCount: number;
}

const NO_PART: Part = { count: 0, freeCount: 0 };

/** What is known of one node. */
interface Source {
  readonly node: number;
  readonly entries: Map<Entry, Part>;
  version: number;
  heardAtMs: number;
  isAsked: boolean;
  /** It may have tickets that it has not yet told of. */
  isBehind: boolean;
  /** Its players are matched once they have been transferred. */
  isStopping: boolean;
}

interface Entry extends Candidate {
  readonly ticket: Ticket;
  /** Those that have a part of it. */
  nodes: readonly number[];
  /**
   * How many of its players no node has, and how many no node has free. Counts, since each pass reads them all. They
   * are below 0 while two nodes report a player who has been transferred.
   */
  missingCount: number;
  unreadyCount: number;
  busyUntilMs: number;
  /** Since when no more or fewer of its players have been reported. */
  partialSinceMs: number;
}

/**
 * Keeps a copy of every node's tickets, and proposes matches. The copy may be stale, and two nodes may each think that
 * they are the matcher: a bad proposal only fails.
 */
export class Matcher {
  private readonly sources: Map<number, Source> = new Map();
  private readonly entries: Map<string, Entry> = new Map();
  private readonly pools: ReadonlyMap<string, Pool<Entry>>;

  constructor(
    private readonly clock: Clock,
    rules: RuleTable,
    private readonly link: QueueLink,
    private readonly ownChangesSince: (version: number) => TicketChanges,
  ) {
    this.pools = new Map(Array.from(rules, ([queue, each]) => [queue, new Pool<Entry>(each)]));
  }

  /** Waits for no other node. Their answers serve the next pass. */
  pass(): void {
    const { nodes, node: self } = this.link;
    for (const source of this.sources.values()) if (!nodes.includes(source.node)) this.forget(source);
    for (const node of nodes) if (node !== self) void this.pull(this.sourceOf(node));
    const own = this.sourceOf(self);
    this.apply(this.ownChangesSince(own.version), own);
    const nowMs = this.clock.now();
    const away = [...this.sources.values()].filter((source: Source) => source.isStopping || this.isSilent(source));
    const isAway = (entry: Entry): boolean => away.some(({ node }: Source) => entry.nodes.includes(node));
    const isOpen = (entry: Entry): boolean => nowMs >= entry.busyUntilMs && (away.length === 0 || !isAway(entry));
    const isReady = (entry: Entry): boolean => entry.missingCount === 0 && entry.unreadyCount === 0 && isOpen(entry);
    const added: Entry[] = [];
    for (const entry of this.entries.values()) {
      if (entry.missingCount > 0 && isOpen(entry)) this.dropIfOrphaned(entry);
      else if (!entry.isPooled && isReady(entry)) added.push(entry);
    }
    const byQueue = Map.groupBy(added, ({ ticket }: Entry) => ticket.queue);
    for (const [queue, pool] of this.pools) {
      pool.update(isReady, byQueue.get(queue) ?? []);
      this.propose(pool.takeMatches(nowMs, PLAYERS_PER_PASS));
    }
  }

  /** The host is a player's node, so that instances are spread over the nodes as players are. */
  private propose(matches: readonly Entry[][]): void {
    for (const entry of matches.flat()) entry.busyUntilMs = this.clock.now() + PROPOSAL_MS;
    for (const [host, own] of Map.groupBy(matches, ([first]) => first?.nodes[0] ?? this.link.node)) {
      const proposals = own.map((entries) => ({ tickets: entries.map(({ ticket }: Entry) => ticket) }));
      void this.link.ask(host, { case: "propose", value: { matches: proposals } }, [PROPOSAL_MS]);
    }
  }

  /** Ends the wait of a party that has lost a member, if its node died or the news was lost. */
  private dropIfOrphaned(entry: Entry): void {
    const nowMs = this.clock.now();
    if (nowMs - entry.partialSinceMs < ORPHAN_MS) return;
    const sources = entry.ticket.players
      .flatMap((id) => this.link.nodesOf(id))
      .flatMap((node) => this.sources.get(node) ?? []);
    if (sources.some((source: Source) => source.isBehind || this.isSilent(source))) return;
    entry.partialSinceMs = nowMs;
    for (const node of entry.nodes)
      void this.link.ask(node, { case: "drop", value: { ticket: entry.ticket.id, reason: "failed" } });
  }

  private isSilent({ heardAtMs }: Source): boolean {
    return this.clock.now() - heardAtMs > SILENCE_MS;
  }

  private sourceOf(node: number): Source {
    const source = this.sources.get(node) ?? {
      node,
      entries: new Map(),
      version: 0,
      heardAtMs: Number.NEGATIVE_INFINITY,
      isAsked: false,
      isBehind: false,
      isStopping: false,
    };
    this.sources.set(node, source);
    return source;
  }

  private async pull(source: Source): Promise<void> {
    const { node } = source;
    if (source.isAsked) return;
    source.isAsked = true;
    const reply = await this.link.ask(node, { case: "changes", value: source.version }, [SILENCE_MS]);
    source.isAsked = false;
    if (reply?.answer.changes && this.sources.get(node) === source) this.apply(reply.answer.changes, source);
  }

  private apply({ version, isWhole, waiting, ended, isStopping }: TicketChanges, source: Source): void {
    const nowMs = this.clock.now();
    const unlisted = new Set(
      isWhole ? source.entries.keys() : ended.flatMap((id: string) => this.entries.get(id) ?? []),
    );
    source.version = version;
    source.heardAtMs = nowMs;
    source.isStopping = isStopping;
    source.isBehind = waiting.length >= TICKETS_PER_ANSWER;
    for (const { ticket, waitedMs, isHeld, playerCount: count } of waiting) {
      if (ticket === undefined) continue;
      const entry = this.entries.get(ticket.id) ?? this.add(ticket, nowMs - waitedMs);
      unlisted.delete(entry);
      this.setPart(entry, source, { count, freeCount: isHeld ? 0 : count });
    }
    for (const entry of unlisted) this.setPart(entry, source, NO_PART);
  }

  private add(ticket: Ticket, sinceMs: number): Entry {
    const size = ticket.players.length;
    const entry: Entry = {
      ticket,
      size,
      rating: ticket.rating,
      sinceMs,
      nodes: [],
      isPooled: false,
      missingCount: size,
      unreadyCount: size,
      busyUntilMs: 0,
      partialSinceMs: this.clock.now(),
    };
    this.entries.set(ticket.id, entry);
    return entry;
  }

  private setPart(entry: Entry, { node, entries }: Source, part: Part): void {
    const before = entries.get(entry) ?? NO_PART;
    entry.missingCount += before.count - part.count;
    entry.unreadyCount += before.freeCount - part.freeCount;
    if (part.count !== before.count) entry.partialSinceMs = this.clock.now();
    if (part === NO_PART) {
      entries.delete(entry);
      entry.nodes = entry.nodes.filter((each: number) => each !== node);
      if (entry.nodes.length === 0) this.entries.delete(entry.ticket.id);
    } else {
      entries.set(entry, part);
      if (before === NO_PART) entry.nodes = [...entry.nodes, node];
    }
  }

  private forget(source: Source): void {
    for (const entry of source.entries.keys()) this.setPart(entry, source, NO_PART);
    this.sources.delete(source.node);
  }
}
