import type { Clock } from "../../base/clock";
import type { Settings } from "../../config/settings";
import {
  QueueQuestion_Outcome as Outcome,
  type QueueQuestion_Hold,
  type QueueQuestion_Verdict,
} from "../../gen/ninegrid/queues_pb";
import type { PlayerHandle } from "../entities/player";
import type { OutsideCalls } from "../hooks/outside-calls";
import type { Cluster } from "../node/cluster";
import type { Zones } from "../zones/zones";
import type { QueueLink } from "./link";
import { idsOf, isStaying, type Wait, type Waits } from "./waits";

/** How long a verdict may take to arrive, and then its zone. */
const GRACE_MS: number = 15_000;

interface Hold {
  readonly host: number;
  readonly waits: readonly Wait[];
  /** Resolves with whether the match was aborted. */
  readonly decided: PromiseWithResolvers<boolean>;
  untilMs: number;
  /** The match is made, but this node does not have its zone yet. */
  zone?: number;
}

export interface HoldParts {
  readonly settings: Settings;
  readonly clock: Clock;
  readonly cluster: Cluster;
  readonly zones: Zones;
  readonly outsideCalls: OutsideCalls;
}

/** The longest time from a hold to its verdict. */
export function longestHoldMs({ setupTimeoutMs }: Settings): number {
  return setupTimeoutMs + GRACE_MS;
}

/**
 * The waits that are promised to a match. Only a host's word that it aborted the match frees them. With no word they
 * end as "failed", since the game may have been given the match.
 */
export class Holds {
  private readonly byMatch: Map<string, Hold> = new Map();

  constructor(
    private readonly parts: HoldParts,
    private readonly waits: Waits,
    private readonly link: QueueLink,
  ) {}

  get count(): number {
    return this.byMatch.size;
  }

  /** Holds all that this node has of the tickets, or nothing. Returns their players here. */
  take({ match, tickets }: QueueQuestion_Hold, host: number): number[] {
    const hold = this.byMatch.get(match) ?? this.begin(match, tickets, host);
    const willing = hold?.waits.filter(({ ending }: Wait) => ending === undefined) ?? [];
    return willing.flatMap(({ players }: Wait) => idsOf(players));
  }

  settle({ match, outcome, zone }: QueueQuestion_Verdict): void {
    const hold = this.byMatch.get(match);
    if (hold === undefined) return;
    if (outcome === Outcome.ABORTED) {
      this.byMatch.delete(match);
      for (const wait of hold.waits) this.waits.setHold(wait, undefined);
      hold.decided.resolve(true);
    } else if (outcome !== Outcome.MADE) this.end(match, hold, "failed");
    else if (zone === undefined) this.end(match, hold, "matched");
    else {
      hold.zone = zone;
      hold.untilMs = this.parts.clock.now() + GRACE_MS;
      this.tryToEnter(match, hold);
    }
  }

  sweep(): void {
    const { nodes } = this.link;
    for (const [match, hold] of this.byMatch) {
      const isHostLost = hold.zone === undefined && !nodes.includes(hold.host);
      if (isHostLost || this.parts.clock.now() >= hold.untilMs) this.end(match, hold, "failed");
      else this.tryToEnter(match, hold);
    }
  }

  private begin(match: string, tickets: readonly string[], host: number): Hold | undefined {
    const { settings, clock, cluster, outsideCalls } = this.parts;
    const waits = tickets.flatMap((ticket: string) => this.waits.withTicket(ticket) ?? []);
    const areFree = waits.every(({ hold, players }: Wait) => hold === undefined && players.every(isPlaying));
    const isStopping = cluster.isStopping || outsideCalls.isStopping;
    const canPlay = cluster.isInTouch && !isStopping && this.link.nodes.includes(host);
    if (waits.length === 0 || !areFree || !canPlay) return undefined;
    const decided = Promise.withResolvers<boolean>();
    const hold: Hold = { host, waits, decided, untilMs: clock.now() + longestHoldMs(settings) };
    const veto = (): Promise<boolean> => {
      void this.link.ask(host, { case: "veto", value: match });
      return decided.promise;
    };
    for (const wait of waits) this.waits.setHold(wait, { veto });
    this.byMatch.set(match, hold);
    return hold;
  }

  private tryToEnter(match: string, hold: Hold): void {
    const zone = hold.zone === undefined ? undefined : this.parts.zones.withId(hold.zone);
    if (zone === undefined) return;
    for (const { players } of hold.waits) for (const player of players) if (zone.exists) player.enter(zone);
    this.end(match, hold, "matched");
  }

  private end(match: string, { waits, decided }: Hold, reason: "matched" | "failed"): void {
    this.byMatch.delete(match);
    for (const wait of waits) this.waits.end(wait, reason);
    decided.resolve(false);
  }
}

/** A transfer pauses the session at onOut. A hold would then keep the client waiting for as long as onMatch takes. */
function isPlaying(player: PlayerHandle): boolean {
  return isStaying(player) && !player.session.isPaused;
}
