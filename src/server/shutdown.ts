import type { Losses } from "../accounts/accounts";
import { systemClock } from "../base/clock";
import { endsWithin } from "../base/eventually";
import { hasTokens } from "../config/token-settings";
import type { Frontend } from "../frontend/frontend";
import type { GameModule } from "../game/define";
import type { SessionManager } from "../players/session-manager";
import type { FlushScheduler } from "./flush-scheduler";
import type { Parts } from "./parts";

const PROGRESS_CHECKS_PER_TIMEOUT: number = 10;

/** Its steps have time limits on the game's clock, so the limit here is for a fake clock that has stopped. */
export async function handOver({ hooks, cluster, clock, settings }: Parts): Promise<void> {
  if (hooks.transfers) await endsWhileRising(() => clock.now(), settings.shutdownTimeoutMs, cluster.handOver());
}

/**
 * Stops one node: saves everyone, runs the shutdown hooks, has every player leave, and stores what is left.
 * Its limits are in real time, so that a test which no longer advances its fake clock can still stop its server.
 */
export async function shutDown(
  parts: Parts,
  sessions: SessionManager,
  frontends: readonly Frontend[],
  scheduler: FlushScheduler,
  { hasRecords = true }: GameModule,
): Promise<Losses> {
  const { accounts, outsideCalls, clock, settings, log } = parts;
  const { shutdownTimeoutMs, storeTimeoutMs } = settings;
  const logIfLate = (what: string, isInTime: boolean): boolean => {
    if (!isInTime) log("error", `gave up waiting for the game's ${what}`, { shutdownTimeoutMs });
    return isInTime;
  };
  // Commands, routes, handlers and leave hooks have their own time-outs. This limit is for a game clock that has stopped.
  const ends = (work: Promise<unknown>): Promise<boolean> =>
    endsWhileRising(() => clock.now(), shutdownTimeoutMs, work);
  async function runShutdownHooks(): Promise<void> {
    for (const hook of parts.hooks.shutdown) await parts.faults.call(hook);
  }

  const { writer: entities } = parts.persistence;
  accounts.beginStop();
  void entities.writeAll();
  await ends(outsideCalls.stop());
  const hooksEnded = await accounts.waitForHook(runShutdownHooks(), shutdownTimeoutMs, systemClock());
  logIfLate("onShutdown hooks", hooksEnded);
  parts.chat.budget.stop();
  scheduler.flushNow();
  for (const frontend of frontends) frontend.refusePending?.(sessions.shutdownDeparture);
  const allLeft = sessions.shutDown();
  scheduler.flushNow();
  if (!logIfLate("handlers and onLeave hooks", await ends(allLeft)) && sessions.evictAll()) {
    scheduler.flushNow();
    logIfLate("onLeave hooks", await ends(allLeft));
  }
  parts.loop.stop();
  await endsWhileRising(
    () => accounts.writer.progress.count,
    storeTimeoutMs,
    accounts.stop().then(() => entities.writeAll()),
  );

  const { losses } = accounts;
  const keepsData = settings.data !== "memory" && (hasRecords || hasTokens(settings));
  const hooks = keepsData ? losses.hooks + outsideCalls.unfinishedCount + Number(!hooksEnded) : 0;
  return { ...losses, entities: entities.unwrittenCount, hooks };
}

/** False once `progress` has stood still for `timeoutMs`. */
async function endsWhileRising(progress: () => number, timeoutMs: number, work: Promise<unknown>): Promise<boolean> {
  for (let idleChecks = 0; idleChecks < PROGRESS_CHECKS_PER_TIMEOUT; ) {
    const before = progress();
    if (await endsWithin(timeoutMs / PROGRESS_CHECKS_PER_TIMEOUT, systemClock(), work)) return true;
    idleChecks = progress() === before ? idleChecks + 1 : 0;
  }
  return false;
}
