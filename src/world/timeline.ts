export interface TimelineMember {
  /** Its place in the timeline's lists. Only the timeline sets this. */
  timelineIndex: number;
}

/**
 * The time at which the positions of some moving entities are read, and when each of them next needs attention. The
 * time stands still between advances, so a handler sees nothing move.
 */
export class Timeline<Member extends TimelineMember> {
  timeMs: number = 0;
  private readonly members: Member[] = [];
  /** Apart from the members, so that an advance reads one block of memory. */
  private readonly dueAtMs: number[] = [];

  constructor(
    /** The least time between two steps, for a viewer that is sent every step. */
    private readonly minStepMs: number,
    /** Called when the first member is added. */
    private readonly wake: () => void,
  ) {}

  get isEmpty(): boolean {
    return this.members.length === 0;
  }

  /** When a member whose motion starts at `startMs` is due for a step. */
  nextStepMs(startMs: number): number {
    return Math.max(this.timeMs, startMs) + this.minStepMs;
  }

  /** The member is due at the next advance. */
  add(member: Member): void {
    member.timelineIndex = this.members.push(member) - 1;
    this.dueAtMs.push(Number.NEGATIVE_INFINITY);
    if (member.timelineIndex === 0) this.wake();
  }

  schedule(member: Member, dueAtMs: number): void {
    this.dueAtMs[member.timelineIndex] = dueAtMs;
  }

  remove({ timelineIndex }: Member): void {
    const last = this.members.pop();
    const lastDueAtMs = this.dueAtMs.pop() ?? 0;
    if (last === undefined || last.timelineIndex === timelineIndex) return;
    last.timelineIndex = timelineIndex;
    this.members[timelineIndex] = last;
    this.dueAtMs[timelineIndex] = lastDueAtMs;
  }

  /** `handle` must schedule or remove the member that it is given, and touch no other. */
  advance(timeMs: number, handle: (member: Member) => void): void {
    const { members, dueAtMs } = this;
    this.timeMs = timeMs;
    // Backwards, since a removal fills its gap from the end.
    for (let index = members.length - 1; index >= 0; index--) {
      const member = (dueAtMs[index] ?? 0) <= timeMs ? members[index] : undefined;
      if (member) handle(member);
    }
  }
}
