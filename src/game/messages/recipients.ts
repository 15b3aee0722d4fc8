import type { DescMessage } from "@bufbuild/protobuf";
import type { EntityRef } from "../../api/entities";
import type { Group } from "../../api/game";
import type { Audience, SendOptions, TimerOwner } from "../../api/values";
import { checkText } from "../../base/checks";
import type { Cancel } from "../../base/clock";
import { BuiltInId, encodeChat, SERVER_PID } from "../../protocol/built-in-messages";
import { hasViewer, type Message, type PlayerEntity } from "../../world/entity";
import type { World } from "../../world/world";
import type { Cluster, Reach } from "../node/cluster";
import type { Groups } from "../node/groups";
import { type Population, refOf } from "../node/population";
import type { MessageCatalog } from "./catalog";

export interface AudienceParts {
  readonly world: World;
  readonly catalog: MessageCatalog;
  readonly cluster: Cluster;
}

/** Anything that a game can send to. */
export abstract class Recipients<Parts extends AudienceParts = AudienceParts> implements Audience {
  constructor(protected readonly parts: Parts) {}

  /** The recipients on this node. */
  abstract recipients(): Iterable<PlayerEntity>;

  /** The recipients on other nodes. Undefined if there can be none. */
  reach(): Reach | undefined {
    return undefined;
  }

  /** What a log or the console prints for the handle. Otherwise it would print the whole server. */
  abstract toJSON(): unknown;

  [Bun.inspect.custom](): unknown {
    return this.toJSON();
  }

  send(key: DescMessage | number, content: unknown, options?: SendOptions): void {
    this.deliver(this.parts.catalog.encode(key, content, options));
  }

  announce(text: string): void {
    this.deliver(serverLine(checkText("an announcement", text)));
  }

  protected async presentRecipients(): Promise<EntityRef[]> {
    const { cluster } = this.parts;
    const reach = this.reach();
    const remote = reach ? await cluster.players(reach) : [];
    const present = [...this.recipients()].filter((player: PlayerEntity) => player.stage === "present");
    // Both nodes of a transfer may name its player.
    return [...new Set([...present.map(refOf), ...remote])];
  }

  protected deliver(message: Message): void {
    const { cluster, world } = this.parts;
    const reach = this.reach();
    // With no reach, the message is for one local player, and counts toward that player's own queue limit.
    if (reach) world.outbox.checkRoom(message);
    this.deliverHere(message);
    if (reach) cluster.post(reach, message);
  }

  protected deliverHere(message: Message): void {
    const viewers = [...this.recipients()].map(({ viewer }: PlayerEntity) => viewer);
    this.parts.world.outbox.postToEach(viewers, message);
  }
}

/** The game, a zone or an entity: it can be sent to, and it owns timers. */
export abstract class Handle<Parts extends AudienceParts> extends Recipients<Parts> {
  protected abstract readonly timers: TimerOwner;

  after(delayMs: number, task: () => unknown): Cancel {
    return this.timers.after(delayMs, task);
  }

  every(periodMs: number, task: () => unknown): Cancel {
    return this.timers.every(periodMs, task);
  }
}

export interface ListParts extends AudienceParts {
  readonly groups: Groups;
  readonly population: Population;
}

export class GroupHandle extends Recipients<ListParts> implements Group {
  constructor(
    parts: ListParts,
    readonly name: string,
  ) {
    super(parts);
  }

  recipients(): Iterable<PlayerEntity> {
    return this.parts.groups.members(this.name);
  }

  override reach(): Reach {
    return { group: this.name };
  }

  toJSON(): unknown {
    return { group: this.name };
  }

  async players(): Promise<EntityRef[]> {
    return this.presentRecipients();
  }
}

export class PlayerList extends Recipients<ListParts> {
  constructor(
    parts: ListParts,
    private readonly ids: ReadonlySet<number>,
  ) {
    super(parts);
  }

  *recipients(): Iterable<PlayerEntity> {
    for (const id of this.ids) {
      const entity = this.parts.population.find(id);
      if (entity && hasViewer(entity)) yield entity;
    }
  }

  override reach(): Reach {
    return { ids: [...this.ids].filter((id: number) => id === id >>> 0) };
  }

  toJSON(): unknown {
    return { players: [...this.ids] };
  }
}

/** A chat line from the server itself. */
export function serverLine(text: string): Message {
  return { id: BuiltInId.broadcast, body: encodeChat(SERVER_PID, text) };
}
