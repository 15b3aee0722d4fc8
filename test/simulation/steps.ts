// The steps of a transfer, as they show on the bus and on the client's two connections.

import { FrameType } from "../../src/protocol/compact/frames";
import { CompactReader } from "../../src/protocol/compact/reader";
import type { Connection } from "../../src/transport/connection";
import type { SimulatedNode } from "../support/cluster";
import { stepOf } from "../support/transfers";
import type { Route } from "./route";

export const STEPS = [
  "offer",
  "redeem",
  "outline",
  "expecting",
  "ping",
  "pull",
  "handover",
  "prepared",
  "commit",
  "welcome",
  "end",
] as const;

export type Step = (typeof STEPS)[number];

/** A step's message, as it is being sent. */
export type Sending = { readonly step: Step; readonly node: SimulatedNode; lose(): void };

export class Steps {
  readonly taken: Step[] = [];
  private traps: { step: Step; spring(sending: Sending): void }[] = [];

  /** Calls `spring` once, inside the server's own call that sends the step's next message. */
  trap(step: Step, spring: (sending: Sending) => void) {
    this.traps.push({ step, spring });
  }

  disarm() {
    this.traps = [];
  }

  watchBus(node: SimulatedNode) {
    const lost = new WeakSet<Uint8Array>();
    node.link.drops = (payload) => lost.has(payload);
    node.link.alter = (payload) => {
      const step = stepOf(payload) as Step;
      if (STEPS.includes(step)) this.note({ step, node, lose: () => lost.add(payload) });
      return payload;
    };
  }

  /** A stream loses a frame only by losing all that follows it too. */
  watchStream(connection: Connection, route: Route, hasTicket: boolean) {
    const { node } = route;
    const write = connection.write.bind(connection);
    let isAwaited = hasTicket;
    const note = (step: Step) => this.note({ step, node, lose: () => route.cut() });
    function frame(type: number) {
      if (type === FrameType.transfer) note("offer");
      if (type === FrameType.ping && isAwaited) note("ping");
      if (type === FrameType.welcome && isAwaited) note("welcome");
      isAwaited &&= type !== FrameType.welcome;
    }
    const reader = new CompactReader(1 << 20, { frame, oversized() {} });
    connection.write = (bytes, start, end, isShared) => {
      reader.push(bytes.slice(start, end));
      write(bytes, start, end, isShared);
    };
    return connection;
  }

  private note(sending: Sending) {
    this.taken.push(sending.step);
    const { true: sprung = [], false: armed = [] } = Object.groupBy(this.traps, ({ step }) => step === sending.step);
    this.traps = armed;
    for (const { spring } of sprung) spring(sending);
  }
}
