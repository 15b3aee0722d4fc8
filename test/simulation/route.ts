import type { Dial } from "../../src/client/socket";
import type { SidePort } from "../../src/frontend/compact/link/side-channel";
import type { Connection, Receiver } from "../../src/transport/connection";
import type { SimulatedNode } from "../support/cluster";
import { Path } from "../support/network";
import { dialKcp } from "./kcp";
import { overTcp, overWebSocket } from "./sockets";
import type { Stage } from "./stage";

export type Transport = "tcp" | "websocket" | "kcp";
type Admit = (node: SimulatedNode, connection: Connection, udp?: SidePort) => Receiver;

/** One client's way to the cluster: a path, a transport, and a balancer that keeps it on one node while that lives. */
export class Route {
  readonly path: Path;
  readonly random: () => number;
  readonly bufferBytes: number;
  node: SimulatedNode;
  dials = 0;
  /** The latest connection carries nothing any more, whoever knows it. */
  isCut = false;

  constructor(
    private readonly stage: Stage,
    readonly transport: Transport,
    private readonly admit: Admit,
  ) {
    const { pick, random, clock } = stage;
    this.random = random;
    this.node = pick(stage.living());
    this.bufferBytes = pick([300, 1500, 65_536]);
    this.path = new Path({ acceptCompact: this.accept, receiveDatagram: this.receiveDatagram }, clock, random);
    Object.assign(this.path, {
      port: stage.nextNumber(),
      delayMs: 5 + 100 * random(),
      hasUdp: transport === "kcp" || (transport === "tcp" && random() < 0.8),
    });
  }

  dial: Dial = (events) => {
    const { stage, path } = this;
    if (this.node.isDead) this.node = stage.pick(stage.living());
    this.dials++;
    this.isCut = path.isDown;
    const carrier = path.dial(events);
    if (this.transport !== "kcp") return carrier;
    return dialKcp(carrier.udp, this.node.engine.parts.settings, stage.clock, events);
  };

  cut(...told: ("client" | "server")[]) {
    this.isCut = true;
    this.path.cut(...told);
  }

  private accept = (wire: Connection, udp: SidePort | undefined) => {
    const { node, transport, stage } = this;
    const accept = (connection: Connection) => {
      stage.connections.push({ node, connection });
      return this.admit(node, connection, udp);
    };
    if (transport !== "kcp") return (transport === "tcp" ? overTcp : overWebSocket)(wire, accept, this);
    stage.kcpOf(node).peers.set(this.path.port, { accept, way: udp.socket });
    return { receive() {}, closed() {} };
  };

  private receiveDatagram = (datagram, from) => {
    const { node } = this;
    if (node.isDead) return;
    if (this.transport === "kcp") this.stage.kcpOf(node).endpoint.receive(datagram, from);
    else node.engine.receiveDatagram(datagram, from);
  };
}
