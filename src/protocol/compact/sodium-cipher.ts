// The server's cipher: libsodium in WebAssembly, which allocates nothing for a datagram. Its memory holds:
//
//   key | four zero bytes | scratch: header, frames, tag
//         └─────── the nonce ─────────────┘

/// <reference path="./libsodium.d.ts" />

import type { Sodium } from "libsodium";
import { secretUint32 } from "../../base/random";
import { SubarrayCache } from "../subarray-cache";
import {
  DATAGRAM_HEADER_BYTES,
  DATAGRAM_OVERHEAD_BYTES,
  type DatagramCipher,
  KEY_BYTES,
  MAX_DATAGRAM_BYTES,
  NONCE_BYTES,
} from "./datagram";

const FRAMES_OFFSET: number = KEY_BYTES + NONCE_BYTES;
const SCRATCH_OFFSET: number = FRAMES_OFFSET - DATAGRAM_HEADER_BYTES;
const MEMORY_BYTES: number = SCRATCH_OFFSET + MAX_DATAGRAM_BYTES;

/** Loading takes tens of milliseconds and some megabytes, so load one for a thread and share it. */
export class SodiumCipher implements DatagramCipher {
  readonly scratch: SubarrayCache;
  private readonly keyAt: number;
  private readonly memory: Uint8Array;

  private constructor(private readonly sodium: Sodium) {
    this.keyAt = sodium._malloc(MEMORY_BYTES);
    // Nothing more is allocated, so the heap never grows and this view stays valid.
    this.memory = sodium.HEAPU8.subarray(this.keyAt, this.keyAt + MEMORY_BYTES).fill(0);
    this.scratch = new SubarrayCache(this.memory.subarray(SCRATCH_OFFSET));
  }

  static async load(): Promise<SodiumCipher> {
    const { default: load } = await import("libsodium");
    const sodium = await load({ getRandomValue: secretUint32 });
    if (sodium._sodium_init() < 0) throw new Error("libsodium could not start");
    return new SodiumCipher(sodium);
  }

  encrypt(key: Uint8Array, length: number): void {
    const { keyAt } = this;
    const at = keyAt + FRAMES_OFFSET;
    const count = length - DATAGRAM_OVERHEAD_BYTES;
    const encrypt = this.sodium._crypto_aead_chacha20poly1305_ietf_encrypt_detached;
    this.memory.set(key);
    encrypt(at, at + count, 0, at, count, 0, 0, 0, 0, 0, keyAt + KEY_BYTES, keyAt);
  }

  decrypt(key: Uint8Array, length: number): boolean {
    const { keyAt } = this;
    const at = keyAt + FRAMES_OFFSET;
    const count = length - DATAGRAM_OVERHEAD_BYTES;
    const decrypt = this.sodium._crypto_aead_chacha20poly1305_ietf_decrypt_detached;
    this.memory.set(key);
    return decrypt(at, 0, at, count, 0, at + count, 0, 0, 0, keyAt + KEY_BYTES, keyAt) === 0;
  }
}
