import type { Log } from "../base/log";
import type { Tally } from "../base/tally";
import { workerIn } from "../base/worker-tag";
import type { Channel } from "../bus/bus";
import type { WorkerProcess } from "../players/siblings";
import { sessionOf } from "../protocol/compact/datagram";
import type { PortRelay, Receive } from "../server/listeners";
import type { UdpPeer } from "../transport/connection";
import type { Forwarding } from "../transport/kcp/endpoint";
import type { Steering } from "./steering";

type Relayed = readonly [datagram: Uint8Array, host: string, port: number];
type Letter = readonly [bytes: Uint8Array, from: number];

/** The kernel picks a worker by the client's address, unless it is steered. This forwards traffic to the session's worker. */
export class Relay implements PortRelay {
  readonly kcp: Forwarding;

  constructor(
    readonly index: number,
    readonly tally: Tally,
    private readonly channel: Channel<unknown>,
    private readonly steering: Pick<Steering, "correct">,
    private readonly log: Log,
    readonly process: WorkerProcess,
  ) {
    this.kcp = {
      claim: (peer: string, receive: Receive) => this.receiveOn(`kcp.${peer}`, receive),
      pass: (peer: string, datagram: Uint8Array, from: UdpPeer) => this.pass(`kcp.${peer}`, datagram, from),
    };
  }

  datagramsTo(receive: Receive): Receive {
    this.receiveOn(`udp.${this.index}`, receive);
    this.tally.add(`worker ${this.index}`, 1);
    return (datagram: Uint8Array, from: UdpPeer): void => {
      const worker = workerIn(sessionOf(datagram));
      if (worker !== this.index && this.isUp(worker)) {
        this.pass(`udp.${worker}`, datagram, from);
        // The steering program cannot read an empty datagram, so where one arrives says nothing.
        if (datagram.length > 0) this.steering.correct(worker);
      } else receive(datagram, from);
    };
  }

  listenAs(node: number, receive: (bytes: Uint8Array, from: number) => void): void {
    this.subscribe(`node.${node}`, ([bytes, from]: Letter) => receive(bytes, from));
    this.tally.add(`node ${node}`, 1);
  }

  hasNode(node: number): boolean {
    return this.tally.total(`node ${node}`) > 0;
  }

  send(to: number, bytes: Uint8Array, from: number): void {
    this.channel.publish(`node.${to}`, [bytes, from] satisfies Letter);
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
