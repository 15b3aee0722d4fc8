import type { Log } from "../../base/log";
import { SILENT_SWEEPS_TO_DIE } from "../peers";
import type { Member } from "./machines";
import type { OwnStatus, StatusGame } from "./own-status";

/** A process that crashed is listed until its heartbeats are missed, and by then its successor may be running. */
const SWEEPS_TO_BE_SURE: number = SILENT_SWEEPS_TO_DIE * 2;

/** Logs, once for each process, a `publicUrl` that is missing or likely wrong. */
export class Advice {
  private sharedSweeps: number = 0;

  constructor(
    private readonly game: StatusGame & { readonly log: Log },
    private readonly own: OwnStatus,
  ) {}

  start(): void {
    const { settings, hooks } = this.game;
    if (hooks.transfers && settings.nats && settings.publicUrl.length === 0)
      this.warn(
        "the game allows transfers, but this node has no publicUrl, so no player can move to it. Set it to this one node's address",
      );
  }

  sweep(others: readonly Member[]): void {
    const { urls, process } = this.own.identity;
    const shared = others
      .filter(({ status }: Member) => status.process !== process)
      .flatMap(({ status }: Member) => status.urls)
      .find((url: string) => urls.includes(url));
    this.sharedSweeps = shared === undefined ? 0 : this.sharedSweeps + 1;
    if (this.sharedSweeps === SWEEPS_TO_BE_SURE)
      this.warn(
        "another running process has this node's publicUrl, so players cannot move between them. Give each its own address, not the load balancer's",
        { publicUrl: shared },
      );
  }

  private warn(message: string, fields?: { readonly publicUrl?: string }): void {
    if (this.own.identity.worker === 0) this.game.log("warn", message, fields);
  }
}
