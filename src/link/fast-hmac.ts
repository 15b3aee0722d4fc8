// HMAC (RFC 2104) as two one-shot hashes in reused buffers:
//
//   SHA-256(key ^ 5c… | SHA-256(key ^ 36… | message))
//
// node:crypto makes three native objects for each, and collecting those cost more than the hashing.
// A property test holds this to node:crypto's answers.

import { MAX_DATAGRAM_BYTES, type Mac } from "../wire/datagram";

const BLOCK_BYTES: number = 64;
const DIGEST_BYTES: number = 32;
const INNER_PAD: number = 0x36;
const OUTER_PAD: number = 0x5c;

export const KEY_BYTES: number = 32;

export class FastHmac {
  private readonly inner: Uint8Array = new Uint8Array(BLOCK_BYTES + MAX_DATAGRAM_BYTES).fill(INNER_PAD);
  private readonly outer: Uint8Array = new Uint8Array(BLOCK_BYTES + DIGEST_BYTES).fill(OUTER_PAD);
  private readonly innerDigest: Uint8Array = this.outer.subarray(BLOCK_BYTES);
  private readonly digest: Uint8Array = new Uint8Array(DIGEST_BYTES);

  /** For a key of KEY_BYTES, and messages that fit a datagram. Each result is valid until the next. */
  keyed(key: Uint8Array): Mac {
    return (message: Uint8Array): Uint8Array => this.sign(key, message);
  }

  private sign(key: Uint8Array, message: Uint8Array): Uint8Array {
    const { inner, outer, digest } = this;
    for (let index = 0; index < KEY_BYTES; index++) {
      inner[index] = (key[index] ?? 0) ^ INNER_PAD;
      outer[index] = (key[index] ?? 0) ^ OUTER_PAD;
    }
    inner.set(message, BLOCK_BYTES);
    Bun.SHA256.hash(inner.subarray(0, BLOCK_BYTES + message.length), this.innerDigest);
    Bun.SHA256.hash(outer, digest);
    return digest;
  }
}
