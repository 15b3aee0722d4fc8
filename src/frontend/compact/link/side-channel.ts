import { secretUint32 } from "../../../base/random";
import { PingSchema } from "../../../gen/ninegrid/compact_pb";
import {
  DATAGRAM_OVERHEAD_BYTES,
  type DatagramCipher,
  DatagramSeal,
  KEY_BYTES,
} from "../../../protocol/compact/datagram";
import { controlFrame, FrameType } from "../../../protocol/compact/frames";
import type { DatagramPort, UdpPeer } from "../../../transport/connection";

/** What all side channels on one UDP port share. */
export interface SidePort {
  readonly socket: DatagramPort;
  readonly cipher: DatagramCipher;
}

/**
 * One session's UDP channel. Traffic goes only to an address that has echoed a secret number. Any other address gets
 * one challenge for each authenticated datagram, and the challenge is never larger than that datagram.
 */
export class SideChannel {
  /** A resumed session gets a new channel with new keys, since the counters start again. */
  readonly clientKey: Uint8Array = crypto.getRandomValues(new Uint8Array(KEY_BYTES));
  readonly serverKey: Uint8Array = crypto.getRandomValues(new Uint8Array(KEY_BYTES));
  readonly seal: DatagramSeal;
  readonly port: DatagramPort;
  private validated: UdpPeer | undefined;
  private challenge: { readonly id: number; readonly peer: UdpPeer } | undefined;

  constructor(session: number, { socket, cipher }: SidePort) {
    this.port = socket;
    this.seal = new DatagramSeal(session, this.serverKey, this.clientKey, cipher);
  }

  get isUp(): boolean {
    return this.validated !== undefined;
  }

  send(frames: Uint8Array, piggybacked: Uint8Array): void {
    if (this.validated === undefined) return;
    const datagram = this.seal.seal(frames, piggybacked);
    if (datagram) this.port.send(datagram, this.validated);
  }

  /** Called for each accepted datagram. The old address stays in use until the new address is validated. */
  checkAddress(datagram: Uint8Array, from: UdpPeer): void {
    if (isSame(from, this.validated) || !this.seal.isNewest(datagram)) return;
    if (!this.challenge || !isSame(from, this.challenge.peer)) this.challenge = { id: secretUint32(), peer: from };
    const ping = controlFrame(FrameType.ping, PingSchema, { id: this.challenge.id });
    if (DATAGRAM_OVERHEAD_BYTES + ping.length > datagram.length) return;
    const challenge = this.seal.seal(ping);
    if (challenge) this.port.send(challenge, from);
  }

  /** Returns whether this pong answers the challenge, which validates the new address. */
  validate(id: number): boolean {
    if (this.challenge?.id !== id) return false;
    this.validated = this.challenge.peer;
    this.challenge = undefined;
    return true;
  }

  giveUp(): void {
    this.validated = undefined;
  }
}

function isSame(peer: UdpPeer, other: UdpPeer | undefined): boolean {
  return peer.port === other?.port && peer.host === other.host;
}
