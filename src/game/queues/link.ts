import { create, type MessageInitShape } from "@bufbuild/protobuf";
import type { Eventually } from "../../base/eventually";
import { type QueueAnswer, type QueueQuestion, QueueQuestionSchema } from "../../gen/ninegrid/queues_pb";
import type { Cluster, QueueReply } from "../node/cluster";
import { type Population, refOf } from "../node/population";

/** How long each try waits. The first is short, since a message is lost more often than a node is slow. */
const TRIES_MS: readonly number[] = [250, 500, 1000, 2000];

export type Topic = NonNullable<MessageInitShape<typeof QueueQuestionSchema>["topic"]>;

interface LinkParts {
  readonly cluster: Cluster;
  readonly population: Population;
}

/** Asks any node's queues, this node's too, so that one node and many run the same code. */
export class QueueLink {
  constructor(
    private readonly parts: LinkParts,
    private readonly answerHere: (question: QueueQuestion, from: number) => Eventually<QueueAnswer>,
  ) {}

  get node(): number {
    return this.parts.cluster.node;
  }

  /** Those that are alive, with this one. */
  get nodes(): number[] {
    return [this.node, ...this.parts.cluster.otherNodes];
  }

  /** The node that has a player, and during a transfer the next one too. */
  nodesOf(player: number): readonly number[] {
    const { cluster, population } = this.parts;
    return population.find(player) ? [this.node] : cluster.nodesOf(player);
  }

  /** Undefined if no try was answered. This node's own answer is worked out before the call returns. */
  async ask(node: number, topic: Topic, triesMs: readonly number[] = TRIES_MS): Promise<QueueReply | undefined> {
    const { cluster, population } = this.parts;
    const question = create(QueueQuestionSchema, { topic });
    if (node === this.node) {
      const answer = await this.answerHere(question, node);
      const entities = answer.players.flatMap((id: number) => population.find(id) ?? []);
      return { answer, players: entities.map(refOf) };
    }
    for (const timeoutMs of triesMs) {
      const reply = await cluster.askQueues(node, question, timeoutMs);
      if (reply || !cluster.otherNodes.includes(node)) return reply;
    }
    return undefined;
  }
}
