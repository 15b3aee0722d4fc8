import { createHmac } from "node:crypto";
import type { Mac } from "./datagram";

/** Apart from datagram.ts, which a browser's bundle must be able to hold. */
export function hmacSha256(key: Uint8Array): Mac {
  return (bytes: Uint8Array): Uint8Array => createHmac("sha256", key).update(bytes).digest();
}
