import type { Accounts } from "../accounts/accounts";
import type { EntityRef } from "../api/entities";
import { messageOf } from "../base/errors";
import type { Incidents } from "../base/incidents";
import type { Cluster, Reach } from "../game/node/cluster";
import { refOf } from "../game/node/population";
import type { ZoneHandle } from "../game/zones/zone";
import type { Answer } from "../gen/ninegrid/cluster_pb";
import type { Description } from "../gen/ninegrid/entities_pb";
import type { Entity } from "../world/entity";
import { type DescriptionInit, describe } from "./descriptions";
import type { Expectations } from "./expectations";
import { playersIn, type RouterGame } from "./message-router";
import type { Mirrors } from "./mirrors";
import type { Owners } from "./owners";
import type { Rpc } from "./rpc";

export interface FinderParts extends RouterGame {
  readonly accounts: Accounts;
  readonly incidents: Incidents;
}

/** Finds entities that may be anywhere, by asking their owners. */
export class Finder {
  constructor(
    private readonly game: FinderParts,
    private readonly rpc: Rpc,
    private readonly owners: Owners,
    private readonly mirrors: Mirrors,
    expectations: Expectations,
  ) {
    const { population, logins } = game;
    rpc.answer("entity", (id: number) => {
      const entity = population.find(id);
      return { entities: describePresent([entity]), isMoving: entity === undefined && owners.isMoving(id) };
    });
    rpc.answer("players", (reach: Reach) => ({
      entities: [...describePresent([...playersIn(reach, game)]), ...expectations.in(reach)],
    }));
    rpc.answer("headCounts", (type: string) => {
      const occupied = game.zones.all.filter((zone: ZoneHandle) => zone.type === type && zone.playerCount > 0);
      return { headCounts: Object.fromEntries(occupied.map(({ id, playerCount }: ZoneHandle) => [id, playerCount])) };
    });
    rpc.answer("account", (account: string) => ({
      entities: [
        ...describePresent([population.findPlayer(game.accounts.playerIdOf(account))]),
        ...expectations.ofAccount(account),
      ],
      clients: logins.clientsOf(account),
    }));
  }

  async find(id: number): Promise<EntityRef | undefined> {
    const known = this.mirrors.find(id);
    if (known?.feed) return known.ref;
    const { answer } = (id === id >>> 0 && (await this.owners.ask(id, { case: "entity", value: id }))) || {};
    if (answer?.entities.length === 0 && !known?.feed) known?.end();
    return answer && this.refsIn([answer])[0];
  }

  async findAccount(account: string): ReturnType<Cluster["findAccount"]> {
    const { answers } = await this.rpc.askAll({ case: "account", value: account });
    return { player: this.refsIn(answers)[0], clients: answers.flatMap(({ clients }: Answer) => clients) };
  }

  async players(reach: Reach): Promise<EntityRef[]> {
    return this.refsIn((await this.rpc.askAll({ case: "players", value: reach })).answers);
  }

  async headCounts(type: string): ReturnType<Cluster["headCounts"]> {
    const { answers } = await this.rpc.askAll({ case: "headCounts", value: type });
    return answers.map(({ headCounts }: Answer) => headCounts);
  }

  private refsIn(answers: readonly Answer[]): EntityRef[] {
    return this.refsOf(answers.flatMap(({ entities }: Answer) => entities));
  }

  /** Brings the mirrors of the described entities up to date. */
  refsOf(descriptions: readonly Description[]): EntityRef[] {
    return descriptions.flatMap((description: Description): EntityRef | [] => {
      const zone = this.game.zones.withId(description.zone);
      // It may have been transferred here since.
      const local = description.isPlayer && this.game.population.findPlayer(description.id);
      if (local) return refOf(local);
      if (zone === undefined) return [];
      try {
        const mirror = this.mirrors.of(description, zone);
        mirror.learn(description, zone);
        return mirror.ref;
      } catch (error) {
        this.game.incidents.report("bad-bus-message", { detail: messageOf(error) });
        return [];
      }
    });
  }
}

export function describePresent(entities: readonly (Entity | undefined)[]): DescriptionInit[] {
  return entities.flatMap((entity: Entity | undefined) => (entity?.stage === "present" ? describe(entity) : []));
}
