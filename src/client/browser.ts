// `ninegrid/client` in a browser.

import type { Client, ConnectOptions } from "./api";
import type { CarrierEvents } from "./carrier";
import { join } from "./join";
import { parseUrl } from "./options";
import { overWebSocket } from "./websocket";

export * from "./common";

/** See `connect` in index.ts. */
export async function connect(url: string | URL, options: ConnectOptions = {}): Promise<Client> {
  const { href } = parseUrl(url, ["ws", "wss"]);
  return join((events: CarrierEvents) => overWebSocket((name: string) => new WebSocket(href, name), events), options);
}
