/** A list of unsigned 32-bit integers, made to be reused: emptying it keeps its memory, so filling it allocates nothing. */
export class IntList {
  length: number = 0;

  constructor(private items: Uint32Array = new Uint32Array(16)) {}

  at(index: number): number {
    return this.items[index] ?? 0;
  }

  push(value: number): void {
    if (this.length === this.items.length) this.grow();
    this.items[this.length++] = value;
  }

  /**
   * The list's own array, with room for `capacity` items. A hot loop fills it and then sets `length`, since a count in
   * a local variable is three times as fast as `push`.
   */
  storage(capacity: number): Uint32Array {
    while (this.items.length < capacity) this.grow();
    return this.items;
  }

  pushAll(values: readonly number[]): void {
    const { length } = this;
    const items = this.storage(length + values.length);
    for (let index = 0; index < values.length; index++) items[length + index] = values[index] ?? 0;
    this.length += values.length;
  }

  /** Returns this list, emptied. */
  clear(): this {
    this.length = 0;
    return this;
  }

  includes(value: number): boolean {
    for (let index = 0; index < this.length; index++) if (this.items[index] === value) return true;
    return false;
  }

  sortBy(keyOf: (value: number) => number): void {
    if (this.length > 1) this.items.subarray(0, this.length).sort((a: number, b: number) => keyOf(a) - keyOf(b));
  }

  slice(start: number, end: number): IntList {
    const part = new IntList(this.items.slice(start, Math.min(end, this.length)));
    part.length = part.items.length;
    return part;
  }

  copy(): Uint32Array {
    return this.items.slice(0, this.length);
  }

  private grow(): void {
    const grown = new Uint32Array(2 * this.items.length + 1);
    grown.set(this.items);
    this.items = grown;
  }
}
