import type { Accept, Connection, Receiver } from "../../src/transport/connection";
import { ClassicView, type Event } from "./classic";

const SECTIONS = { id: 0, inView: 0, appeared: 0, chat: 1, action: 1, other: 1, moved: 2, left: 3 };

/** A client on an in-memory connection. It sees each write alone, and notes any that breaks a rule. */
export class CheckingClient extends ClassicView implements Connection {
  readonly writes: Buffer[] = [];
  state: "open" | "closed" | "aborted" = "open";
  /** While set, writes pile up unread. */
  stalled = false;
  queuedBytes = 0;
  private readonly receiver: Receiver;

  constructor(
    accept: Accept,
    readonly address = "192.0.2.1",
  ) {
    super();
    this.receiver = accept(this);
  }

  send(...frames: Uint8Array[]) {
    this.receiver.receive(Buffer.concat(frames));
  }

  write(bytes: Uint8Array, start: number, end: number) {
    if (this.state !== "open") return;
    if (this.stalled) {
      this.queuedBytes += end - start;
      return;
    }
    const write = Buffer.from(bytes.subarray(start, end));
    const known = new Set(this.view.keys());
    this.writes.push(write);
    this.checkWrite(this.read(write), known);
  }

  close() {
    this.finish("closed");
  }

  abort() {
    this.queuedBytes = 0;
    this.finish("aborted");
  }

  private finish(state: "closed" | "aborted") {
    if (this.state !== "open") return;
    this.state = state;
    this.receiver.closed("connection closed");
  }

  private checkWrite(events: Event[], known: Set<number>) {
    const require = (holds: boolean, rule: string) => holds || this.faults.push(rule);
    const pids = (type: string) =>
      events.flatMap((event) => (event.type === type && "pid" in event ? [event.pid] : []));
    const lists = events.flatMap((event) => (event.type === "inView" ? [event.players.map(({ pid }) => pid)] : []));
    const others = pids("appeared").filter((pid) => pid !== this.id);
    const announced = [...others, ...lists.flat()];
    const sections = events.map(({ type }) => SECTIONS[type]);

    require(events.length > 0 && !this.isMidFrame, "a write holds whole frames");
    require(lists.length <= 1, "a write holds at most one 202");
    require(others.length < 2 ||
      (events[0]?.type === "inView" &&
        others.every((pid) => lists[0]?.includes(pid))), "two or more appearances follow a 202 that lists them");
    require(!pids("left").some((pid) => announced.includes(pid)), "no id both leaves and appears in a write");
    require(!announced.some((pid) => known.has(pid)), "no one in view is announced again");
    require(new Set(pids("moved")).size === pids("moved").length, "moves collapse within a write");
    require(sections.join() === sections.toSorted().join(), "a write runs: appearances, messages, moves, leaves");
  }
}
