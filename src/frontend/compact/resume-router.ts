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
import { hashOf, type Origin, originOf, type Resumes } from "./resumes";

/** A question is asked again after this long, for as long as its node seems to be alive. */
const ANSWER_TIMEOUT_MS: number = 500;
/** Nodes can point at each other only while a player is between them. */
const MAX_HOPS: number = 5;

/** The other node that knows a secret. "here" if this node does, or none does. "unsure" if the client should try again. */
type Place = number | "here" | "unsure";
type Answer = Pick<SecretAnswer, "isKnown" | "owner">;

export interface RouterParts {
  readonly settings: Settings;
  readonly clock: Clock;
  readonly tally: Tally;
  readonly cluster: Pick<Cluster, "ownerOf">;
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

  async find(secret: Uint8Array, isWaiting: () => boolean): Promise<Place> {
    const origin = originOf(secret);
    if (!origin) return "here";
    while (isWaiting()) {
      const place = await this.search(origin, hashOf(secret));
      if (place !== undefined) return place;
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

  /** Asks this node, and then each node that the last one takes for the player's owner. Undefined if one is silent. */
  private async search({ player, node: issuer }: Origin, hash: string): Promise<Place | undefined> {
    const { carrier } = this.tunnels;
    const asked: number[] = [];
    for (let node: number | undefined = carrier.node; node !== undefined; ) {
      if (asked.push(node) > MAX_HOPS) return "unsure";
      const answer: Answer | undefined = await this.ask(node, player, hash);
      if (!answer) return undefined;
      if (answer.isKnown) return node === carrier.node ? "here" : node;
      // The issuer is the only lead to another worker's session while the bus is away.
      node = answer.owner ?? (!asked.includes(issuer) && carrier.isAlive(issuer) ? issuer : undefined);
    }
    return asked.includes(issuer) || (await carrier.knowsPeers()) ? "here" : "unsure";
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
