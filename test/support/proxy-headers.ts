import { hex } from "./classic";

export const V2 = "0d0a0d0a000d0a515549540a";

/** Each with the client that it names. */
export const SOUND_PROXY_HEADERS = [
  [Buffer.from("PROXY TCP4 192.0.2.7 192.0.2.1 50000 8999\r\n"), "192.0.2.7"],
  [Buffer.from("PROXY TCP6 2001:DB8:0::7 ::1 1 2\r\n"), "2001:db8::7"],
  [Buffer.from("PROXY TCP6 ::ffff:192.0.2.7 ::1 1 2\r\n"), "192.0.2.7"],
  [Buffer.from("PROXY UNKNOWN anything\r\n"), undefined],
  [hex(`${V2} 21 11 000c c0000207 c0000201 c350 2327`), "192.0.2.7"],
  [hex(`${V2} 21 11 0011 c0000207 c0000201 c350 2327 04 0002 0000`), "192.0.2.7"],
  [hex(`${V2} 21 21 0024 20010db8000000000000000000000007 ${"00".repeat(16)} c350 2327`), "2001:db8::7"],
  [hex(`${V2} 21 00 0000`), undefined],
] as const;
