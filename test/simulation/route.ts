import type { Dial } from "../../src/client/socket";
import type { SidePort } from "../../src/frontend/compact/link/side-channel";
import type { Connection, Receiver } from "../../src/transport/connection";
import { Path } from "../support/network";
import { dialKcp } from "./kcp";
import { overTcp, overWebSocket } from "./sockets";
import type { Node, Stage } from "./stage";

export type Transport = "tcp" | "websocket" | "kcp";
type Admit = (node: Node, connection: Connection, udp: SidePort | undefined, route: Route) => Receiver;

/** One client's way to the cluster: a path, a transport, and a balancer that keeps it on one node while that lives. */
export class Route {
  readonly path: Path;
  readonly random: () => number;
  readonly bufferBytes: number;
  node: Node;
  dials = 0;
  /** The latest connection carries nothing any more, whoever knows it. */
  isCut = false;
  /** While the client holds a connection here, a number that says which of its connections is the older. */
  openedAs: number | undefined;
  /** It leads to one machine, as a transfer's URL does, and through no balancer. */
  isDirect = false;

  constructor(
    private readonly stage: Stage,
    readonly transport: Transport,
    private readonly admit: Admit,
  ) {
    const { pick, random, clock } = stage;
    this.random = random;
    this.node = pick(stage.serving());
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
    if (!this.isDirect && !stage.serving().includes(this.node)) this.node = stage.pick(stage.serving());
    const dials = ++this.dials;
    const release = () => this.dials === dials && Object.assign(this, { openedAs: undefined });
    const { isDown } = path;
    this.openedAs = stage.nextNumber();
    this.isCut = path.isDown ||= this.node.isDead;
    const carrier = path.dial({ ...events, closed: (cause) => [release(), events.closed(cause)] });
    path.isDown = isDown;
    if (this.transport === "kcp") return dialKcp(carrier.udp, this.node.engine.parts.settings, stage.clock, events);
    return { ...carrier, close: () => [release(), carrier.close()] };
  };

  /** A direct route to another machine, which is as good or as bad as this one. */
  toward(node: Node) {
    const { delayMs, hasUdp, loss, duplication, jitterMs, isStreamImpaired } = this.path;
    const route = Object.assign(new Route(this.stage, this.transport, this.admit), { node, isDirect: true });
    Object.assign(route.path, { delayMs, hasUdp, loss, duplication, jitterMs, isStreamImpaired });
    return route;
  }

  cut(...told: ("client" | "server")[]) {
    this.isCut = true;
    this.path.cut(...told);
  }

  private accept = (wire: Connection, udp: SidePort | undefined) => {
    const { node, transport, stage } = this;
    const accept = (connection: Connection) => {
      stage.connections.push({ node, connection });
      return this.admit(node, connection, udp, this);
    };
    if (transport !== "kcp") {
      const { receive, closed } = (transport === "tcp" ? overTcp : overWebSocket)(wire, accept, this);
      return { receive: node.host.gate(receive), closed: node.host.gate(closed) };
    }
    stage.kcpOf(node).peers.set(this.path.port, { accept, way: udp.socket });
    return { receive() {}, closed() {} };
  };

  private receiveDatagram = (datagram, from) => {
    const { node } = this;
    if (node.isDead) return;
    if (this.transport === "kcp") this.stage.kcpOf(node).endpoint.receive(datagram, from);
    else node.host.gate(node.engine.receiveDatagram)(datagram, from);
  };
}
