// `ninegrid/client` in Bun and Node.

import { WebSocket } from "ws";
import type { Client, ConnectOptions } from "./api";
import type { Carrier, CarrierEvents } from "./carrier";
import { join } from "./join";
import { parseUrl } from "./options";
import { overTcp } from "./tcp";
import { overWebSocket } from "./websocket";

export * from "./common";

/**
 * Joins the world at a `ws://` or `wss://` address, or outside a browser at a `tcp://` or `tls://` one.
 * Resolves once the player is in, and rejects with a ClientError if it is refused or cannot connect.
 */
export async function connect(url: string | URL, options: ConnectOptions = {}): Promise<Client> {
  const address = parseUrl(url, ["ws", "wss", "tcp", "tls"]);
  const { ca } = options;
  // Bun has a `ws` of its own, which takes the certificate in another place.
  const trust = ca ? { ca, tls: { ca } } : {};
  const dial = (events: CarrierEvents): Carrier =>
    address.protocol.startsWith("ws")
      ? overWebSocket((name: string) => new WebSocket(address.href, name, trust), events)
      : overTcp(address, ca, events);
  return join(dial, options);
}
