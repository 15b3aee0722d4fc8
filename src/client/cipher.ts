import { chacha20poly1305 } from "@noble/ciphers/chacha.js";
import {
  DATAGRAM_HEADER_BYTES,
  type DatagramCipher,
  MAX_DATAGRAM_BYTES,
  NONCE_BYTES,
  TAG_BYTES,
} from "../protocol/compact/datagram";
import { SubarrayCache } from "../protocol/subarray-cache";

/** In plain JavaScript, since Bun's node:crypto lacks this cipher. It is slower than the server's, but small and ready at once. */
export class ClientCipher implements DatagramCipher {
  readonly scratch: SubarrayCache = new SubarrayCache(new Uint8Array(MAX_DATAGRAM_BYTES));

  encrypt(key: Uint8Array, length: number): void {
    const { bytes } = this.scratch;
    const frames = bytes.subarray(DATAGRAM_HEADER_BYTES, length - TAG_BYTES);
    bytes.set(chacha20poly1305(key, this.nonce()).encrypt(frames), DATAGRAM_HEADER_BYTES);
  }

  decrypt(key: Uint8Array, length: number): boolean {
    const { bytes } = this.scratch;
    const sealed = bytes.subarray(DATAGRAM_HEADER_BYTES, length);
    try {
      bytes.set(chacha20poly1305(key, this.nonce()).decrypt(sealed), DATAGRAM_HEADER_BYTES);
      return true;
    } catch {
      return false;
    }
  }

  private nonce(): Uint8Array {
    const nonce = new Uint8Array(NONCE_BYTES);
    nonce.set(this.scratch.first(DATAGRAM_HEADER_BYTES), NONCE_BYTES - DATAGRAM_HEADER_BYTES);
    return nonce;
  }
}
