// When a player can leave its node.

import type { Accounts } from "../../accounts/accounts";
import type { Chat } from "../chat/chat";
import type { PlayerHandle } from "../entities/player";
import type { ChangeHooks } from "../hooks/change-hooks";
import type { Queues } from "../queues/queues";

export interface ReadinessParts {
  readonly accounts: Accounts;
  readonly chat: Chat;
  readonly queues: Queues;
  readonly stateChanges: ChangeHooks;
  readonly zoneChanges: ChangeHooks;
}

/** False while something that may last keeps it here. */
export function mayTransfer(player: PlayerHandle): boolean {
  return player.exists && !player.isPinned && !player.isLoading && player.transferLink?.isReady === true;
}

/** Nothing is under way that could not follow it. These all end by themselves, and soon. */
export function isIdle(player: PlayerHandle, parts: ReadinessParts): boolean {
  const { accounts, chat, queues, stateChanges, zoneChanges } = parts;
  const hasHooksDue = stateChanges.isDue(player) || zoneChanges.isDue(player);
  const isBusy = !player.isIdle || player.isPushed || hasHooksDue || chat.budget.hasLinesOf(player.id);
  const isInMatch = queues.waits.ofPlayer(player.id)?.hold !== undefined;
  return !isBusy && !isInMatch && accounts.isIdle(player.id, player.loaded);
}
