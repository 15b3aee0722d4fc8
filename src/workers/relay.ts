import type { Clock } from "../base/clock";
import type { Log } from "../base/log";
import type { Tally } from "../base/tally";
import { differsOnlyInWorker, workerIn } from "../base/worker-tag";
import type { Channel } from "../bus/bus";
import { sessionOf } from "../protocol/compact/datagram";
import type { PortRelay, Receive } from "../server/listeners";
import type { Accept, Connection, Receiver, UdpPeer } from "../transport/connection";
import type { Forwarding } from "../transport/kcp/endpoint";
import type { Steering } from "./steering";
import { type TunnelMessage, Tunnels } from "./tunnels";

/** The subject on which the main thread publishes the index of a worker that has ended. */
export const WORKER_ENDED: string = "ended";

type Relayed = readonly [datagram: Uint8Array, host: string, port: number];

/** The kernel picks a worker by the client's address, unless it is steered. This forwards traffic to the session's worker. */
export class Relay implements PortRelay {
  readonly index: number;
  readonly kcp: Forwarding;
  private readonly tunnels: Tunnels;

  constructor(
    readonly tag: number,
    readonly tally: Tally,
    private readonly channel: Channel<unknown>,
    private readonly steering: Pick<Steering, "correct">,
    clock: Clock,
    private readonly log: Log,
  ) {
    this.index = workerIn(tag);
    const send = (to: number, message: TunnelMessage): void => channel.publish(`tunnel.${to}`, message);
    this.tunnels = new Tunnels(this.index, send, clock);
    this.kcp = {
      claim: (peer: string, receive: Receive) => this.receiveOn(`kcp.${peer}`, receive),
      pass: (peer: string, datagram: Uint8Array, from: UdpPeer) => this.pass(`kcp.${peer}`, datagram, from),
    };
    this.subscribe(`tunnel.${this.index}`, (message: TunnelMessage) => this.tunnels.receive(message));
    this.subscribe(WORKER_ENDED, (worker: number) => this.tunnels.forget(worker));
  }

  datagramsTo(receive: Receive): Receive {
    this.receiveOn(`udp.${this.index}`, receive);
    return (datagram: Uint8Array, from: UdpPeer): void => {
      const worker = workerIn(sessionOf(datagram));
      if (worker !== this.index && this.isUp(worker)) {
        this.pass(`udp.${worker}`, datagram, from);
        // The steering program cannot read an empty datagram, so where one arrives says nothing.
        if (datagram.length > 0) this.steering.correct(worker);
      } else receive(datagram, from);
    };
  }

  acceptTunnels(accept: Accept): void {
    this.tunnels.accept = accept;
    this.tally.add(`worker ${this.index}`, 1);
  }

  tunnel(tag: number, connection: Connection): Receiver | undefined {
    const isSibling = differsOnlyInWorker(tag, this.tag) && this.isUp(workerIn(tag));
    return isSibling ? this.tunnels.open(workerIn(tag), connection) : undefined;
  }

  private isUp(worker: number): boolean {
    return this.tally.total(`worker ${worker}`) > 0;
  }

  private pass(subject: string, datagram: Uint8Array, { host, port }: UdpPeer): void {
    this.channel.publish(subject, [new Uint8Array(datagram), host, port] satisfies Relayed);
  }

  private receiveOn(subject: string, receive: Receive): () => void {
    return this.subscribe(subject, ([datagram, host, port]: Relayed) => receive(datagram, { host, port }));
  }

  private subscribe<Payload>(subject: string, receive: (payload: Payload) => void): () => void {
    return this.channel.subscribe(subject, (payload: unknown): void => {
      try {
        receive(payload as Payload);
      } catch (error) {
        this.log("error", "dropped relayed input after an internal error", { error });
      }
    });
  }
}
