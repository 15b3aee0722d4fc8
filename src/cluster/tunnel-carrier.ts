import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { type TunnelMail, TunnelMailSchema } from "../gen/ninegrid/tunnel_pb";
import type { Siblings } from "../players/siblings";
import type { Carrier, Mail, MailCase, MailHandler } from "../transport/tunnel/carrier";
import { type Exchange, TO_ALL } from "./exchange";
import type { NodeLease } from "./node-lease";
import type { Peers } from "./peers";

/** Carries tunnels over the bus. Between the workers of one process it goes directly, so those outlast an outage of NATS. */
export class TunnelCarrier implements Carrier {
  readonly node: number;
  private readonly handlers: Map<MailCase | undefined, (value: never, from: number) => void> = new Map();
  private probe: Promise<boolean> | undefined;

  constructor(
    private readonly exchange: Exchange,
    private readonly peers: Peers,
    private readonly lease: NodeLease,
    private readonly siblings: Siblings | undefined,
  ) {
    this.node = exchange.node;
    exchange.on("tunnel", (mail: TunnelMail, from: number) => this.receive(mail, from));
    siblings?.listenAs(this.node, (bytes: Uint8Array, from: number) =>
      this.receive(fromBinary(TunnelMailSchema, bytes), from),
    );
  }

  send(to: number, body: Mail): void {
    const { exchange, siblings } = this;
    if (siblings?.hasNode(to))
      siblings.send(to, toBinary(TunnelMailSchema, create(TunnelMailSchema, { body })), this.node);
    // Not `send`, which would first send the entities' batches before their time.
    else exchange.sendBatch(to, exchange.encode({ case: "tunnel", value: { body } }));
  }

  sendToAll(body: Mail): void {
    this.exchange.send(TO_ALL, { case: "tunnel", value: { body } });
  }

  on<Of extends MailCase>(of: Of, handler: MailHandler<Of>): void {
    this.handlers.set(of, handler);
  }

  isAlive(node: number): boolean {
    return this.isSibling(node) || this.peers.nodes.includes(node);
  }

  /** A node that is cut off may miss its peers before its lease ends, so this tries the bus. Callers share one read. */
  async knowsPeers(): Promise<boolean> {
    const { term, knowsPeers } = this.lease;
    if (!term || !knowsPeers) return false;
    this.probe ??= this.lease
      .isAlive(term.name)
      .catch(() => false)
      .finally((): void => {
        this.probe = undefined;
      });
    return this.probe;
  }

  isSibling(node: number): boolean {
    return this.siblings?.hasNode(node) ?? false;
  }

  private receive({ body }: TunnelMail, from: number): void {
    this.handlers.get(body.case)?.(body.value as never, from);
  }
}
