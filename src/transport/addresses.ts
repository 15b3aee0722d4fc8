import { BlockList, isIP } from "node:net";
import { withoutBrackets } from "../base/host";

/** One spelling for each address, so that limits count it once: `::ffff:1.2.3.4` is `1.2.3.4`. Undefined if it is none. */
export function canonicalAddress(text: string): string | undefined {
  const [bare = ""] = text.split("%");
  const family = isIP(bare);
  if (family !== 6) return family === 4 ? bare : undefined;
  // Bun's URL refuses some sound addresses that end in dotted form.
  const inHex = bare.replace(/(\d+\.){3}\d+$/, (dotted: string) =>
    Buffer.from(dotted.split(".").map(Number)).toString("hex").replace(/.{4}/, "$&:"),
  );
  const shortest = URL.parse(`http://[${inHex}]`)?.hostname.slice(1, -1);
  const [, high, low = ""] = /^::ffff:(\w+):(\w+)$/.exec(shortest ?? "") ?? [];
  return high ? Buffer.from(high.padStart(4, "0") + low.padStart(4, "0"), "hex").join(".") : shortest;
}

/** Whether the text is an address, or a range such as `10.0.0.0/8`. */
export function isAddressRange(text: string): boolean {
  const [, address = "", bits] = /^([^/%]+)(?:\/(\d+))?$/.exec(text) ?? [];
  const family = isIP(address);
  return family !== 0 && Number(bits ?? 0) <= (family === 4 ? 32 : 128);
}

/** Returns a test of whether a canonical address is in any of the ranges. */
export function addressRanges(ranges: readonly string[]): (address: string) => boolean {
  const familyOf = (address: string): "ipv4" | "ipv6" => (address.includes(":") ? "ipv6" : "ipv4");
  const list = new BlockList();
  for (const range of ranges) {
    const [address = "", bits] = range.split("/");
    if (bits === undefined) list.addAddress(address, familyOf(address));
    else list.addSubnet(address, Number(bits), familyOf(address));
  }
  return (address: string): boolean => list.check(address, familyOf(address));
}

/** For a host as a setting or a URL spells it. Any other name might resolve anywhere. */
export function isLoopback(host: string): boolean {
  const address = canonicalAddress(withoutBrackets(host)) ?? "";
  return host.toLowerCase() === "localhost" || address === "::1" || address.startsWith("127.");
}
