import { andThen } from "../base/eventually";
import type { QueueReply } from "../game/node/cluster";
import type { Population } from "../game/node/population";
import type { Queues } from "../game/queues/queues";
import type { QueueAnswer, QueueQuestion } from "../gen/ninegrid/queues_pb";
import { describePresent, type Finder } from "./finder";
import type { Rpc } from "./rpc";

export interface QueueRpcParts {
  readonly queues: Queues;
  readonly population: Population;
}

/** Carries the queues' questions. The players whom an answer names come with it, so that the asker has references to them. */
export class QueueRpc {
  constructor(
    game: QueueRpcParts,
    private readonly rpc: Rpc,
    private readonly finder: Finder,
  ) {
    rpc.answer("queues", (question: QueueQuestion, from: number) =>
      andThen(game.queues.answer(question, from), (queues: QueueAnswer) => ({
        queues,
        entities: describePresent(queues.players.map((id: number) => game.population.find(id))),
      })),
    );
  }

  async ask(node: number, question: QueueQuestion, timeoutMs: number): Promise<QueueReply | undefined> {
    const reply = await this.rpc.ask(node, { case: "queues", value: question }, timeoutMs);
    return reply?.queues && { answer: reply.queues, players: this.finder.refsOf(reply.entities) };
  }
}
