import type { Departure } from "../api/departure";
import { subscriberOf } from "../base/addresses";
import type { Tally } from "../base/tally";
import type { Settings } from "../config/settings";

const TOTAL: string = "connections";

/** The admitted connections of the whole process. */
export function connectionsIn(tally: Tally): number {
  return tally.total(TOTAL);
}

/** Counts the admitted connections, across all listeners. */
export class ConnectionLimits {
  constructor(
    private readonly limits: Pick<Settings, "maxConnections" | "maxConnectionsPerAddress">,
    private readonly tally: Tally,
  ) {}

  /** Counts a connection, or returns why it is refused. A connection that replaces another may exceed a limit by one. */
  acquire(address: string, replaces: boolean): Departure | undefined {
    const { maxConnections, maxConnectionsPerAddress: perAddress } = this.limits;
    // Counted first, so that two threads cannot both admit the last connection.
    const [total, fromAddress] = this.count(address, 1);
    const isFull = total - Number(replaces) > maxConnections;
    if (!isFull && (perAddress === "off" || fromAddress - Number(replaces) <= perAddress)) return undefined;
    this.release(address);
    return isFull
      ? { reason: "server-full", message: "The server is full. Try again later." }
      : { reason: "address-full", message: `Too many connections from your address: the limit is ${perAddress}.` };
  }

  release(address: string): void {
    this.count(address, -1);
  }

  private count(address: string, by: number): [total: number, fromAddress: number] {
    const { tally, limits } = this;
    return [
      tally.add(TOTAL, by),
      limits.maxConnectionsPerAddress === "off" ? 0 : tally.add(`from ${subscriberOf(address)}`, by),
    ];
  }
}
