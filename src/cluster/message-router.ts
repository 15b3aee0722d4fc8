import type { SpokenLine } from "../api/chat";
import type { Visibility } from "../api/visibility";
import type { Cancel } from "../base/clock";
import { type ChatMessage, type HearingParts, postToListeners } from "../game/chat/hearing";
import { handleOf } from "../game/entities/handles";
import type { Tells } from "../game/messages/tells";
import type { Reach } from "../game/node/cluster";
import type { Groups } from "../game/node/groups";
import type { Zones } from "../game/zones/zones";
import type { Kick } from "../gen/ninegrid/cluster_pb";
import type { Post, Speech } from "../gen/ninegrid/posts_pb";
import { CHAT_CHANNELS } from "../protocol/built-in-messages";
import type { AccountSessions } from "../session/account-sessions";
import type { Entity, Message, PlayerEntity } from "../world/entity";
import { sightingOf } from "../world/sight";
import { admits } from "../world/visibility";
import { appendEnvelope, appendTell } from "./batch";
import { secrecyOf, visibilityOf } from "./descriptions";
import { type Body, type Exchange, TO_ALL } from "./exchange";
import type { Delivery, MessageLog } from "./message-log";
import type { Mirrors } from "./mirrors";
import type { Owners } from "./owners";
import type { Peers } from "./peers";
import { PublishedEntity } from "./published-entity";
import type { Publisher } from "./publisher";

type Content = Pick<Message, "id" | "body" | "compactBody" | "isUnreliable">;

export interface RouterGame extends HearingParts {
  readonly groups: Groups;
  readonly zones: Zones;
  readonly tells: Tells;
  readonly logins: AccountSessions;
}

interface RouterParts {
  readonly game: RouterGame;
  readonly exchange: Exchange;
  readonly peers: Peers;
  readonly publisher: Publisher;
  readonly mirrors: Mirrors;
  readonly owners: Owners;
  readonly messageLog: MessageLog;
}

/** The local players that a `Reach` selects. */
export function playersIn(
  { zone, group, ids }: Reach,
  { population, groups, zones }: RouterGame,
): Iterable<PlayerEntity> {
  if (ids?.length) return ids.flatMap((id: number) => [...(handleOf(population.find(id))?.recipients() ?? [])]);
  if (group !== undefined) return groups.members(group);
  return zone === undefined ? population.players : (zones.withId(zone)?.recipients() ?? []);
}

/** Carries messages, tells and kicks between nodes, in the order of the calls. It logs them for any player who is expected. */
export class MessageRouter {
  constructor(private readonly parts: RouterParts) {
    const { exchange } = parts;
    exchange.on("post", (post: Post) => this.deliver(post));
    exchange.on("kick", (kick: Kick) => this.deliverKick(kick));
  }

  listen(reach: Reach): Cancel {
    return this.parts.exchange.listen(subjectOf(reach));
  }

  post(reach: Reach, message: ChatMessage, visibility: Visibility = "all"): void {
    const { peers, game, exchange, publisher } = this.parts;
    const speech = message.line && { ...message.line, channel: CHAT_CHANNELS.indexOf(message.line.channel) };
    const postTo = (to: Reach): Body => {
      // The bus holds the message until it is sent, even if no local player gets it.
      game.world.outbox.countShared(message);
      return { case: "post", value: { ...contentOf(message), reach: to, secrecy: secrecyOf(visibility), speech } };
    };
    const idsByNode = new Map<number, number[]>();
    for (const id of reach.ids ?? [])
      for (const node of this.otherNodesOf(id)) idsByNode.getOrInsert(node, []).push(id);
    if (idsByNode.size > 0) {
      // In each node's next batch, which costs less than a bus message of its own.
      const recordsTo = publisher.beginMessage();
      for (const [node, ids] of idsByNode) appendEnvelope(recordsTo(node), exchange.encode(postTo({ ids })));
    } else if (reach.ids === undefined && peers.count > 0) this.send(subjectOf(reach), postTo(reach));
    this.logSent({ type: "post", reach, message, visibility }, reach.ids !== undefined);
  }

  postNearby(entity: Entity, message: Message): void {
    const { publisher, game, messageLog } = this.parts;
    const { published, cell, visibility } = entity;
    if (!(published instanceof PublishedEntity)) return;
    publisher.postNearby(published, message);
    if (published.listeners.length > 0) game.world.outbox.countShared(message);
    if (messageLog.isOpen && cell)
      this.logSent({ type: "nearby", message, visibility, cell, about: sightingOf(entity) }, true);
  }

  tell(target: number, name: string, body: Uint8Array): void {
    const { publisher } = this.parts;
    // A tell's handler may check where its sender stands.
    publisher.publishMoves();
    const recordsTo = publisher.beginMessage();
    for (const node of this.otherNodesOf(target)) appendTell(recordsTo(node), target, name, body);
    this.logSent({ type: "tell", target, name, body }, true);
  }

