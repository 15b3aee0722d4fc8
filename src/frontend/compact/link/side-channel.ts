import { secretUint32 } from "../../../base/random";
import {
  DATAGRAM_HEADER_BYTES,
  DATAGRAM_OVERHEAD_BYTES,
  type DatagramCipher,
  DatagramSeal,
  KEY_BYTES,
  MAX_DATAGRAM_BYTES,
} from "../../../protocol/compact/datagram";
import { CompactWriter } from "../../../protocol/compact/frames";
import { appendPing, MAX_PING_BYTES } from "../../../protocol/compact/ping";
import { MAX_SEQUENCE_BYTES, storeSequence } from "../../../protocol/compact/sequence";
import type { DatagramPort, UdpPeer, UdpRecipient } from "../../../transport/connection";

/** The space for frames in a datagram, which leaves room for a sequence frame and a piggybacked ping. */
export const DATAGRAM_ROOM_BYTES: number =
  MAX_DATAGRAM_BYTES - DATAGRAM_OVERHEAD_BYTES - MAX_SEQUENCE_BYTES - MAX_PING_BYTES;

/** What all side channels on one UDP port share. */
export interface SidePort {
  readonly socket: DatagramPort;
  readonly cipher: DatagramCipher;
}

export interface DatagramOwner {
  /** Called for each authentic datagram, decrypted, and never for a duplicate. */
  datagram(bytes: Uint8Array): void;
}

/**
 * One session's UDP channel. Traffic goes only to an address that has echoed a secret number. Any other address gets
 * one challenge for each authenticated datagram, and the challenge is never larger than that datagram.
 */
export class SideChannel extends DatagramSeal implements UdpRecipient {
  /** The validated address. The port is 0 while there is none. */
  host: string = "";
  port: number = 0;
  readonly socket: DatagramPort;
  /** How many datagrams were sealed, but did not fit our own send buffer. */
  droppedCount: number = 0;
  private challenge: { readonly id: number; readonly peer: UdpPeer } | undefined;

  /** A resumed session gets a new channel with new keys, since the counters start again. */
  constructor(
    session: number,
    { socket, cipher }: SidePort,
    private readonly owner: DatagramOwner,
  ) {
    super(session, randomKey(), randomKey(), cipher);
    this.socket = socket;
  }

  get isUp(): boolean {
    return this.port !== 0;
  }

  /** Sends a sequence frame unless `next` is 0, then `frames`, and then `ping`. Returns the size of the datagram. */
  send(next: number, frames: Uint8Array, ping: Uint8Array | undefined): number {
    if (!this.isUp) return 0;
    const { bytes } = this.cipher.scratch;
    const start = next > 0 ? storeSequence(bytes, DATAGRAM_HEADER_BYTES, next) : DATAGRAM_HEADER_BYTES;
    bytes.set(frames, start);
    if (ping) bytes.set(ping, start + frames.length);
    const datagram = this.sealScratch(start + frames.length + (ping?.length ?? 0));
    if (datagram) this.socket.send(datagram, this);
    return datagram?.length ?? 0;
  }

  dropped(): void {
    this.droppedCount++;
  }

  /** Returns false if the datagram is not authentic, or is a duplicate. */
  receive(datagram: Uint8Array, from: UdpPeer): boolean {
    if (!this.accept(datagram)) return false;
    this.owner.datagram(datagram);
    if (!isSame(from, this) && this.isNewest(datagram)) this.sendChallenge(from, datagram.length);
    return true;
  }

  /** Returns whether this pong answers the challenge, which validates the new address. */
  validate(id: number): boolean {
    if (this.challenge?.id !== id) return false;
    this.host = this.challenge.peer.host;
    this.port = this.challenge.peer.port;
    this.challenge = undefined;
    return true;
  }

  giveUp(): void {
    this.port = 0;
  }

  /** The old address stays in use until the new address is validated. */
  private sendChallenge(to: UdpPeer, maxBytes: number): void {
    if (!this.challenge || !isSame(to, this.challenge.peer)) this.challenge = { id: secretUint32(), peer: to };
    const ping = new CompactWriter();
    appendPing(ping, this.challenge.id, undefined, 0);
    const datagram = DATAGRAM_OVERHEAD_BYTES + ping.length <= maxBytes ? this.seal(ping.take()) : undefined;
    if (datagram) this.socket.send(datagram, to);
  }
}

function randomKey(): Uint8Array {
  return crypto.getRandomValues(new Uint8Array(KEY_BYTES));
}

function isSame(peer: UdpPeer, other: UdpPeer): boolean {
  return peer.port === other.port && peer.host === other.host;
}
