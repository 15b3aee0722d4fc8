import { Refusal } from "../../api/refusal";
import type { Clock } from "../../base/clock";
import { pause } from "../../base/eventually";
import type { QueueAnswer } from "../../gen/ninegrid/queues_pb";
import type { QueueLink, Topic } from "./link";

/** Longer than a transfer waits for a busy player, since what keeps that player busy may be the asker. */
const FOLLOW_MS: number = 4000;
const FOLLOW_POLL_MS: number = 20;
const OUT_OF_REACH: string = "The party cannot be reached just now. Try again.";

/** Reaches a party's players, on whichever nodes they are and whichever they are moving to. */
export class Parties {
  constructor(
    private readonly clock: Clock,
    private readonly link: QueueLink,
  ) {}

  /** Unlike `group.players`, it never gives a part of the group, but throws a Refusal. */
  async membersOf(group: string): Promise<number[]> {
    for (const untilMs = this.clock.now() + FOLLOW_MS; ; await this.pauseBefore(untilMs)) {
      const replies = await Promise.all(
        this.link.nodes.map((node) => this.askAlive(node, { case: "members", value: group })),
      );
      const members = new Set(replies.flatMap((answer) => answer?.players ?? []));
      if (replies.flatMap((answer) => answer?.expected ?? []).every((id: number) => members.has(id)))
        return [...members];
    }
  }

  /**
   * Asks about each player until an answer names it, and so follows transfers. Only one node at a time is asked about a
   * player, and this one last. Resolves with the answers that named any, or with undefined if a player has left the game.
   * Throws a Refusal if a node refuses, or does not answer.
   */
  async askOwners(
    players: readonly number[],
    topicFor: (players: number[]) => Topic,
  ): Promise<QueueAnswer[] | undefined> {
    const untilMs = this.clock.now() + FOLLOW_MS;
    const answers: QueueAnswer[] = [];
    const left = new Set(players);
    for (let missCount = 0; left.size > 0; ) {
      const places = new Map(Array.from(left, (id: number) => [id, this.link.nodesOf(id)]));
      const byNode = Map.groupBy(left, (id: number) => places.get(id)?.[missCount % (places.get(id)?.length ?? 1)]);
      if (byNode.has(undefined)) return undefined;
      if (byNode.size > 1) byNode.delete(this.link.node);
      const replies = await Promise.all(
        Array.from(byNode, ([node, ids]) => this.askAlive(node as number, topicFor(ids))),
      );
      for (const answer of replies) {
        if (answer?.refusal) throw new Refusal(answer.refusal);
        if (answer?.players.length) answers.push(answer);
        for (const id of answer?.players ?? []) left.delete(id);
      }
      const missed = [...byNode.values()].flat().filter((id: number) => left.has(id));
      // Every node hears of the next owner before a player leaves the last one.
      if (missed.some((id: number) => new Set([...(places.get(id) ?? []), ...this.link.nodesOf(id)]).size === 1))
        return undefined;
      if (missed.length === 0) continue;
      missCount++;
      await this.pauseBefore(untilMs);
    }
    return answers;
  }

  /** Ends a ticket on the other nodes that have any of these players, or may be about to. */
  async dropElsewhere(ticket: string, players: readonly number[], reason: string): Promise<void> {
    const told = new Set([this.link.node]);
    // While a node is being told, a player may move on from it.
    for (;;) {
      const untold = new Set(players.flatMap((id: number) => this.link.nodesOf(id))).difference(told);
      if (untold.size === 0) return;
      for (const node of untold) told.add(node);
      await Promise.all(Array.from(untold, (node) => this.link.ask(node, { case: "drop", value: { ticket, reason } })));
    }
  }

  /** Undefined if the node has gone. */
  private async askAlive(node: number, topic: Topic): Promise<QueueAnswer | undefined> {
    const reply = await this.link.ask(node, topic);
    if (reply === undefined && this.link.nodes.includes(node)) throw new Refusal(OUT_OF_REACH);
    return reply?.answer;
  }

  private async pauseBefore(untilMs: number): Promise<void> {
    const { clock } = this;
    if (clock.now() >= untilMs) throw new Refusal(OUT_OF_REACH);
    await pause(FOLLOW_POLL_MS, clock);
  }
}