  kick(player: number, reason: string): void {
    const { publisher, exchange } = this.parts;
    const recordsTo = publisher.beginMessage();
    for (const node of this.otherNodesOf(player))
      appendEnvelope(recordsTo(node), exchange.encode({ case: "kick", value: { player, reason } }));
    this.logSent({ type: "kick", player, reason }, true);
  }

  kickAccount(account: string, reason: string): void {
    if (this.parts.peers.count > 0) this.send(TO_ALL, { case: "kick", value: { account, reason } });
    this.logSent({ type: "kick", account, reason }, false);
  }

  deliverNearby(id: number, message: Message, visibility: Visibility): void {
    const { game, mirrors, messageLog, exchange } = this.parts;
    game.world.outbox.makeRoom(message);
    const mirror = mirrors.find(id);
    mirror?.restrictTo(visibility);
    const { entity } = mirror ?? {};
    if (entity?.cell === undefined) return;
    game.world.sendNearby(entity, message, messageLog.whoHad(exchange.received));
    if (!messageLog.isOpen) return;
    const about = sightingOf(entity);
    messageLog.add(exchange.received, {
      type: "nearby",
      message,
      visibility: entity.visibility,
      cell: entity.cell,
      about,
    });
  }

  deliverTell(target: number, name: string, body: Uint8Array): void {
    const { game, messageLog, exchange } = this.parts;
    const entity = game.population.find(target);
    if (entity === undefined) messageLog.add(exchange.received, { type: "tell", target, name, body });
    else if (!messageLog.whoHad(exchange.received)?.has(target)) game.tells.accept(handleOf(entity), name, body);
  }

  deliverEnvelope(bytes: Uint8Array): void {
    this.parts.exchange.open(bytes);
  }

  private otherNodesOf(id: number): number[] {
    const { owners, exchange } = this.parts;
    return owners.nodesOf(id).filter((node: number) => node !== exchange.node);
  }

  private send(subject: string, body: Body): void {
    const { publisher, exchange } = this.parts;
    publisher.publishEvents();
    exchange.send(subject, body);
  }

  /** A message in a batch has not been given its serial yet. */
  private logSent(delivery: Delivery, isInBatch: boolean): void {
    const { messageLog, exchange } = this.parts;
    messageLog.add({ from: exchange.node, serial: (exchange.serial + Number(isInBatch)) >>> 0 }, delivery);
  }

  private deliver(post: Post): void {
    const { game, messageLog, exchange } = this.parts;
    const { reach, secrecy, speech } = post;
    const message = { ...contentOf(post), line: speech && lineOf(speech) };
    if (reach === undefined) return;
    game.world.outbox.makeRoom(message);
    const players = playersIn(reach, game);
    const visibility = visibilityOf(secrecy);
    const whoHad = messageLog.whoHad(exchange.received);
    const isForAll = players === game.population.players && visibility === "all" && whoHad === undefined;
    const mayGet = ({ id, groups }: PlayerEntity): boolean => admits(visibility, groups) && !whoHad?.has(id);
    messageLog.add(exchange.received, { type: "post", reach, message, visibility });
    postToListeners(message, isForAll ? undefined : [...players].filter(mayGet), game);
  }

  private deliverKick({ player, account, reason }: Kick): void {
    const { game, messageLog, exchange } = this.parts;
    messageLog.add(exchange.received, { type: "kick", player, account, reason });
    if (account === undefined) handleOf(game.population.find(player))?.kick(reason);
    else game.logins.endAll(account, { reason: "kicked", message: reason });
  }
}

function lineOf({ from, account, name, text, channel, group }: Speech): SpokenLine {
  return Object.freeze({ from, account, name, text, channel: CHAT_CHANNELS[channel] ?? "world", group });
}

/** Whether `playersIn` would list a player who is between nodes. */
export function reaches(
  { zone, group, ids }: Reach,
  player: { readonly id: number; readonly zone: number },
  isInGroup: (group: string) => boolean,
): boolean {
  if (ids?.length) return ids.includes(player.id);
  return group === undefined ? (zone ?? player.zone) === player.zone : isInGroup(group);
}

export function contentOf({ id, body, compactBody, isUnreliable }: Message): Content {
  return { id, body, compactBody, isUnreliable };
}

/** A group's name is hashed, since it may be any text and a subject may not. */
function subjectOf({ zone, group }: Reach): string {
  if (group !== undefined) return `group.${Bun.SHA256.hash(group, "hex").slice(0, 16)}`;
  return zone === undefined ? TO_ALL : `zone.${zone}`;
}
