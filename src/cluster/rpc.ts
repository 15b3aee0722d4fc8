import { create, type MessageInitShape } from "@bufbuild/protobuf";
import type { Clock } from "../base/clock";
import { andThen, type Eventually } from "../base/eventually";
import { type Answer, AnswerSchema, type Question, QuestionSchema } from "../gen/ninegrid/cluster_pb";
import { type Exchange, TO_ALL, toNode } from "./exchange";
import type { Peers } from "./peers";

export const ANSWER_TIMEOUT_MS: number = 2000;

export type Topic = MessageInitShape<typeof QuestionSchema>["topic"];
type Case = NonNullable<Question["topic"]["case"]>;
type Reply = MessageInitShape<typeof AnswerSchema>;
type Handler<Of extends Case> = (
  value: Extract<Question["topic"], { case: Of }>["value"],
  from: number,
) => Eventually<Reply>;

interface Poll {
  readonly answers: readonly Answer[];
  /** Every node that was asked has answered. */
  readonly isComplete: boolean;
}

/** Requests and replies between nodes. No request rejects: a node that does not answer is left out. */
export class Rpc {
  private readonly handlers: Map<Case | undefined, (value: never, from: number) => Eventually<Reply>> = new Map();
  private readonly open: Map<number, (from: number, answer?: Answer) => void> = new Map();
  private lastTicket: number = 0;

  constructor(
    private readonly exchange: Exchange,
    private readonly peers: Peers,
    private readonly clock: Clock,
  ) {
    exchange.on("answer", (answer: Answer, from: number) => this.open.get(answer.ticket)?.(from, answer));
    exchange.on("question", (question: Question, from: number): void => {
      void andThen(this.handle(question, from), (reply: Reply) =>
        exchange.send(toNode(from), { case: "answer", value: { ...reply, ticket: question.ticket } }),
      );
    });
  }

  /** A handler may throw, but must not return a promise that rejects. */
  answer<Of extends Case>(of: Of, handler: Handler<Of>): void {
    this.handlers.set(of, handler);
  }

  /** It may be this node, since a transfer can bring here the player that a question is about. */
  async ask(node: number, topic: Topic, timeoutMs?: number): Promise<Answer | undefined> {
    if (node === this.exchange.node)
      return create(AnswerSchema, await this.handle(create(QuestionSchema, { topic }), node));
    return (await this.poll(toNode(node), [node], topic, timeoutMs)).answers[0];
  }

  askAll(topic: Topic): Promise<Poll> {
    return this.poll(TO_ALL, this.peers.nodes, topic);
  }

  giveUpOn(node: number): void {
    for (const receive of this.open.values()) receive(node);
  }

  private handle({ topic }: Question, from: number): Eventually<Reply> {
    return this.handlers.get(topic.case)?.(topic.value as never, from) ?? {};
  }

  private async poll(
    subject: string,
    nodes: readonly number[],
    topic: Topic,
    timeoutMs: number = ANSWER_TIMEOUT_MS,
  ): Promise<Poll> {
    const answers: Answer[] = [];
    if (nodes.length === 0) return { answers, isComplete: true };
    const ticket = ++this.lastTicket >>> 0;
    const awaited = new Set(nodes);
    const { promise, resolve } = Promise.withResolvers<void>();
    const cancel = this.clock.after(timeoutMs, resolve);
    this.open.set(ticket, (from: number, answer?: Answer): void => {
      if (awaited.delete(from) && answer) answers.push(answer);
      if (awaited.size === 0) resolve();
    });
    this.exchange.send(subject, { case: "question", value: { ticket, topic } });
    await promise;
    cancel();
    this.open.delete(ticket);
    return { answers, isComplete: answers.length === nodes.length };
  }
}
