// A datagram of the side channel, in either direction:
//
//   session: u32 LE | counter: u32 LE | frames, encrypted | tag: 16 bytes
//
// The cipher is ChaCha20-Poly1305 (RFC 8439). The nonce is four zero bytes and then the header.

import type { SubarrayCache } from "../subarray-cache";
import { readUint32, storeUint32 } from "../uint32";

export const MAX_DATAGRAM_BYTES: number = 1200;
export const DATAGRAM_HEADER_BYTES: number = 8;
export const TAG_BYTES: number = 16;
export const KEY_BYTES: number = 32;
export const NONCE_BYTES: number = 12;
export const DATAGRAM_OVERHEAD_BYTES: number = DATAGRAM_HEADER_BYTES + TAG_BYTES;
const LAST_COUNTER: number = 2 ** 32 - 1;
/** The replay window: a datagram this far behind the newest is dropped. */
const WINDOW: number = 32;

/** Works in place on the datagram at the start of `scratch`. Its `length` includes the header and the tag. */
export interface DatagramCipher {
  readonly scratch: SubarrayCache;
  encrypt(key: Uint8Array, length: number): void;
  /** False if the tag is wrong. */
  decrypt(key: Uint8Array, length: number): boolean;
}

export function sessionOf(datagram: Uint8Array): number {
  return readUint32(datagram, 0);
}

/** One end of a session's side channel. Each direction has its own key, so no datagram can be reflected. */
export class DatagramSeal {
  sealedCount: number = 0;
  acceptedCount: number = 0;
  private newest: number = 0;
  /** Bit n is set once counter `newest - n` has been accepted. */
  private seen: number = 1;

  constructor(
    readonly session: number,
    readonly ownKey: Uint8Array,
    readonly peerKey: Uint8Array,
    /** Many seals may share one cipher. */
    protected readonly cipher: DatagramCipher,
  ) {}

  /**
   * The result is valid until the cipher is next used. It is undefined once the counter has run out, since a nonce must
   * never repeat. Pings then go unanswered, and traffic falls back to the stream.
   */
  seal(frames: Uint8Array): Uint8Array | undefined {
    this.cipher.scratch.bytes.set(frames, DATAGRAM_HEADER_BYTES);
    return this.sealScratch(DATAGRAM_HEADER_BYTES + frames.length);
  }

  /** The same, for frames that are already in the cipher's scratch, from the end of the header up to `end`. */
  protected sealScratch(end: number): Uint8Array | undefined {
    if (this.sealedCount >= LAST_COUNTER) return undefined;
    const { cipher } = this;
    const { bytes } = cipher.scratch;
    const length = end + TAG_BYTES;
    if (length > MAX_DATAGRAM_BYTES) throw new RangeError(`a datagram of ${length} bytes is too large`);
    storeUint32(bytes, 0, this.session);
    storeUint32(bytes, 4, ++this.sealedCount);
    cipher.encrypt(this.ownKey, length);
    return cipher.scratch.first(length);
  }

  /** True once for each datagram that the peer sealed, and never for anything else. If true, it is decrypted in place. */
  accept(datagram: Uint8Array): boolean {
    const { length } = datagram;
    if (length < DATAGRAM_OVERHEAD_BYTES || length > MAX_DATAGRAM_BYTES) return false;
    const counter = readUint32(datagram, 4);
    const age = this.newest - counter;
    const isFresh = age < 0 || (age < WINDOW && (this.seen & (1 << age)) === 0);
    if (!isFresh) return false;
    const { cipher } = this;
    cipher.scratch.bytes.set(datagram);
    if (!cipher.decrypt(this.peerKey, length)) return false;
    datagram.set(cipher.scratch.first(length));
    if (age >= 0) this.seen |= 1 << age;
    else this.seen = -age < WINDOW ? (this.seen << -age) | 1 : 1;
    this.newest = Math.max(this.newest, counter);
    this.acceptedCount++;
    return true;
  }

  /** For a datagram that was just accepted: whether its counter is the highest so far. */
  isNewest(datagram: Uint8Array): boolean {
    return readUint32(datagram, 4) === this.newest;
  }
}
