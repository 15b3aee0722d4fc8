// The setting `publicUrl`. A fault never quotes the value, which may hold a password.

import { canonicalAddress } from "../base/addresses";
import { withoutBrackets } from "../base/host";
import { textFault } from "./text-faults";

/** Every node keeps every other's, and a client gets them with each transfer. */
const MAX_URLS: number = 8;
const MAX_URL_LENGTH: number = 512;
const SCHEMES: string = "ws://, wss://, tcp:// or tls://";

export const PUBLIC_URLS: string = `a ${SCHEMES} URL, or a list of them`;

/** The URLs as they were written. Undefined if the value is not text, or a list of it. */
export function urlsIn(value: unknown): string[] | undefined {
  const items: unknown[] = Array.isArray(value) ? value : [value];
  if (!items.every((item: unknown) => typeof item === "string")) return undefined;
  return items.flatMap((item: string) => item.split(",").map((text: string) => text.trim())).filter(Boolean);
}

/** One spelling for each address, since machines are told apart by it. The URLs must have no fault. */
export function canonicalUrls(texts: readonly string[]): string[] {
  return [...new Set(texts.map(canonicalUrl))];
}

export function publicUrlsFault(texts: readonly string[]): string | undefined {
  if (texts.length > MAX_URLS) return `has ${texts.length} URLs, and the most is ${MAX_URLS}`;
  const faults = texts.map((text: string, index: number) => {
    const fault = urlFault(text);
    return fault && texts.length > 1 ? `has a bad item ${index + 1}, which ${fault}` : fault;
  });
  return textFault(texts.join()) ?? faults.find(Boolean);
}

function canonicalUrl(text: string): string {
  const url = new URL(text);
  if (isWebSocket(url)) return url.pathname === "/" && !url.search ? url.origin : url.href;
  return `${url.protocol}//${hostOf(url)}:${url.port}`;
}

function urlFault(text: string): string | undefined {
  if (text.length > MAX_URL_LENGTH) return `is longer than ${MAX_URL_LENGTH} characters`;
  if (/^[["'“‘]/.test(text)) return "starts with a quote or a bracket. Write the URLs bare, with commas between them";
  if (/[${}<>`]/.test(text)) return "holds a variable that nothing has expanded. Write the value itself";
  if (/\s|.:\/\/.*:\/\//.test(text)) return "must be one URL with no spaces. Put commas between several";
  if (/^https?:/i.test(text)) return "is a web page's address. Write ws:// for http://, and wss:// for https://";
  if (!/^(wss?|tcp|tls):\/\//i.test(text)) return `must start with ${SCHEMES}, as in "wss://node1.example.com"`;
  const url = URL.parse(text);
  const host = url && hostOf(url);
  if (!url || !host) return "must have a host name or an IP address (IPv6 in brackets), and no port above 65535";
  if (url.username || url.password) return "must not hold a user name or a password, since every player is sent it";
  if (["0.0.0.0", "::"].includes(canonicalAddress(withoutBrackets(host)) ?? ""))
    return "names an address to listen on, which no client can dial. Give this machine's own name or address";
  if (url.port === "0") return "has port 0, which no client can dial";
  if (text.includes("#")) return 'must not have a "#"';
  if (isWebSocket(url)) return undefined;
  if (url.port === "") return `needs the compact port, as in "${url.protocol}//node1.example.com:9002"`;
  return url.pathname.length > 1 || url.search ? "must have no path, which only a WebSocket has" : undefined;
}

function isWebSocket({ protocol }: URL): boolean {
  return protocol.startsWith("ws");
}

/** `URL` checks and normalises the host only for the web's own schemes. */
function hostOf({ hostname }: URL): string | undefined {
  const host = URL.parse(`ws://${hostname}`)?.hostname;
  return host && /^([\w-][\w.-]*|\[.*\])$/.test(host) ? host : undefined;
}
