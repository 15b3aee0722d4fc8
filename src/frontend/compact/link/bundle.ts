/** The frames of one round. It never changes, so all viewers of a cell share it. */
export class Bundle {
  readonly reliable: Uint8Array;
  readonly unreliable: readonly Uint8Array[];

  /**
   * `reliable` holds `reliableCount` whole numbered frames. Each item of `unreliable` holds whole unnumbered frames, and
   * fits DATAGRAM_ROOM_BYTES. All are copied.
   */
  constructor(
    reliable: Uint8Array,
    readonly reliableCount: number,
    unreliable: readonly Uint8Array[],
  ) {
    this.reliable = new Uint8Array(reliable);
    this.unreliable = unreliable.map((frames: Uint8Array) => new Uint8Array(frames));
  }
}
