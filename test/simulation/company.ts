// A few compact players who stay in sight of each other, under a steady stream of numbered messages.

import { BytesValueSchema } from "@bufbuild/protobuf/wkt";
import { Orc } from "../support/game";
import { DOWN } from "./ledger";
import { trade } from "./play";
import { checkAlways } from "./rest";
import { ACCOUNTS, type Node, type Stage } from "./stage";
import { CompactVisitor } from "./visitors";

const TRADE_INTERVAL_MS = 300;

type Point = { x: number; z: number };

export class Company {
  readonly members: CompactVisitor[] = [];
  /** They keep to one spot, one zone and one group, so every sort of message reaches them all. */
  isTogether = true;
  private quickFrames = 0;
  /** Where each joined. */
  readonly seats = new Map<CompactVisitor, Node>();
  /** Whether a message that a node sends now is bound to reach a player. */
  isBound = (_origin: Node, _to: CompactVisitor) => true;
  /** Each node's way of speaking: an NPC of its own among them, and a ref to each. */
  private readonly voices = new Map<Node, { herald; refs }>();

  constructor(
    private readonly stage: Stage,
    /** They circle about it. */
    public centre: Point,
  ) {}

  /** One player for each of the nodes, and the first few have accounts. */
  async gather(nodes: Node[]) {
    const { stage, members } = this;
    const { pick, random, wait } = stage;
    for (const [index, node] of nodes.entries()) {
      const member = new CompactVisitor(stage, pick(["tcp", "tcp", "websocket"]), ACCOUNTS[index], node);
      const lossy = { loss: 0.1 * random(), duplication: 0.1, jitterMs: 60 * random(), isStreamImpaired: true };
      Object.assign(member.route.path, random() < 0.4 && lossy);
      this.seats.set(member, node);
      members.push(Object.assign(member, { isAtRisk: false }));
    }
    stage.visitors.push(...members);
    while (!members.every(({ client, player }) => client && player?.isLoading === false)) await wait(50);
    for (const member of members) {
      member.player.joinGroup("red");
      member.player.setPrivateState({ health: 7 });
      member.player.teleport(this.placeOf(member));
    }
    for (const node of stage.living()) await this.giveVoice(node);
    await wait(1500);
    for (const list of [stage.witness.sightings, ...members.map(({ noticed }) => noticed)]) list.length = 0;
  }

  async giveVoice(node: Node) {
    const { game } = node;
    const herald = game.mainZone.spawn(Orc, this.centre, { state: { name: "herald" } });
    const refs = await this.stage.settled(Promise.all(this.members.map(({ id }) => game.find(id))));
    await this.stage.wait(300);
    this.voices.set(node, { herald, refs });
  }

  refOf(member: CompactVisitor, node: Node) {
    return this.voices.get(node).refs[this.members.indexOf(member)];
  }

  /** Those who still have the session that they began with. */
  get present() {
    return this.members.filter(({ hasEnded, comebacks }) => !hasEnded && comebacks.fresh === 0);
  }

  /** A member's events since it was gathered, but for the comings and goings of those who are not `about`. */
  noticedBy({ noticed }: CompactVisitor, about: CompactVisitor[]) {
    const ids = about.map(({ id }) => String(id));
    return noticed.filter((event) => !/^(enter|leave) /.test(event) || ids.includes(event.split(" ")[1]));
  }

  /** What the view hooks and the triggers have said of the members since then. */
  get sightings() {
    return this.stage.witness.sightings.filter((event) => this.members.some(({ id }) => event.startsWith(`${id} `)));
  }

  /** Plays for a time. Messages come thickest while a player is between its onOut and its onIn. */
  async play(ms: number, frame = () => {}) {
    const { stage } = this;
    const { clock, random, pick, witness } = stage;
    for (const untilMs = clock.now() + ms; clock.now() < untilMs; ) {
      frame();
      if (this.isTogether) for (const member of this.present) member.client.move(this.placeOf(member));
      const speakers = stage.serving().filter((node) => this.voices.has(node) && !node.host.isStalled);
      for (const node of speakers) this.speak(node);
      const member = pick(this.present);
      if (random() < 0.5) member?.send(4);
      else if (random() < 0.2) void member?.request();
      const isClose = this.present.some(({ id }) => witness.phaseOf(id) !== "here") && !this.isSlow();
      const frameMs = random() * (isClose ? 3 : 80);
      if (random() < frameMs / TRADE_INTERVAL_MS + 0.02 && speakers.length > 0) trade(stage, pick(speakers));
      await stage.wait(frameMs);
      checkAlways(stage);
    }
  }

  /** A transfer that hangs would take thousands of quick frames. */
  private isSlow() {
    return ++this.quickFrames % 400 >= 100;
  }

  private placeOf(member: CompactVisitor) {
    const angle = this.stage.clock.now() / 500 + 2 * this.members.indexOf(member);
    return { x: this.centre.x + 2 * Math.cos(angle), z: this.centre.z + 2 * Math.sin(angle) };
  }

  private speak(node: Node) {
    const { pick, random, ledger, tells, nodes } = this.stage;
    const { game } = node;
    const { herald, refs } = this.voices.get(node);
    const { present, members } = this;
    const write = (book, to: CompactVisitor[]) =>
      book.write(
        nodes.indexOf(node),
        to.filter((each) => this.isBound(node, each)),
        members.filter((each) => present.includes(each) && !to.includes(each)),
      );
    const one = pick(present);
    const ref = refs[members.indexOf(one)];
    herald.moveTo(this.centre);
    if (ref) ref.tell(BytesValueSchema, { value: write(tells, [one]) });
    if (ref && random() < 0.25) return ref.send(DOWN, write(ledger, [one]));
    const audiences = [game, game.to(present.map(({ id }) => id))];
    if (this.isTogether) audiences.push(game.mainZone, game.group("red"), { send: herald.sendNearby.bind(herald) });
    pick(audiences).send(DOWN, write(ledger, present));
  }
}
