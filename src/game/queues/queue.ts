import { create } from "@bufbuild/protobuf";
import type { EntityRef, Player } from "../../api/entities";
import type { Queue } from "../../api/queues";
import { Refusal } from "../../api/refusal";
import { checkKeys } from "../../base/checks";
import { type Ticket, TicketSchema } from "../../gen/ninegrid/queues_pb";
import { PlayerHandle } from "../entities/player";
import { GroupHandle } from "../messages/recipients";
import type { Parties } from "./parties";
import type { QueueRules } from "./rules";
import { GONE, type Waits } from "./waits";

/** See `Queue` in the API. */
export function queueHandle(name: string, rules: QueueRules, waits: Waits, parties: Parties): Queue {
  function ticketFor(players: number[], rating: number): Ticket {
    if (players.length === 0) throw new Refusal("The party is empty.");
    if (players.length > rules.maxPlayers) throw new Refusal(`A party may have at most ${rules.maxPlayers} players.`);
    return create(TicketSchema, { id: crypto.randomUUID(), queue: name, rating, players });
  }

  return {
    name,
    async join(who, options = {}): Promise<void> {
      checkKeys("join's options", options, ["rating"]);
      const rating = checkRating(name, rules, options.rating);
      const ticket = ticketFor(who instanceof GroupHandle ? await parties.membersOf(who.name) : idsOf(who), rating);
      try {
        // This node comes last, so that a ticket is not whole, and cannot be matched, while its join may still fail.
        const answers = await parties.askOwners(ticket.players, (players) => ({
          case: "add",
          value: { ticket, players },
        }));
        if (answers === undefined) throw new Refusal(GONE);
      } catch (error) {
        waits.drop(ticket.id, "");
        void parties.dropElsewhere(ticket.id, ticket.players, "");
        throw error;
      }
    },
    async leave(player: Player): Promise<boolean> {
      if (!(player instanceof PlayerHandle))
        throw new TypeError("leave takes a player that this node owns, as a handler gets it, and not a reference");
      const value = { player: player.id, queue: name };
      if (!player.hasMovedAway) return waits.leave(value.player, name);
      const answers = await parties.askOwners([player.id], () => ({ case: "leave", value }));
      return answers?.[0]?.hasLeft ?? false;
    },
  };
}

function idsOf(who: Parameters<Queue["join"]>[0]): number[] {
  const given: Partial<EntityRef>[] = Symbol.iterator in Object(who) ? [...(who as EntityRef[])] : [who as EntityRef];
  if (!given.every((each) => each?.isPlayer === true))
    throw new TypeError("join takes a player, a list of players, or a group from game.group");
  return [...new Set(given.map(({ id }) => Number(id)))];
}

function checkRating(name: string, { ratingRange }: QueueRules, rating: number | undefined): number {
  if (ratingRange && !Number.isFinite(rating))
    throw new TypeError(`the queue "${name}" has a ratingRange, so join needs a finite rating, not ${rating}`);
  if (!ratingRange && rating !== undefined)
    throw new TypeError(`the queue "${name}" has no ratingRange, so a rating would be ignored`);
  return rating ?? 0;
}
