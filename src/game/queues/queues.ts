// Matchmaking has three roles, and a node on its own plays them all:
//
//   a player's node   decides whether that player waits (`Waits`), and promises it to one match at most (`Holds`)
//   the matcher       the node with the lowest id; it copies all tickets and proposes matches (`Matcher`)
//   a match's host    the node of its first player; it collects the promises, and then tells the game (`Host`)
//
// A ticket names no nodes. A transfer takes a player's part of it along, and waits while that is promised to a match.

import { create, type MessageInitShape } from "@bufbuild/protobuf";
import type { Queue, QueueOptions } from "../../api/queues";
import { checkText } from "../../base/checks";
import { andThen, type Eventually } from "../../base/eventually";
import type { Telemetry } from "../../base/telemetry";
import {
  type QueueAnswer,
  QueueAnswerSchema,
  type QueueQuestion,
  type QueueQuestion_Leave,
  type TicketChanges,
} from "../../gen/ninegrid/queues_pb";
import { handleOf } from "../entities/handles";
import { hookOf } from "../hooks/faults";
import type { Hooks } from "../hooks/hooks";
import type { Phase } from "../hooks/phase";
import type { Stopwatch } from "../hooks/stopwatch";
import type { Groups } from "../node/groups";
import { type HoldParts, Holds } from "./holds";
import { Host, type HostParts } from "./host";
import { QueueLink } from "./link";
import { Matcher } from "./matcher";
import { Parties } from "./parties";
import { queueHandle } from "./queue";
import { type QueueRules, rulesOf } from "./rules";
import { type Ending, isStaying, type WaitParts, Waits } from "./waits";

export const PASS_MS: number = 250;

type Reply = MessageInitShape<typeof QueueAnswerSchema>;

interface QueuesParts extends WaitParts, HoldParts, HostParts {
  readonly phase: Phase;
  readonly hooks: Hooks;
  readonly stopwatch: Stopwatch;
  readonly groups: Groups;
  readonly telemetry: Telemetry;
}

/** One node's part in all the game's queues. It does nothing in a game that has none. */
export class Queues {
  readonly waits: Waits;
  readonly host: Host;
  private readonly rules: Map<string, QueueRules> = new Map();
  private readonly link: QueueLink;
  private readonly parties: Parties;
  private readonly holds: Holds;
  private matcher: Matcher | undefined;

  constructor(private readonly parts: QueuesParts) {
    this.link = new QueueLink(parts, (question: QueueQuestion, from: number) => this.answer(question, from));
    this.parties = new Parties(parts.clock, this.link);
    this.waits = new Waits(parts, this.rules, this.parties);
    this.holds = new Holds(parts, this.waits, this.link);
    this.host = new Host(parts, this.rules, this.link);
  }

  get names(): string[] {
    return [...this.rules.keys()];
  }

  /** It is the host of an unfinished match, or has players who are promised to one. */
  get isMatching(): boolean {
    return this.host.runningCount + this.holds.count > 0;
  }

  define(name: string, options: QueueOptions): Queue {
    const { phase, hooks, clock, stopwatch } = this.parts;
    phase.checkDefining(`queue "${checkText("a queue's name", name)}"`);
    if (this.rules.has(name)) throw new Error(`two queues are named "${name}": remove one`);
    const rules = rulesOf(name, options, stopwatch);
    if (this.rules.size === 0) {
      hooks.leave.push(hookOf("queues", ({ id }) => void this.waits.leave(id)));
      clock.after(PASS_MS, () => this.pass());
    }
    this.rules.set(name, rules);
    return queueHandle(name, rules, this.waits, this.parties);
  }

  answer({ topic }: QueueQuestion, from: number): Eventually<QueueAnswer> {
    return andThen(this.handle(topic, from), (reply: Reply) => create(QueueAnswerSchema, reply));
  }

  private handle(topic: QueueQuestion["topic"], from: number): Eventually<Reply> {
    const { waits, holds, host, parts } = this;
    switch (topic.case) {
      case "members": {
        const members = [...parts.groups.members(topic.value)].filter(({ stage }) => stage === "present");
        const players = members.flatMap((player) => (isStaying(handleOf(player)) ? player.id : []));
        return { players, expected: parts.cluster.expectedIn(topic.value) };
      }
      case "add": {
        const added = topic.value.ticket && waits.add(topic.value.ticket, topic.value.players);
        return typeof added === "string" ? { refusal: added } : { players: added };
      }
      case "leave":
        return this.leave(topic.value);
      case "changes":
        return { changes: this.changesSince(topic.value) };
      case "hold":
        return { players: holds.take(topic.value, from) };
      case "drop":
        waits.drop(topic.value.ticket, topic.value.reason as Ending);
        break;
      case "propose":
        for (const { tickets } of topic.value.matches) void host.run(tickets);
        break;
      case "veto":
        host.veto(topic.value);
        break;
      case "verdict":
        holds.settle(topic.value);
        break;
    }
    return {};
  }

  private async leave({ player, queue }: QueueQuestion_Leave): Promise<Reply> {
    if (this.parts.population.find(player) === undefined) return {};
    return { players: [player], hasLeft: await this.waits.leave(player, queue) };
  }

  private changesSince(version: number): TicketChanges {
    const { clock, cluster } = this.parts;
    return { ...this.waits.changes.since(version, clock.now()), isStopping: cluster.isStopping };
  }

  private pass(): void {
    const { link, parts } = this;
    if (parts.phase.current === "stopped") return;
    parts.clock.after(PASS_MS, () => this.pass());
    if (parts.phase.current !== "running") return;
    parts.telemetry.time("queuePass", (): void => {
      this.holds.sweep();
      this.waits.sweep();
      const isMatcher = link.node === Math.min(...link.nodes);
      this.matcher = isMatcher
        ? (this.matcher ?? new Matcher(parts.clock, this.rules, link, (version: number) => this.changesSince(version)))
        : undefined;
      this.matcher?.pass();
    });
  }
}
