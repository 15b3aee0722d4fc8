// The simulation's clients. Each notes any rule that it sees broken.

import type { Client } from "ninegrid/client";
import { join } from "../../src/client/join";
import type { ClientSocket, Dial } from "../../src/client/socket";
import { FOLLOW_MODES } from "../../src/motion/smoother";
import type { Connection } from "../../src/transport/connection";
import { AnswerSchema, AskSchema } from "../fixtures/gen/spells_pb";
import { CheckingClient } from "../support/checking-client";
import { ClassicView, frame, move } from "../support/classic";
import { DOWN, UP } from "./ledger";
import { Route, type Transport } from "./route";
import type { Node, Stage } from "./stage";

export type Visitor = ClassicVisitor | CompactVisitor;

abstract class AnyVisitor {
  /** The first is the address that its program gave. The rest are where transfers have led. */
  readonly routes: Route[] = [];
  /** The ids of its sessions that a failure in mid-transfer may have ended with no onLeave. */
  readonly mayVanish = new Set<number>();
  abstract readonly id: number;
  hasEnded = false;
  /** Something was done to it that may cost it its session. Nothing else may. */
  isAtRisk: boolean;

  constructor(
    protected readonly stage: Stage,
    readonly account: string | undefined,
  ) {
    // Any other login may replace it.
    this.isAtRisk = account !== undefined;
  }

  /** Those that it has a connection on: one, or two during a transfer. */
  get openRoutes() {
    return this.routes.filter(({ openedAs }) => openedAs).sort((a, b) => a.openedAs - b.openedAs);
  }

  get route() {
    return this.openRoutes[0] ?? this.routes.at(-1);
  }

  /** The node that has its player, which need not be the one that it is connected to. */
  get home() {
    return this.hasEnded ? undefined : this.stage.living().find((node) => node.playerOf(this));
  }

  get player() {
    return this.home?.playerOf(this);
  }
}

export class ClassicVisitor extends AnyVisitor {
  readonly protocol = "classic";
  /** At the far end of the network. */
  readonly received = new ClassicView();
  /** At the near end, where each write is still whole. */
  readonly written = new CheckingClient(() => ({}));
  private readonly carrier: ClientSocket;

  constructor(stage: Stage, transport: Transport, account?: string, node?: Node) {
    super(stage, account);
    const identity = account && { account, claims: {} };
    const admit = ({ engine }, connection) => engine.acceptClassic(this.tap(connection), { identity });
    this.routes.push(Object.assign(new Route(stage, transport, admit), node && { node }));
    this.carrier = this.route.dial({ receive: (bytes) => this.receive(bytes), closed: () => this.quit() });
  }

  get id() {
    return this.received.id;
  }

  readonly isAnswered = true;

  get faults() {
    return [...this.written.faults, ...this.received.faults];
  }

  get isConnected() {
    return !this.hasEnded && this.id !== 0;
  }

  step(x: number, z: number) {
    const here = this.received.view.get(this.id);
    if (here) this.carrier.send(move(here.x + 12 * x, here.z + 12 * z));
  }

  send(bytes: number) {
    this.carrier.send(frame(UP, this.stage.ledger.writeUp(this.id, bytes)));
  }

  quit() {
    if (!this.hasEnded) this.carrier.close();
    this.hasEnded = true;
  }

  private receive(bytes: Uint8Array) {
    for (const event of this.received.read(bytes)) if (event.id === DOWN) this.stage.ledger.hear(this.id, event.body);
  }

  private tap(connection: Connection) {
    const write = connection.write.bind(connection);
    connection.write = (bytes, start, end) => {
      this.written.write(bytes, start, end);
      write(bytes, start, end);
    };
    // KCP has no close, so its client is told in another way.
    const end = connection.end?.bind(connection);
    if (end) connection.end = (cause) => [end(cause), this.quit()];
    return connection;
  }
}

export class CompactVisitor extends AnyVisitor {
  readonly protocol = "compact";
  readonly faults: string[] = [];
  readonly comebacks = { resumed: 0, fresh: 0 };
  /** The events that a transfer must not cause. */
  readonly noticed: string[] = [];
  client: Client | undefined;
  private unanswered = 0;

  constructor(stage: Stage, transport: Transport, account?: string, node?: Node) {
    super(stage, account);
    const { clock, random, pick, steps } = stage;
    const admit = ({ engine }, connection, udp, route: Route) =>
      engine.acceptCompact(steps.watchStream(connection, route, route.isDirect && route.dials === 1), udp);
    const dial = this.dialOn(Object.assign(new Route(stage, transport, admit), node && { node }));
    const loadZone = random() < 0.3 ? () => new Promise((resolve) => clock.after(300, resolve)) : undefined;
    const originMs = random() * 1e7;
    const ownClock = { now: () => clock.now() + originMs, after: clock.after.bind(clock) };
    join(dial, { token: account, loadZone, follow: pick(FOLLOW_MODES) }, ownClock).then(
      (client) => this.watch(client),
      () => this.quit(),
    );
  }

  get id() {
    return this.client?.id ?? 0;
  }

  get isConnected() {
    return this.client?.status === "connected";
  }

  step(x: number, z: number) {
    const { position } = this.client;
    this.client.move({ x: position.x + x, z: position.z + z });
  }

  send(bytes: number) {
    this.client.send(UP, this.stage.ledger.writeUp(this.id, bytes));
  }

  /** Only the end of its session may leave a request unanswered. */
  async request() {
    const { id, client, stage } = this;
    const question = stage.ledger.writeUp(id, 4).toHex();
    this.unanswered++;
    const answer = await client.request(AskSchema, AnswerSchema, { question }, { timeoutMs: Infinity }).catch((e) => e);
    this.unanswered--;
    const hasLostSession = answer instanceof Error && (this.isAtRisk || this.hasEnded);
    if (answer.text !== question && !hasLostSession) this.faults.push(`${question} was answered with ${answer}`);
  }

  get isAnswered() {
    return this.unanswered === 0;
  }

  quit() {
    this.hasEnded = true;
    this.client?.close();
  }

  private dialOn(route: Route): Dial {
    const nodeAt = (url: string) =>
      this.stage.nodes.find(({ engine }) => engine.parts.settings.publicUrl.includes(url));
    this.routes.push(route);
    return Object.assign(route.dial, { to: ([url]) => this.dialOn(route.toward(nodeAt(url))) });
  }

  private watch(client: Client) {
    const require = (holds: boolean, rule: string) => holds || this.faults.push(rule);
    const known = new Set<number>();
    this.client = client;
    for (const event of ["disconnect", "reconnect", "close", "zone", "place", "enter", "leave"] as const)
      client.on(event, (about) => this.noticed.push(`${event} ${about.id ?? about.reason ?? ""}`.trim()));
    client.on("enter", ({ id }) => require(known.size < known.add(id).size, `${id} entered twice`));
    client.on("leave", ({ id }) => require(known.delete(id), `${id} left, but was not in view`));
    client.on("action", (_, from) => require(from === client.id || known.has(from), `${from} acted out of view`));
    client.on(DOWN, (body) => this.stage.ledger.hear(client.id, body));
    client.on("reconnect", (isResumed) => {
      this.comebacks[isResumed ? "resumed" : "fresh"]++;
      require(isResumed || this.isAtRisk, "its session was not resumed");
    });
    client.on("close", ({ reason, message }) => {
      this.hasEnded = true;
      require(reason !== "bad-frame", message);
    });
  }
}
