import type { DescMessage } from "@bufbuild/protobuf";
import type { EntityRef } from "../../api/entities";
import type { Group } from "../../api/game";
import type { Audience, SendOptions } from "../../api/values";
import type { PlayerEntity } from "../../world/entity";
import type { Message } from "../../world/viewer";
import { checkText } from "../arguments";
import { serverLine } from "../chat";
import { handleOf } from "../population";
import type { Runtime } from "../runtime";

/** Anything that a game can send to. */
export abstract class Recipients implements Audience {
  constructor(protected readonly runtime: Runtime) {}

  abstract recipients(): Iterable<PlayerEntity>;

  /** What a log or the console shows, in place of the whole server behind the handle. */
  abstract toJSON(): unknown;

  [Bun.inspect.custom](): unknown {
    return this.toJSON();
  }

  send(key: DescMessage | number, content: unknown, options?: SendOptions): void {
    this.deliver(this.runtime.catalog.encode(key, content, options));
  }

  announce(text: string): void {
    this.deliver(serverLine(checkText("an announcement", text)));
  }

  protected presentRecipients(): EntityRef[] {
    return [...this.recipients()]
      .filter((player: PlayerEntity) => player.stage === "present")
      .map((player: PlayerEntity) => handleOf(player).ref);
  }

  protected deliver(message: Message): void {
    for (const player of this.recipients()) this.runtime.world.mail.post(player.viewer, message);
  }
}

export class GroupHandle extends Recipients implements Group {
  constructor(
    runtime: Runtime,
    readonly name: string,
  ) {
    super(runtime);
  }

  recipients(): Iterable<PlayerEntity> {
    return this.runtime.groups.members(this.name);
  }

  toJSON(): unknown {
    return { group: this.name };
  }

  async players(): Promise<EntityRef[]> {
    return this.presentRecipients();
  }
}

export class PlayerList extends Recipients {
  constructor(
    runtime: Runtime,
    private readonly ids: ReadonlySet<number>,
  ) {
    super(runtime);
  }

  *recipients(): Iterable<PlayerEntity> {
    for (const id of this.ids) yield* this.runtime.population.find(id)?.recipients() ?? [];
  }

  toJSON(): unknown {
    return { players: [...this.ids] };
  }
}
