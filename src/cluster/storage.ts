import type { RemoteOwner } from "../accounts/parties";
import type { CharacterRef } from "../api/saved";
import { messageOf } from "../base/errors";
import type { Holder, RemoteStorage, Removable } from "../game/node/remote-storage";
import type { PersistentEntities } from "../game/storage/persistent-entities";
import type { ZoneOpening } from "../gen/ninegrid/transactions_pb";
import { Adoption, type AdoptionGame, type AdoptionParts } from "./adoption";
import type { Expectations } from "./expectations";
import type { Owners } from "./owners";
import type { Rpc } from "./rpc";
import { TransactionRpc, type TransactionRpcParts } from "./transaction-rpc";

export interface StorageGame extends TransactionRpcParts, AdoptionGame {
  readonly persistence: PersistentEntities;
}

/** See `RemoteStorage`. It also answers the other nodes' questions. */
export class ClusterStorage implements RemoteStorage {
  readonly adoption: Adoption;
  private readonly transactions: TransactionRpc;

  constructor(
    game: StorageGame,
    private readonly parts: AdoptionParts & {
      readonly rpc: Rpc;
      readonly owners: Owners;
      readonly expectations: Expectations;
    },
  ) {
    const { rpc, owners, expectations } = parts;
    const { persistence } = game;
    // The writer logs a failed write, and tries it again.
    const whenEnded = (work: Promise<void>): Promise<object> => work.catch((): void => {}).then(() => ({}));
    this.adoption = new Adoption(game, parts);
    this.transactions = new TransactionRpc(game, rpc, owners, expectations);
    rpc.answer("offer", async (id: number) => ({
      offer: await persistence.offer(id).catch((error: unknown) => ({ error: String(messageOf(error)) })),
    }));
    rpc.answer("verify", (id: number) => whenEnded(persistence.verify(id)));
    rpc.answer("opening", ({ name, id }: ZoneOpening) => whenEnded(persistence.handOver(name, id)));
  }

  get holder(): Holder | undefined {
    return this.parts.lease.term;
  }

  ownerOf(player: number): RemoteOwner | undefined {
    return this.transactions.ownerOf(player);
  }

  /** A node that has lost its peers would otherwise take their characters for abandoned. */
  async findCharacter(character: CharacterRef): ReturnType<RemoteStorage["findCharacter"]> {
    const found = await this.transactions.findCharacter(character);
    return found === "nowhere" && !this.parts.lease.knowsPeers ? "unknown" : found;
  }

  async offer(entity: number): Promise<Removable | undefined> {
    const owner = this.parts.peers.ownerOf(entity);
    if (owner === undefined) return undefined;
    const answer = await this.parts.rpc.ask(owner, { case: "offer", value: entity });
    if (answer === undefined) throw new Error("its node did not answer");
    if (answer.offer?.error) throw new Error(answer.offer.error);
    return answer.offer;
  }

  async verify(entity: number): Promise<void> {
    const owner = this.parts.peers.ownerOf(entity);
    if (owner !== undefined) await this.parts.rpc.ask(owner, { case: "verify", value: entity });
  }

  /** No node can have an entity in a zone that is new. One that does not answer is fenced out by the claim. */
  async formerHolders(
    { id, name }: { readonly id: number; readonly name: string },
    isNew: boolean,
  ): Promise<string[] | undefined> {
    if (!isNew) return (await this.adoption.deadHoldersIn([name])).get(name) ?? [];
    await this.parts.rpc.askAll({ case: "opening", value: { name, id } });
    return undefined;
  }
}
