import { WebSocket } from "ws";
import type { ClientSocket, ClientSocketEvents, Dial } from "./socket";
import { overTcp } from "./tcp";
import { overWebSocket } from "./websocket";

export const SCHEMES: readonly string[] = ["ws", "wss", "tcp", "tls"];

/** For Bun and Node. With `isPlain`, a WebSocket asks for no subprotocol. */
export function dialerFor(address: URL, ca: string | undefined, isPlain: boolean = false): Dial {
  // Bun has a `ws` of its own, which takes the certificate under `tls`.
  const trust = ca ? { ca, tls: { ca } } : {};
  return (events: ClientSocketEvents): ClientSocket =>
    address.protocol.startsWith("ws")
      ? overWebSocket((name: string) => new WebSocket(address.href, isPlain ? [] : name, trust), events)
      : overTcp(address, ca, events);
}
