import type { Departure } from "./departure";

export interface GateLimits {
  readonly maxConnections: number;
  readonly maxConnectionsPerAddress: number | "off";
}

/** Counts the connections that are in, across all listeners. */
export class Gate {
  private total: number = 0;
  private readonly byAddress: Map<string, number> = new Map();

  constructor(private readonly limits: GateLimits) {}

  /** Takes a place for a connection, or returns why there is none. One that replaces another may be one too many for a moment. */
  enter(address: string, replaces: boolean = false): Departure | undefined {
    const { maxConnections, maxConnectionsPerAddress } = this.limits;
    const fromAddress = this.byAddress.get(address) ?? 0;
    if (this.total - Number(replaces) >= maxConnections) {
      return { reason: "server-full", message: "The server is full. Try again later." };
    }
    if (maxConnectionsPerAddress !== "off" && fromAddress - Number(replaces) >= maxConnectionsPerAddress) {
      const message = `Too many connections from your address: the limit is ${maxConnectionsPerAddress}.`;
      return { reason: "address-full", message };
    }
    this.total++;
    this.byAddress.set(address, fromAddress + 1);
    return undefined;
  }

  leave(address: string): void {
    this.total--;
    const remaining = (this.byAddress.get(address) ?? 0) - 1;
    if (remaining > 0) this.byAddress.set(address, remaining);
    else this.byAddress.delete(address);
  }
}
