import type { Departure } from "../../api/departure";
import type { Clock } from "../../base/clock";
import type { Tally } from "../../base/tally";
import type { Settings } from "../../config/settings";
import type { Cluster } from "../../game/node/cluster";
import { type Hello, HelloSchema } from "../../gen/ninegrid/compact_pb";
import type { Dismissal, SecretAnswer, SecretQuestion } from "../../gen/ninegrid/tunnel_pb";
import { ConnectionLimits } from "../../players/connection-limits";
import { controlFrame, FrameType } from "../../protocol/compact/frames";
import type { Connection, Receiver } from "../../transport/connection";
import type { Tunnels } from "../../transport/tunnel/tunnels";
import { hashOf, originOf, type Resumes } from "./resumes";

/** A question is asked again after this long, for as long as its node seems to be alive. */
const ANSWER_TIMEOUT_MS: number = 500;
/** Nodes can point at each other only while a player is between them. */
const MAX_HOPS: number = 5;

type Answer = Pick<SecretAnswer, "isKnown" | "owner">;

export interface RouterParts {
  readonly settings: Settings;
  readonly clock: Clock;
  readonly tally: Tally;
  readonly cluster: Pick<Cluster, "ownerOf" | "isInTouch">;
}

/** Finds the node that has a resuming client's session, and tunnels the client to it. */
export class ResumeRouter {
  private readonly limits: ConnectionLimits;
  private readonly questions: Map<number, (answer?: Answer) => void> = new Map();
  private lastTicket: number = 0;

  constructor(
    private readonly parts: RouterParts,
    private readonly resumes: Resumes<object>,
    private readonly tunnels: Tunnels,
  ) {
    const { carrier } = tunnels;
    this.limits = new ConnectionLimits(parts.settings, parts.tally);
    carrier.on("question", ({ ticket, player, hash }: SecretQuestion, from: number) =>
      carrier.send(from, { case: "answer", value: { ticket, ...this.answer(player, hash) } }),
    );
    carrier.on("answer", (answer: SecretAnswer) => this.questions.get(answer.ticket)?.(answer));
    // Every node is told, since this one may have stopped, or be the player's no more, by the time the client is back.
    resumes.onDismissal = (hash: string, departure: Departure): void =>
      carrier.sendToAll({ case: "dismissal", value: { hash, ...departure } });
    carrier.on("dismissal", ({ hash, reason, message }: Dismissal) =>
      resumes.noteDismissal(hash, { reason, message } as Departure),
    );
  }

  /** The other node that knows the secret. "here" if this node does, or none does. "unsure" if the client should try again. */
  async find(secret: Uint8Array, isWaiting: () => boolean): Promise<number | "here" | "unsure"> {
    const { carrier } = this.tunnels;
    const origin = originOf(secret);
    if (!origin) return "here";
    const hash = hashOf(secret);
    const isFromThisMachine = origin.node === carrier.node || carrier.isSibling(origin.node);
    while (isWaiting()) {
      // The issuer comes last. It is the only lead to another worker's session while the bus is away.
      const fallbacks = origin.node !== carrier.node && carrier.isAlive(origin.node) ? [origin.node] : [];
      let node: number | undefined = carrier.node;
      for (let hops = 0; ; hops++) {
        // A node that is cut off knows nothing of other machines' players.
        if (node === undefined) return isFromThisMachine || this.parts.cluster.isInTouch ? "here" : "unsure";
        if (hops === MAX_HOPS) return "unsure";
        const answer: Answer | undefined = await this.ask(node, origin.player, hash);
        if (!answer) break;
        if (answer.isKnown) return node === carrier.node ? "here" : node;
        if (fallbacks[0] === node) fallbacks.pop();
        node = answer.owner ?? fallbacks.pop();
      }
    }
    return "unsure";
  }

  /** Returns what takes the client's input from now on, or why this node has no room for the connection. */
  tunnel(node: number, connection: Connection, hello: Hello): Receiver | Departure {
    const { address } = connection;
    // Another worker's session is counted already, since workers share their limits.
    const isCounted = !this.tunnels.carrier.isSibling(node);
    const refusal = isCounted ? this.limits.acquire(address, true) : undefined;
    if (refusal) return refusal;
    const entry = this.tunnels.open(node, connection, (): void => void (isCounted && this.limits.release(address)));
    // An exit starts no session, so credentials stay off the bus.
    entry.receive(controlFrame(FrameType.hello, HelloSchema, { ...hello, token: "", login: undefined }));
    return entry;
  }

  private answer(player: number, hash: string): Answer {
    return this.resumes.knows(hash) ? { isKnown: true } : { isKnown: false, owner: this.parts.cluster.ownerOf(player) };
  }

  /** Undefined if no answer comes in time. */
  private async ask(node: number, player: number, hash: string): Promise<Answer | undefined> {
    const { carrier } = this.tunnels;
    if (node === carrier.node) return this.answer(player, hash);
    const ticket = ++this.lastTicket >>> 0;
    const { promise, resolve } = Promise.withResolvers<Answer | undefined>();
    const cancel = this.parts.clock.after(ANSWER_TIMEOUT_MS, () => resolve(undefined));
    this.questions.set(ticket, resolve);
    carrier.send(node, { case: "question", value: { ticket, player, hash } });
    const answer = await promise;
    cancel();
    this.questions.delete(ticket);
    return answer;
  }
}
