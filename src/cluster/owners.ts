import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Cancel, Clock } from "../base/clock";
import { pause } from "../base/eventually";
import type { Answer, Beat } from "../gen/ninegrid/cluster_pb";
import type { OwnerNews, OwnerNewsSchema } from "../gen/ninegrid/transfer_pb";
import { type Exchange, TO_ALL, toNode } from "./exchange";
import { blockOf } from "./ids";
import type { Peers } from "./peers";
import type { Publisher } from "./publisher";
import { ANSWER_TIMEOUT_MS, type Rpc, type Topic } from "./rpc";

/** Every node answers each `confirm`, so they are gathered: one comes this long after the last. */
const CONFIRM_INTERVAL_MS: number = 250;
const PATIENT_CONFIRM_INTERVAL_MS: number = 2000;
/** No other announcement is urgent: until it comes, a player's messages only go to one node too many. */
const NEWS_DELAY_MS: number = 3000;
const MOVING_POLL_MS: number = 5;

/** For a player that a node has, how often it has been transferred. */
type Listing = number | "expected" | undefined;

interface OwnersParts {
  readonly exchange: Exchange;
  readonly peers: Peers;
  readonly rpc: Rpc;
  readonly publisher: Publisher;
  readonly clock: Clock;
  isOwnBlock(block: number): boolean;
}

/**
 * The directory of owners. An entity belongs to the node that has its id's block, unless another node lists it. Each node
 * lists the players that were transferred to it, so a listing outlives the node that the id came from.
 */
export class Owners {
  /** The version of this node's list. */
  version: number = 0;
  /** Every block that a listed id has come from. */
  readonly listedBlocks: Set<number> = new Set();
  private readonly owned: Map<number, { readonly node: number; readonly transferCount: number }> = new Map();
  private readonly expected: Map<number, Set<number>> = new Map();
  private readonly own: Map<number, Listing> = new Map();
  private readonly unannounced: Set<number> = new Set();
  /** The last applied version of each other node's list. */
  private readonly versions: Map<number, number> = new Map();
  private readonly behind: Set<number> = new Set();
  private barrier: PromiseWithResolvers<boolean> | undefined;
  private confirmedAtMs: number = Number.NEGATIVE_INFINITY;
  private announceAtMs: number = Number.POSITIVE_INFINITY;
  private cancelTimer: Cancel | undefined;

  constructor(private readonly parts: OwnersParts) {
    const { exchange, rpc, publisher } = parts;
    exchange.on("owners", (news: OwnerNews, from: number) => this.apply(news, from));
    rpc.answer("owners", (_: boolean, from: number) => {
      exchange.send(toNode(from), { case: "owners", value: { ...this.newsOf(this.own.keys()), isWhole: true } });
      return {};
    });
    rpc.answer("expecting", (news: OwnerNews, from: number) => {
      this.apply(news, from);
      publisher.sendNow();
      return {};
    });
  }

  get isComplete(): boolean {
    return this.behind.size === 0;
  }

  /** The ids that this node lists. */
  get ownIds(): Iterable<number> {
    return this.own.keys();
  }

  /** Another node that has the entity, or may be about to. */
  ownerOf(id: number): number | undefined {
    return this.nodesOf(id).find((node: number) => node !== this.parts.exchange.node);
  }

  /** The nodes that must get an entity's messages, this one included: its owner, and during a transfer the next. */
  nodesOf(id: number): number[] {
    const { peers, exchange, isOwnBlock } = this.parts;
    const owner = this.owned.get(id)?.node ?? (isOwnBlock(blockOf(id)) ? exchange.node : peers.ownerOf(id));
    const nodes = owner === undefined ? [] : [owner];
    for (const node of this.expected.get(id) ?? []) if (node !== owner) nodes.push(node);
    return nodes;
  }

  /** Of a player that is not on this node: whether asking again may find it. */
  isMoving(id: number): boolean {
    const { node } = this.parts.exchange;
    return this.expected.has(id) || (this.owned.get(id)?.node ?? node) !== node;
  }

