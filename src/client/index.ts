// `ninegrid/client` in Bun and Node.

import type { Client, ConnectOptions } from "./api";
import { dialerFor } from "./dial";
import { join } from "./join";
import { parseUrl } from "./options";

export * from "./common";

/**
 * Joins the world at a `ws://` or `wss://` address, or outside a browser at a `tcp://` or `tls://` one.
 * Resolves once the player is in, and rejects with a ClientError if it is refused or cannot connect.
 */
export async function connect(url: string | URL, options: ConnectOptions = {}): Promise<Client> {
  return join(dialerFor(parseUrl(url, ["ws", "wss", "tcp", "tls"]), options.ca), options);
}
