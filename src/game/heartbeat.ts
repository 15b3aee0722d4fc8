import { ClassicId } from "../wire/classic-messages";
import { handleOf } from "./population";
import type { Runtime } from "./runtime";
import { TimerScope } from "./timer-scope";

const CHECKS_PER_TIMEOUT: number = 10;

/** Zinx's heartbeat, if it is on: the server sends one at intervals, and drops a client that sends nothing at all. */
export function startHeartbeat(runtime: Runtime): void {
  const { heartbeatIntervalMs, heartbeatTimeoutMs } = runtime.settings;
  if (heartbeatIntervalMs === "off") return;
  const timers = new TimerScope(runtime);
  // Any body but an empty one, which would stop the Unity client's reader.
  const body = new TextEncoder().encode("heartbeat");
  timers.every(heartbeatIntervalMs, () => runtime.world.mail.postToAll({ id: ClassicId.heartbeat, body }));
  timers.every(heartbeatTimeoutMs / CHECKS_PER_TIMEOUT, (): void => {
    const oldestMs = runtime.clock.now() - heartbeatTimeoutMs;
    for (const player of runtime.population.players) {
      const { session } = handleOf(player);
      if (player.viewer.isCompact || session.receivedAtMs > oldestMs) continue;
      session.end({
        reason: "idle",
        message: `Timed out: no heartbeat or other message came for ${heartbeatTimeoutMs} ms.`,
      });
    }
  });
}
