import type { Clock } from "../../base/clock";
import { messageOf } from "../../base/errors";
import type { ZonePlan } from "../../game/node/cluster";
import type { ZoneHandle } from "../../game/zones/zone";
import type { Rpc } from "../rpc";
import type { ZoneDirectory } from "../zone-directory";

/** How long a zone that was created for another node is kept from expiring, so that its players can enter. */
const ENTRY_MS: number = 2000;

interface DelegationParts {
  readonly clock: Clock;
  readonly rpc: Rpc;
  readonly directory: ZoneDirectory;
  create(plan: ZonePlan): Promise<ZoneHandle>;
}

/** Asks other nodes to create zones, and creates those that they ask for. */
export class Delegation {
  /** The names of the zones that this node is asking for. */
  private readonly asked: Set<string> = new Set();

  constructor(private readonly parts: DelegationParts) {
    parts.rpc.answer("createZone", async (json: string) => ({ setUp: await this.answer(json) }));
  }

  /** False if the node declines. With no answer in time it may still be creating the zone. Rejects if the set-up fails. */
  async ask(node: number, plan: ZonePlan): Promise<boolean> {
    this.asked.add(plan.name);
    const answer = await this.parts.rpc.ask(node, { case: "createZone", value: JSON.stringify(plan) });
    this.asked.delete(plan.name);
    if (answer?.setUp?.failure) throw new Error(answer.setUp.failure);
    return !answer?.setUp?.isDeclined;
  }

  private async answer(json: string): Promise<{ readonly failure?: string; readonly isDeclined?: boolean }> {
    const { directory, clock, create } = this.parts;
    // This node may lack the level. It logs that when the asker announces the zone.
    const plan = await directory.readPlan(json).catch((): void => {});
    // Two nodes that asked each other for one zone would wait for each other.
    if (plan === undefined || this.asked.has(plan.name)) return { isDeclined: true };
    try {
      const zone = await create(plan);
      zone.hold();
      clock.after(ENTRY_MS, () => zone.release());
      return {};
    } catch (error) {
      return { failure: String(messageOf(error)) };
    }
  }
}
