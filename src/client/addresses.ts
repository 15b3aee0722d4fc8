import { dialTo } from "./login";
import type { Dial } from "./socket";

const ENCRYPTED: RegExp = /^(wss|tls):/i;

/** A dial that can follow transfers, to any of `schemes`. `given` is the address that the program gave. */
export function dialAt(
  address: URL,
  schemes: readonly string[],
  dialerFor: (address: URL) => Dial,
  given: URL = address,
): Dial {
  const suits = (url: string): boolean =>
    schemes.includes(url.split("://")[0] ?? "") && (ENCRYPTED.test(url) || !ENCRYPTED.test(address.href));
  function to(urls: readonly string[]): Dial | undefined {
    const usable = urls.filter(suits);
    const url = usable.find((each: string) => each.startsWith(given.protocol)) ?? usable[0];
    return url === undefined ? undefined : dialAt(new URL(url), schemes, dialerFor, given);
  }
  return Object.assign(dialTo(address, dialerFor(address)), { to });
}
