import { withoutBrackets } from "../../base/host";
import type { Settings } from "../../config/settings";
import type { Connection } from "../../transport/connection";

/** Where a client should send datagrams. "" is the host that it dialled, and undefined means that no host is known. */
export function udpHostFor({ isRelayed }: Connection, { udpPublicHost, publicUrl }: Settings): string | undefined {
  if (udpPublicHost || !isRelayed) return udpPublicHost;
  // A WebSocket's host may be a web proxy, which passes no datagrams.
  const url = publicUrl.find((each: string) => !each.startsWith("ws"));
  return url && withoutBrackets(new URL(url).hostname);
}
