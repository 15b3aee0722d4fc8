// `ninegrid/client` in a browser.

import type { Client, ConnectOptions } from "./api";
import type { Carrier, CarrierEvents } from "./carrier";
import { join } from "./join";
import { parseUrl } from "./options";
import { overWebSocket } from "./websocket";

export * from "./common";

/** See `connect` in index.ts. */
export async function connect(url: string | URL, options: ConnectOptions = {}): Promise<Client> {
  const { href } = parseUrl(url, ["ws", "wss"]);
  const dial = (events: CarrierEvents): Carrier => overWebSocket((name: string) => new WebSocket(href, name), events);
  const client = await join(dial, options);
  // A page that is closed or reloaded will not resume, so its player must not linger.
  const leave = (): void => client.close();
  globalThis.addEventListener?.("pagehide", leave);
  client.on("close", () => globalThis.removeEventListener?.("pagehide", leave));
  return client;
}
