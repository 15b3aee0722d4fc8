// The game's side of the simulation. It notes any hook that runs out of turn, on whichever node.

import { expect } from "bun:test";
import { isInside } from "../../src/api/geometry";
import { YARD } from "./map";
import type { Stage } from "./stage";
import { sees } from "./views";

const CARRIED = ["account", "privateState", "saved"];

type Life = {
  phase: "here" | "leaving" | "away" | "arriving" | "gone";
  node: number;
  nodes: number[];
  score: number;
  joined: number;
  /** Its handle at its last onOut. */
  former?: object;
};

export class Witness {
  readonly faults: string[] = [];
  /** Every onEnter and onLeave of a view or a trigger. */
  readonly sightings: string[] = [];
  readonly counts = { transfers: 0, takenBack: 0 };
  /** The bus has lost messages, and a lost crossing is not repaired. */
  mayMissCrossings = false;
  private readonly lives = new Map<number, Life>();
  private readonly views = new Map<number, Set<number>>();
  /** By node, who is in its trigger. */
  private readonly yards = new Map<number, Set<number>>();

  constructor(private readonly stage: () => Stage) {}

  listenTo(game, node: number, allowsTransfers: boolean) {
    // A node that was killed may still finish its promises.
    const unlessDead =
      (hook) =>
      (...args) =>
        this.stage().nodes[node]?.isDead ? undefined : hook(...args);
    game.onJoin(unlessDead((player) => this.join(player, node)));
    game.onJoined(unlessDead(({ id }) => this.require(++this.lives.get(id).joined === 1, `${id} joined twice`)));
    game.onLeave(unlessDead(({ id }) => this.turn(id, ["here", "leaving", "away", "arriving"], "gone")));
    const viewOf = ({ id }) => this.views.getOrInsert(id, new Set());
    for (const [hook, isIn] of Object.entries({ onEnterView: true, onLeaveView: false }))
      game[hook](unlessDead((player, { id }) => this.cross(viewOf(player), id, isIn, `the view of ${player.id}`)));
    if (!allowsTransfers) return;
    game.allowTransfers({
      onOut: unlessDead((player) => this.goOut(player)),
      onIn: unlessDead((player) => this.comeIn(player, node)),
    });
  }

  watchYard({ game }, node: number) {
    const inside = this.yards.getOrInsert(node, new Set());
    const note = (isIn: boolean) => (entity) => this.cross(inside, entity.id, isIn, `the yard of node ${node}`);
    game.mainZone.trigger(YARD, { onEnter: note(true), onLeave: note(false) });
  }

  /** A handler runs only while its player is here, and finds `data` as the last one left it. */
  handle(player, node: number) {
    const { phase } = this.lives.get(player.id);
    this.require(phase === "here", `a handler of ${player.id} ran while it was ${phase}`);
    this.tell(player, node);
  }

  /** A tell waits from onOut until onIn begins, unless its player is leaving the game. */
  tell({ id, data, session: { isDoomed } }, node: number) {
    const life = this.lives.get(id);
    this.require(life.phase !== "away" || isDoomed, `${id} was told something after its onOut`);
    this.require(life.node === node, `${id} was handled on node ${node} before its onIn`);
    this.require(data.score++ === life.score++, `the data of ${id} is not as it was left`);
  }

  /** At once or a little later, as a game's code may. */
  sometime(game, task: () => unknown) {
    const { random, pick } = this.stage();
    if (random() < 0.5) return task();
    return new Promise<void>((resolve) => game.after(pick([1, 10, 60]), resolve)).then(task);
  }

  /** These hold at any moment. */
  checkOwners() {
    const ids = this.stage()
      .living()
      .flatMap(({ game }) => game.localPlayers().map(({ id }) => id));
    this.require(new Set(ids).size === ids.length, `two nodes have one player: ${ids.sort()}`);
  }

  checkAtRest() {
    const { everyone, nodes } = this.stage();
    const truth = everyone();
    const idsOf = (things) => new Set(things.map(({ id }) => id));
    for (const player of truth.filter(({ isPlayer }) => isPlayer))
      expect(this.views.get(player.id) ?? new Set(), `whom the view hooks have shown to ${player.id}`).toEqual(
        idsOf(truth.filter((other) => other !== player && sees(player, other))),
      );
    const inYard = idsOf(truth.filter(({ zone, position }) => zone.name === "main" && isInside(YARD, position)));
    for (const [node, inside] of this.yards)
      if (!nodes[node].isDead && !this.mayMissCrossings)
        expect(inside, `who is in the yard of node ${node}`).toEqual(inYard);
    const present = idsOf(truth);
    for (const [id, { phase }] of this.lives)
      if (!present.has(id) && phase !== "gone" && !this.mayHaveVanished(id)) this.faults.push(`${id} had no onLeave`);
  }

  /** Each node that has had the player. */
  nodesOf(id: number) {
    return this.lives.get(id).nodes;
  }

  phaseOf(id: number) {
    return this.lives.get(id)?.phase;
  }

  /** With its node, or between two nodes when one of them or the bus failed. */
  private mayHaveVanished(id: number) {
    const { phase, node } = this.lives.get(id);
    const { nodes, visitors } = this.stage();
    return nodes[node].hasCrashed || (phase === "away" && visitors.some((each) => each.mayVanish.has(id)));
  }

  private join({ id }, node: number) {
    this.require(!this.lives.has(id), `onJoin ran twice for ${id}`);
    this.lives.set(id, { phase: "here", node, nodes: [node], score: 0, joined: 0 });
  }

  private goOut(player) {
    const { id, data } = player;
    const life = Object.assign(this.turn(id, ["here"], "leaving"), { former: player });
    return this.later(life, () => {
      data.score = ++life.score;
      if (life.phase === "leaving") life.phase = "away";
    });
  }

  private comeIn(player, node: number) {
    const { id, data } = player;
    const life = this.turn(id, ["away"], "arriving");
    this.counts[life.node === node ? "takenBack" : "transfers"]++;
    life.node = node;
    life.nodes.push(node);
    this.require(data.score === life.score, `${id} came without what onOut put in its data`);
    for (const key of CARRIED)
      this.require(Bun.deepEquals(player[key], life.former[key]), `the ${key} of ${id} changed on the way`);
    this.checkOwners();
    return this.later(life, () => {
      if (life.phase === "arriving") life.phase = "here";
    });
  }

  private later({ node }: Life, task: () => void) {
    return this.sometime(this.stage().nodes[node].game, task);
  }

  private turn(id: number, from: Life["phase"][], to: Life["phase"]) {
    const life = this.lives.get(id);
    this.require(from.includes(life.phase), `${id} went from ${life.phase} to ${to}`);
    return Object.assign(life, { phase: to });
  }

  private cross(inside: Set<number>, id: number, isIn: boolean, place: string) {
    const event = `${id} ${isIn ? "entered" : "left"} ${place}`;
    this.sightings.push(event);
    this.require(inside.has(id) !== isIn, `${event} twice`);
    inside[isIn ? "add" : "delete"](id);
  }

  private require(holds: boolean, rule: string) {
    if (!holds) this.faults.push(`${rule}, at ${this.stage().clock.now().toFixed(1)} ms`);
  }
}
