import type { EntityRef } from "../api/entities";
import { messageOf } from "../base/errors";
import type { Cluster, Reach } from "../game/cluster";
import type { Runtime } from "../game/runtime";
import type { Answer, Description } from "../gen/ninegrid/cluster_pb";
import type { Entity } from "../world/entity";
import { type Draft, describe } from "./descriptions";
import type { Mirrors } from "./mirrors";
import type { Peers } from "./peers";
import { playersIn } from "./postman";
import type { Questions } from "./questions";

/** Finds entities that may be anywhere, by asking their owners. */
export class Finder {
  constructor(
    private readonly runtime: Runtime,
    private readonly questions: Questions,
    private readonly peers: Peers,
    private readonly mirrors: Mirrors,
  ) {
    const { population, logins } = runtime;
    questions.answer("entity", (id: number) => ({ entities: describePresent([population.find(id)?.entity]) }));
    questions.answer("players", (reach: Reach) => ({ entities: describePresent([...playersIn(reach, runtime)]) }));
    questions.answer("account", (account: string) => ({
      entities: describePresent([runtime.playerOf(account)?.entity]),
      clients: logins.clientsOf(account),
    }));
  }

  async find(id: number): Promise<EntityRef | undefined> {
    const known = this.mirrors.find(id);
    if (known?.feed) return known.ref;
    const owner = this.peers.ownerOf(id);
    const answer =
      owner !== undefined && id === id >>> 0
        ? await this.questions.ask(owner, { case: "entity", value: id })
        : undefined;
    if (answer?.entities.length === 0 && !known?.feed) known?.end();
    return answer && this.refsIn([answer])[0];
  }

  async findAccount(account: string): ReturnType<Cluster["findAccount"]> {
    const { answers } = await this.questions.askAll({ case: "account", value: account });
    return { player: this.refsIn(answers)[0], clients: answers.flatMap(({ clients }: Answer) => clients) };
  }

  async players(reach: Reach): Promise<EntityRef[]> {
    return this.refsIn((await this.questions.askAll({ case: "players", value: reach })).answers);
  }

  private refsIn(answers: readonly Answer[]): EntityRef[] {
    return answers
      .flatMap(({ entities }: Answer) => entities)
      .flatMap((description: Description): EntityRef | [] => {
        const zone = this.runtime.zones.withId(description.zone);
        if (zone === undefined) return [];
        try {
          const mirror = this.mirrors.of(description, zone);
          mirror.learn(description, zone);
          return mirror.ref;
        } catch (error) {
          this.runtime.incidents.report("bad-bus-message", { detail: messageOf(error) });
          return [];
        }
      });
  }
}

function describePresent(entities: readonly (Entity | undefined)[]): Draft[] {
  return entities.flatMap((entity: Entity | undefined) => (entity?.stage === "present" ? describe(entity) : []));
}
