import * as z from "zod";
import type { Accounts } from "../accounts/accounts";
import type { LoadedCharacter } from "../accounts/loaded-character";
import type { RemoteOwner } from "../accounts/parties";
import type { LockReply } from "../accounts/remote-locks";
import type { CharacterRef } from "../api/saved";
import { isJsonObject, parseJson } from "../base/json";
import { handleOf } from "../game/entities/handles";
import type { Population } from "../game/node/population";
import type { RemoteStorage } from "../game/node/remote-storage";
import type { Answer } from "../gen/ninegrid/cluster_pb";
import type { CharacterName, Participant } from "../gen/ninegrid/transactions_pb";
import type { Expectations } from "./expectations";
import type { Owners } from "./owners";
import type { Rpc } from "./rpc";

const LOCK_REPLY: z.ZodType<LockReply> = z.union([
  z.enum(["busy", "left"]),
  z.object({
    lease: z.object({ account: z.string(), character: z.string(), fence: z.number() }).optional(),
    data: z.object({ version: z.number(), json: z.string().refine(isJsonOfObject) }),
    place: z.object({ zone: z.string(), x: z.number(), y: z.number(), z: z.number(), facing: z.number() }).nullable(),
  }),
]);

export interface TransactionRpcParts {
  readonly population: Population;
  readonly accounts: Accounts;
}

/** Locks a player's saved data for a transaction on another node, and unlocks it with the result. */
export class TransactionRpc {
  constructor(
    { population, accounts }: TransactionRpcParts,
    private readonly rpc: Rpc,
    private readonly owners: Owners,
    expectations: Expectations,
  ) {
    const { remoteLocks } = accounts;
    const characterOf = ({ player, account }: Participant): LoadedCharacter | undefined => {
      if (account === undefined) return handleOf(population.findPlayer(player))?.loaded;
      return accounts.playerIdOf(account) === player ? accounts.characterOf(account) : undefined;
    };
    rpc.answer("character", ({ account, character }: CharacterName) => {
      const loaded = accounts.characterOf(account);
      if (loaded?.lease?.character === character) return { player: loaded.owner?.playerId ?? 0 };
      return accounts.isLoggingIn(account) || expectations.ofAccount(account).length > 0 ? { player: 0 } : {};
    });
    rpc.answer("lock", async (asked: Participant) => {
      const reply = await remoteLocks.lock(asked.player, () => characterOf(asked), asked.receipt);
      return { lock: JSON.stringify(reply), isMoving: reply === "left" && owners.isMoving(asked.player) };
    });
    rpc.answer("reserve", (asked: Participant) => {
      remoteLocks.reserve(asked.player, characterOf(asked), asked.receipt);
      return {};
    });
    rpc.answer("unreserve", ({ player, receipt }: Participant) => {
      remoteLocks.unreserve(player, receipt);
      return {};
    });
    rpc.answer("unlock", ({ player, receipt, data }: Participant) => {
      // If this throws, the lock expires, and the store says whether the transaction committed.
      if (data !== undefined && !isJsonOfObject(data)) throw new TypeError("saved data must be a JSON object");
      remoteLocks.unlock(player, receipt, data);
      return {};
    });
  }

  async findCharacter({ account, character }: CharacterRef): ReturnType<RemoteStorage["findCharacter"]> {
    const { answers, isComplete } = await this.rpc.askAll({ case: "character", value: { account, character } });
    const players = answers.flatMap(({ player }: Answer) => player ?? []);
    const player = players.find((id: number) => id !== 0);
    if (player !== undefined) return this.ownerOf(player, account) ?? "unknown";
    return isComplete && players.length === 0 ? "nowhere" : "unknown";
  }

  /** It follows the player through transfers, even to this node. */
  ownerOf(player: number, account?: string): RemoteOwner | undefined {
    const { rpc, owners } = this;
    if (owners.ownerOf(player) === undefined) return undefined;
    const reserving = new Set<number>();
    let locking: number | undefined;
    return {
      id: player,
      reserve(receipt: string): void {
        for (const node of owners.nodesOf(player)) {
          reserving.add(node);
          void rpc.ask(node, { case: "reserve", value: { player, receipt } });
        }
      },
      unreserve(receipt: string): void {
        for (const node of reserving) void rpc.ask(node, { case: "unreserve", value: { player, receipt } });
      },
      async lock(receipt: string, timeoutMs: number): Promise<LockReply | undefined> {
        const lock = { case: "lock", value: { player, receipt, account } } as const;
        const reply = await owners.ask(player, lock, timeoutMs);
        locking = reply?.node;
        return reply && LOCK_REPLY.safeParse(parseJson(reply.answer.lock)).data;
      },
      unlock: async (receipt: string, data: string | undefined): Promise<boolean> =>
        locking !== undefined &&
        (await rpc.ask(locking, { case: "unlock", value: { player, receipt, data } })) !== undefined,
    };
  }
}

function isJsonOfObject(json: string): boolean {
  return isJsonObject(parseJson(json));
}
