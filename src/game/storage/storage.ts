import type { Change } from "../../accounts/attempt";
import { type Party, playerHasLeft } from "../../accounts/parties";
import type { EntityRef } from "../../api/entities";
import type { Kind } from "../../api/kinds";
import type { CharacterRef, RecordRef, SavedShape } from "../../api/saved";
import type { GameStorage, ListOptions, Participants, Transaction } from "../../api/storage";
import { checkKey } from "../../base/keys";
import { handleOf } from "../entities/handles";
import type { NpcHandle } from "../entities/npc";
import { PlayerHandle, savedShapeOf } from "../entities/player";
import type { Phase } from "../hooks/phase";
import type { Stopwatch } from "../hooks/stopwatch";
import { namedCharacter } from "./characters";
import { checkRecord, listRecords, readRecord } from "./records";
import { entityParty, type WorldPartyParts, zoneParty } from "./world-parties";

/** Reads any version as empty, so that a record which can no longer be read can still be deleted. */
const DISCARDING: SavedShape = { initial: () => ({}), version: 2 ** 31 - 1, migrate: () => ({}) };

export interface StorageParts extends WorldPartyParts {
  readonly phase: Phase;
  readonly stopwatch: Stopwatch;
}

/** The part of `Game` that reads and changes what is stored. */
export function storage(
  parts: StorageParts,
  playerKind: Kind,
): Record<keyof GameStorage, (...args: never[]) => unknown> {
  function character(account: string, name: string = ""): CharacterRef {
    if (account === "") throw new TypeError("an account cannot be empty");
    return { account: checkKey("an account", account), character: checkKey("a character's name", name) };
  }

  function playerParty(id: number): Party {
    const player = handleOf(parts.population.findPlayer(id));
    if (player) return player.savedCharacter();
    const remoteOwner = parts.cluster.storage.ownerOf(id);
    if (remoteOwner === undefined) throw playerHasLeft();
    return { remoteOwner, shape: savedShapeOf(playerKind) };
  }

  function partyOf(name: string, given: Participants[string]): Party {
    if (given instanceof PlayerHandle && !given.hasMovedAway) return given.savedCharacter();
    if (typeof given === "object" && given !== null) {
      if ("shape" in given) return given;
      if ("isPlayer" in given)
        return given.isPlayer ? playerParty(given.id) : entityParty(parts, name, given as EntityRef);
      if ("spawn" in given) return zoneParty(parts, parts.zones.checkAlive(given));
      if ("character" in given)
        return namedCharacter(parts, character(given.account, given.character), savedShapeOf(playerKind));
    }
    throw new TypeError(
      `"${name}" in a transaction must be a player, a character, a record, a zone or a persistent entity`,
    );
  }

  async function transact(participants: Participants, change: Change<unknown>): Promise<unknown> {
    const parties = Object.entries(participants).map(([name, given]) => [name, partyOf(name, given)] as const);
    // It runs after its caller has returned, so it is timed by itself.
    const hook = parts.stopwatch.callback("transaction", change);
    return parts.accounts.transactions.run(new Map(parties), (drafts, transaction) => hook.run(drafts, transaction));
  }

  return {
    character,
    transact,
    read: async (record: RecordRef) => readRecord(parts, checkRecord("read", record)),
    listRecords: (collection: (key: string) => RecordRef, options: ListOptions = {}) =>
      listRecords(parts, collection, options),
    async deleteRecord(given: RecordRef): Promise<void> {
      const record = { ...checkRecord("deleteRecord", given), shape: DISCARDING };
      await transact({ record }, (drafts: Record<string, object>, { deleteRecord }: Transaction) =>
        deleteRecord(drafts.record ?? {}),
      );
    },
    onSpawn(kind: Kind, run: (entity: NpcHandle) => unknown): void {
      parts.phase.checkDefining("onSpawn hook");
      parts.kinds.add(kind);
      if (kind === playerKind) throw new TypeError("onSpawn is for server entities: for players, use onJoin");
      parts.zoneLoader.learn(kind);
      parts.spawnHooks.add(kind.name, parts.stopwatch.registered(`onSpawn hook for "${kind.name}"`, run));
    },
  };
}
