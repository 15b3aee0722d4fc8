import { backOffMs } from "../base/back-off";
import type { Cancel, Clock } from "../base/clock";
import type { UdpOffer } from "../gen/ninegrid/compact_pb";
import { DatagramSeal } from "../protocol/compact/datagram";
import { FrameType, frameOf } from "../protocol/compact/frames";
import type { ClientSocket, Udp } from "./socket";

/** The server's challenge is never larger than the datagram that it answers, so a probe is padded to that size. */
const PROBE_PADDING: Uint8Array = new Uint8Array(16);
const FIRST_RETRY_MS: number = 250;
const LAST_RETRY_MS: number = 2000;

/** The client's end of UDP. The server says when it works, and until then this keeps sending probes. */
export class ClientSideChannel {
  isUp: boolean = false;
  readonly seal: DatagramSeal;
  private readonly socket: ClientSocket;
  private cancelProbe: Cancel | undefined;

  constructor(
    offer: UdpOffer,
    udp: Udp,
    private readonly clock: Clock,
    receive: (datagram: Uint8Array) => void,
  ) {
    this.seal = new DatagramSeal(offer.session, offer.clientKey, offer.serverKey, udp.cipher);
    this.socket = udp.open(offer.host, offer.port, (datagram: Uint8Array): void => {
      if (this.seal.accept(datagram)) receive(datagram);
    });
    this.probe(1);
  }

  send(frames: Uint8Array): void {
    const datagram = this.seal.seal(frames);
    if (datagram) this.socket.send(datagram.slice());
  }

  setUp(isUp: boolean): void {
    if (isUp === this.isUp) return;
    this.isUp = isUp;
    this.cancelProbe?.();
    if (!isUp) this.probe(1);
  }

  close(): void {
    this.cancelProbe?.();
    this.socket.close();
  }

  private probe(tries: number): void {
    this.send(frameOf(FrameType.padding, PROBE_PADDING));
    this.cancelProbe = this.clock.after(backOffMs(tries, FIRST_RETRY_MS, LAST_RETRY_MS), () => this.probe(tries + 1));
  }
}
