import type { MessageInitShape } from "@bufbuild/protobuf";
import type { PlayerHandle } from "../../game/entities/player";
import type { TransferLink } from "../../game/node/transfer-link";
import type { TransferAnswerSchema, TransferEnd, TransferQuestion } from "../../gen/ninegrid/transfer_pb";
import { toNode } from "../exchange";
import { Departure, type Offer, type Outcome } from "./departure";
import type { TransferParts } from "./parts";
import { issueTicket, keyOf } from "./ticket";

/** How long a new node goes on asking whether it may run a session, through an outage of the bus. */
export const DECISION_LIFE_MS: number = 30_000;

type Reply = MessageInitShape<typeof TransferAnswerSchema>;

/** The transfers that this node has offered, by their tickets. It answers the new nodes' questions. */
export class Departures {
  private readonly byTicket: Map<string, Departure> = new Map();
  private readonly players: Set<number> = new Set();
  /** The tickets that ended committed but unconfirmed, and the node that may still ask about each. */
  private readonly unconfirmed: Map<string, number | undefined> = new Map();

  constructor(private readonly parts: TransferParts) {
    const { rpc, exchange, game } = parts;
    rpc.answer("transfer", async (question: TransferQuestion, from: number) => ({
      transfer: { ...(await this.answer(question, from)), nowMs: game.clock.now() },
    }));
    exchange.on("transferEnd", ({ ticket, failure, isRoutine }: TransferEnd, from: number): void => {
      const departure = this.byTicket.get(keyOf(ticket));
      if (departure?.to !== from) return;
      if (failure) departure.fail(failure, isRoutine);
      else departure.confirm();
    });
  }

  get count(): number {
    return this.byTicket.size;
  }

  has(player: number): boolean {
    return this.players.has(player);
  }

  offer(player: PlayerHandle, link: TransferLink, offer: Offer, onEnd: (outcome: Outcome) => void): void {
    const { exchange, game } = this.parts;
    const ticket = issueTicket(exchange.node);
    const key = keyOf(ticket);
    const end = (outcome: Outcome, isCommitted: boolean): void => {
      this.byTicket.delete(key);
      this.players.delete(player.id);
      if (isCommitted && outcome !== "transferred") {
        this.unconfirmed.set(key, departure.to);
        game.clock.after(DECISION_LIFE_MS, () => this.unconfirmed.delete(key));
      }
      if (!isCommitted && departure.to !== undefined)
        exchange.send(toNode(departure.to), { case: "transferCancel", value: ticket });
      onEnd(outcome);
    };
    const departure: Departure = new Departure(player, link, offer, this.parts, end);
    this.byTicket.set(key, departure);
    this.players.add(player.id);
    link.offer(offer.urls, ticket, () =>
      departure.abort("its client could not connect to the new node, or was refused"),
    );
  }

  forget(node: number): void {
    for (const departure of this.byTicket.values()) if (departure.to === node) departure.abort("the new node has gone");
  }

  dropNeedless(): void {
    for (const departure of this.byTicket.values()) departure.dropIfNeedless();
  }

  private async answer({ ticket, step, queues }: TransferQuestion, from: number): Promise<Reply> {
    const key = keyOf(ticket);
    const departure = this.byTicket.get(key);
    if (step.case === "redeem") return { outline: departure?.redeem(step.value, from) };
    if (departure?.to !== from) return { isCommitted: this.unconfirmed.get(key) === from };
    return step.case === "pull"
      ? { handover: await departure.pull(step.value, queues) }
      : { isCommitted: departure.commit() };
  }
}
