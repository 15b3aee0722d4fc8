// The last step of a transfer, on whichever node gets the player: the new one, or the old one after a failure.

import { messageOf } from "../../base/errors";
import { postToListeners } from "../../game/chat/hearing";
import type { PlayerHandle } from "../../game/entities/player";
import type { Description } from "../../gen/ninegrid/entities_pb";
import type { PlayerState } from "../../gen/ninegrid/transfer_pb";
import type { Entity, PlayerEntity } from "../../world/entity";
import { inSight } from "../../world/grid";
import { admits } from "../../world/visibility";
import type { Delivery } from "../message-log";
import { contentOf, reaches } from "../message-router";
import type { Mirror } from "../mirror";
import type { TransferGame, TransferParts } from "./parts";

/** Turns a mirror into the player, and gives it what it has missed. The caller runs onIn. */
export function settle(
  player: PlayerHandle,
  mirror: Mirror,
  { groups, tells, seen, wait }: PlayerState,
  missed: readonly Delivery[],
  { game, mirrors, crossings }: TransferParts,
  skewMs: number = 0,
): void {
  const { world, viewHooks, population, zones } = game;
  // View hooks go by what has changed since the last flush, and that must be nothing.
  if (viewHooks.hasHooks) world.outbox.flushNow();
  mirrors.release(mirror);
  player.transferIn(mirror.entity, mirror.ref, groups);
  crossings.noteArrival(player.id);
  if (wait) game.queues.waits.transferIn(player, wait, skewMs);
  function entityOf(other: Description): Entity {
    const known = population.find(other.id) ?? mirrors.find(other.id)?.entity;
    if (known) return known;
    const made = mirrors.of(other, player.zone);
    made.learn(other, player.zone);
    return made.entity;
  }
  viewHooks.catchUp(player.entity, seen.map(entityOf));
  const unhandled = tells.map(({ type, body }): Delivery => ({ type: "tell", target: player.id, name: type, body }));
  for (const delivery of [...unhandled, ...missed]) {
    try {
      deliver(delivery, player, game);
    } catch (error) {
      game.log("error", "a transferred player missed a message", { player: player.id, detail: messageOf(error) });
    }
  }
  // Its zone may have been destroyed, or a door closed on it, while it was on no node.
  if (player.zone.exists) player.leaveDoors();
  else player.enter(zones.main);
}

/** Does nothing if it was not for this player. */
function deliver(delivery: Delivery, player: PlayerHandle, game: TransferGame): void {
  const { entity, id, account } = player;
  if (delivery.type === "tell") {
    if (delivery.target === id) game.tells.accept(player, delivery.name, delivery.body);
  } else if (delivery.type === "kick") {
    if (delivery.account === undefined ? delivery.player === id : delivery.account === account)
      player.kick(delivery.reason);
  } else if (admits(delivery.visibility, entity.groups)) {
    const content = contentOf(delivery.message);
    const isInGroup = (group: string): boolean => entity.groups.has(group);
    if (delivery.type === "post" && reaches(delivery.reach, { id, zone: player.zone.id }, isInGroup))
      postToListeners({ ...content, line: delivery.message.line }, [entity], game);
    if (delivery.type === "nearby" && wasInView(delivery, entity))
      game.world.outbox.post(entity.viewer, { ...content, about: { ...delivery.about, wasShown: true } });
  }
}

function wasInView({ about, cell }: Delivery & { type: "nearby" }, player: PlayerEntity): boolean {
  const { seenFrom } = about.entity.replication;
  return seenFrom === "nearby" ? inSight(cell, player.cell) : seenFrom === "world" || cell.grid === player.grid;
}
