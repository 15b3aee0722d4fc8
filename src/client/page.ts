import type { Cancel } from "../base/clock";
import { dialAt } from "./addresses";
import type { Client, ConnectOptions } from "./api";
import { ClientError } from "./error";
import { join } from "./join";
import type { Listeners } from "./listeners";
import { parseUrl } from "./options";
import type { ServerLink } from "./server-link";
import type { ClientSocket, ClientSocketEvents, Dial } from "./socket";
import { overWebSocket } from "./websocket";

const SCHEMES: readonly string[] = ["ws", "wss"];

/** A browser's `connect`. The play page also passes a tap, to log messages whose ids it cannot know. */
export function connectPage(url: string | URL, options: ConnectOptions, tap?: Listeners["tap"]): Promise<Client> {
  return join(dialAt(parseUrl(url, SCHEMES), SCHEMES, dialerFor), options, undefined, followPage.bind(undefined, tap));
}

/** Apart from `connect`, so that the closure cannot keep a password in its options. */
function dialerFor({ href }: URL): Dial {
  return (events: ClientSocketEvents): ClientSocket =>
    overWebSocket((name: string) => new WebSocket(href, name), events);
}

/** Takes the player out when the page is left, and reconnects if Back restores the page from the browser's cache. */
function followPage(tap: Listeners["tap"], link: ServerLink, listeners: Listeners): Cancel {
  listeners.tap = tap;
  const hide = ({ persisted }: Event & { readonly persisted?: boolean }): void => {
    if (persisted) link.pause(new ClientError("lost", "The page was left."));
    else link.close(new ClientError("closed", "The page was closed."));
  };
  const show = (): void => link.unpause();
  globalThis.addEventListener?.("pagehide", hide);
  globalThis.addEventListener?.("pageshow", show);
  return (): void => {
    globalThis.removeEventListener?.("pagehide", hide);
    globalThis.removeEventListener?.("pageshow", show);
  };
}
