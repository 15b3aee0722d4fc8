import type { SpokenLine } from "../../api/chat";
import type { Player } from "../../api/entities";
import { isPending } from "../../base/eventually";
import type { Message, PlayerEntity, Viewer } from "../../world/entity";
import type { World } from "../../world/world";
import type { Faults } from "../hooks/faults";
import type { Hooks } from "../hooks/hooks";
import type { Population } from "../node/population";

/** It has `line` if it is an entity's chat line, in a game with onHear rules. */
export interface ChatMessage extends Message {
  readonly line?: SpokenLine;
}

export interface HearingParts {
  readonly world: World;
  readonly population: Population;
  readonly hooks: Hooks;
  readonly faults: Faults;
}

/** Posts to some of this node's players, or with no list to all. A chat line goes only to those whom the onHear rules let hear it. */
export function postToListeners(
  message: ChatMessage,
  listeners: readonly PlayerEntity[] | undefined,
  parts: HearingParts,
): void {
  const { world, population } = parts;
  const { line } = message;
  let hearers = listeners;
  if (line) {
    const asked = listeners ?? [...population.players];
    const allowed = asked.filter((listener: PlayerEntity) => mayHear(listener, line, parts));
    // A line that nobody refuses is still one broadcast.
    if (allowed.length < asked.length) hearers = allowed;
  }
  if (hearers === undefined) world.outbox.postToAll(message);
  else world.outbox.postToEach(viewersOf(hearers), message);
}

function viewersOf(listeners: readonly PlayerEntity[]): Viewer[] {
  return listeners.filter(isHere).map(({ viewer }: PlayerEntity) => viewer);
}

/** A line may wait for its turn while a listener leaves, or is transferred. */
function isHere({ stage, isMirror }: PlayerEntity): boolean {
  return stage !== "gone" && !isMirror;
}

/** A rule that fails withholds the line, since it may be a block list's. */
function mayHear(listener: PlayerEntity, line: SpokenLine, { hooks, faults }: HearingParts): boolean {
  const { id, handle } = listener;
  if (id === line.from || !isHere(listener)) return true;
  for (const rule of hooks.hear) {
    try {
      const verdict = rule.run(handle as Player, line);
      if (verdict === false) return false;
      if (!isPending(verdict)) continue;
      verdict.then(undefined, (error: unknown) => faults.report(rule, error, { player: id }));
      throw new TypeError("it returned a promise, but must decide at once");
    } catch (error) {
      faults.report(rule, error, { player: id });
      return false;
    }
  }
  return true;
}
