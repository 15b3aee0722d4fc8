import type { Clock } from "../base/clock";
import type { Carrier, CarrierEvents, Dial, Udp } from "./carrier";

/** Holds all traffic back by half a round trip each way, in order. At 0 it passes straight through. */
export class AddedLag {
  roundTripMs: number = 0;
  private readonly held: (() => void)[] = [];

  constructor(private readonly clock: Clock) {}

  around(dial: Dial): Dial {
    return ({ receive, closed }: CarrierEvents): Carrier => {
      const carrier = dial({ receive: this.delayed(receive), closed: this.delayed(closed) });
      const { udp } = carrier;
      const open: Udp["open"] | undefined =
        udp && ((host, port, take) => this.behind(udp.open(host, port, this.delayed(take))));
      return { ...this.behind(carrier), udp: udp && open && { mac: udp.mac, open } };
    };
  }

  private behind({ send, close }: Carrier): Carrier {
    return { send: this.delayed(send), close: this.delayed(close) };
  }

  private delayed<Args extends unknown[]>(task: (...args: Args) => void): (...args: Args) => void {
    return (...args: Args): void => {
      if (this.roundTripMs === 0 && this.held.length === 0) {
        task(...args);
        return;
      }
      this.held.push(() => task(...args));
      // Whichever timer fires takes the oldest, so order holds when the lag is lowered.
      this.clock.after(this.roundTripMs / 2, () => this.held.shift()?.());
    };
  }
}
