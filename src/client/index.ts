// `ninegrid/client` in Bun and Node.

import { dialAt } from "./addresses";
import type { Client, ConnectOptions } from "./api";
import { dialerFor, SCHEMES } from "./dial";
import { join } from "./join";
import { parseUrl } from "./options";
import type { Dial } from "./socket";

export * from "./common";

/**
 * Joins the world at a `ws://` or `wss://` address, or outside a browser at a `tcp://` or `tls://` one.
 * Resolves once the player is in, and rejects with a ClientError if it is refused or cannot connect.
 */
export async function connect(url: string | URL, options: ConnectOptions = {}): Promise<Client> {
  return join(dialTrusting(parseUrl(url, SCHEMES), options.ca), options);
}

/** Apart from `connect`, so that the closure cannot keep a password in its options. */
function dialTrusting(address: URL, ca: string | undefined): Dial {
  return dialAt(address, SCHEMES, (each: URL) => dialerFor(each, ca));
}
