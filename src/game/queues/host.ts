import type { EntityRef } from "../../api/entities";
import type { Match } from "../../api/queues";
import type { Clock } from "../../base/clock";
import { within } from "../../base/eventually";
import type { Settings } from "../../config/settings";
import { QueueQuestion_Outcome as Outcome, type Ticket } from "../../gen/ninegrid/queues_pb";
import type { Faults } from "../hooks/faults";
import type { OutsideCalls } from "../hooks/outside-calls";
import type { Cluster } from "../node/cluster";
import type { Population } from "../node/population";
import { ZoneHandle } from "../zones/zone";
import { longestHoldMs } from "./holds";
import type { QueueLink } from "./link";
import type { QueueRules, RuleTable } from "./rules";

const REPEAT_MS: number = 250;

interface Verdict {
  readonly outcome: Outcome;
  readonly zone?: number;
}

export interface HostParts {
  readonly settings: Settings;
  readonly clock: Clock;
  readonly faults: Faults;
  readonly cluster: Cluster;
  readonly population: Population;
  readonly outsideCalls: OutsideCalls;
}

/** Turns a proposal into a match by a two-phase commit: every player's node holds its tickets, and then the game is told. */
export class Host {
  matchCount: number = 0;
  /** The matches whose players' nodes have yet to be given a verdict. */
  runningCount: number = 0;
  /** The matches that can still be vetoed. */
  private readonly undecided: Set<string> = new Set();

  constructor(
    private readonly parts: HostParts,
    private readonly rules: RuleTable,
    private readonly link: QueueLink,
  ) {}

  /** A node that is stopping finishes the matches that it has begun, and begins none. */
  async run(tickets: readonly Ticket[]): Promise<void> {
    const { cluster, outsideCalls } = this.parts;
    const rules = this.rules.get(tickets[0]?.queue ?? "");
    if (rules === undefined || cluster.isStopping || outsideCalls.isStopping) return;
    this.runningCount++;
    await outsideCalls.track(this.make(rules, tickets));
    this.runningCount--;
  }

  veto(match: string): void {
    this.undecided.delete(match);
  }

  private async make(rules: QueueRules, tickets: readonly Ticket[]): Promise<void> {
    const id = crypto.randomUUID();
    const byNode = this.byNode(tickets);
    this.undecided.add(id);
    const held = await Promise.all(Array.from(byNode, ([node, ids]) => this.hold(node, id, [...ids])));
    const refs = new Map(held.flat().map((player: EntityRef) => [player.id, player]));
    const parties = tickets.map(({ players }: Ticket) => players.flatMap((player: number) => refs.get(player) ?? []));
    const isWhole = tickets.every(({ players }: Ticket) => players.every((player: number) => refs.has(player)));
    // This node's own players may have been transferred since the matcher heard.
    const hasPlayer = refs.keys().some((player: number) => this.parts.population.find(player));
    const isMade = this.undecided.delete(id) && isWhole && hasPlayer;
    const verdict = isMade
      ? await this.tellGame(rules, { id, parties, players: parties.flat() })
      : { outcome: Outcome.ABORTED };
    await Promise.all(Array.from(byNode.keys(), (node: number) => this.announce(node, id, verdict)));
  }

  /** For each node, the ids of the tickets that it may have a part of. */
  private byNode(tickets: readonly Ticket[]): Map<number, Set<string>> {
    const byNode: Map<number, Set<string>> = new Map();
    for (const { id, players } of tickets)
      for (const node of players.flatMap((player: number) => this.link.nodesOf(player)))
        byNode.getOrInsertComputed(node, () => new Set()).add(id);
    return byNode;
  }

  private async hold(node: number, match: string, tickets: string[]): Promise<readonly EntityRef[]> {
    return (await this.link.ask(node, { case: "hold", value: { match, tickets } }))?.players ?? [];
  }

  private async tellGame({ onMatch }: QueueRules, match: Match): Promise<Verdict> {
    const { settings, clock, faults } = this.parts;
    this.matchCount++;
    try {
      const zone = await within(settings.setupTimeoutMs, clock, Promise.resolve(onMatch.run(match)));
      if (!(zone instanceof ZoneHandle)) return { outcome: Outcome.MADE };
      if (!zone.exists) throw new Error(`the zone "${zone.name}" has been destroyed`);
      return { outcome: Outcome.MADE, zone: zone.id };
    } catch (error) {
      faults.report(onMatch, error);
      return { outcome: Outcome.FAILED };
    }
  }

  /** Resolves after one question, and repeats that for as long as the node might be waiting for it. */
  private async announce(node: number, match: string, verdict: Verdict): Promise<void> {
    const { settings, clock } = this.parts;
    const untilMs = clock.now() + longestHoldMs(settings);
    const tell = async (): Promise<void> => {
      const reply = await this.link.ask(node, { case: "verdict", value: { match, ...verdict } });
      if (reply === undefined && clock.now() < untilMs) clock.after(REPEAT_MS, () => void tell());
    };
    await tell();
  }
}