  /** Asks an entity's owner, which may be this node. It follows a transfer. Undefined if no owner answers in time. */
  async ask(
    id: number,
    topic: Topic,
    timeoutMs: number = ANSWER_TIMEOUT_MS,
  ): Promise<{ readonly node: number; readonly answer: Answer } | undefined> {
    const { rpc, clock } = this.parts;
    const untilMs = clock.now() + timeoutMs;
    for (let isMoving = true; isMoving && clock.now() < untilMs; ) {
      isMoving = false;
      for (const node of this.nodesOf(id)) {
        const answer = await rpc.ask(node, topic, untilMs - clock.now());
        if (answer && !answer.isMoving) return { node, answer };
        isMoving ||= answer !== undefined;
      }
      if (isMoving) await pause(MOVING_POLL_MS, clock);
    }
    return undefined;
  }

  list(id: number, listing: Listing): void {
    if (this.own.get(id) === listing) return;
    if (listing === undefined) this.own.delete(id);
    else this.own.set(id, listing);
    this.set(id, this.parts.exchange.node, listing);
    this.unannounced.add(id);
    this.announceBy(this.parts.clock.now() + NEWS_DELAY_MS);
  }

  /** Resolves with whether every node has this node's list, and has sent it the entities of the tiles that it wants. */
  confirm(canWait: boolean): Promise<boolean> {
    this.barrier ??= Promise.withResolvers();
    this.announceBy(this.confirmedAtMs + (canWait ? PATIENT_CONFIRM_INTERVAL_MS : CONFIRM_INTERVAL_MS));
    return this.barrier.promise;
  }

  compare(node: number, { ownersVersion }: Beat): void {
    if ((this.versions.get(node) ?? 0) === ownersVersion) return;
    this.behind.add(node);
    void this.parts.rpc.ask(node, { case: "owners", value: true });
  }

  forget(node: number): void {
    this.removeAllOf(node);
    this.versions.delete(node);
    this.behind.delete(node);
  }

  private announceBy(atMs: number): void {
    const { clock } = this.parts;
    if (atMs >= this.announceAtMs) return;
    this.announceAtMs = atMs;
    this.cancelTimer?.();
    this.cancelTimer = clock.after(Math.max(0, atMs - clock.now()), () => this.announce());
  }

  private announce(): void {
    const { exchange, rpc, publisher, clock } = this.parts;
    const { barrier } = this;
    this.version++;
    const news = this.newsOf(this.unannounced);
    this.unannounced.clear();
    this.barrier = undefined;
    this.announceAtMs = Number.POSITIVE_INFINITY;
    if (barrier) this.confirmedAtMs = clock.now();
    // The tiles that it wants go first.
    publisher.sendNow();
    if (barrier === undefined) exchange.send(TO_ALL, { case: "owners", value: news });
    else void rpc.askAll({ case: "expecting", value: news }).then(({ isComplete }) => barrier.resolve(isComplete));
  }

  private newsOf(ids: Iterable<number>): MessageInitShape<typeof OwnerNewsSchema> {
    const owned: Record<number, number> = {};
    const [expected, removed]: [number[], number[]] = [[], []];
    for (const id of ids) {
      const listing = this.own.get(id);
      if (typeof listing === "number") owned[id] = listing;
      else (listing ? expected : removed).push(id);
    }
    return { version: this.version, owned, expected, removed };
  }

  private apply({ version, isWhole, owned, expected, removed }: OwnerNews, node: number): void {
    if (isWhole) this.removeAllOf(node);
    for (const [id, transferCount] of Object.entries(owned)) this.set(Number(id), node, transferCount);
    for (const id of expected) this.set(id, node, "expected");
    for (const id of removed) this.set(id, node, undefined);
    if (isWhole || version === (this.versions.get(node) ?? 0) + 1) this.versions.set(node, version);
    if (isWhole) this.behind.delete(node);
  }

  private set(id: number, node: number, listing: Listing): void {
    const { owned, expected } = this;
    const known = owned.get(id);
    if (known?.node === node) owned.delete(id);
    if (expected.get(id)?.delete(node) && expected.get(id)?.size === 0) expected.delete(id);
    if (listing === "expected") expected.getOrInsertComputed(id, () => new Set()).add(node);
    else if (listing !== undefined && listing >= (known?.transferCount ?? 0)) {
      owned.set(id, { node, transferCount: listing });
      this.listedBlocks.add(blockOf(id));
    }
  }

  private removeAllOf(node: number): void {
    for (const [id, owner] of this.owned) if (owner.node === node) this.owned.delete(id);
    for (const id of this.expected.keys()) this.set(id, node, undefined);
  }
}
