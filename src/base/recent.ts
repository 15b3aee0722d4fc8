/** The values that were set last, up to a count. */
export class Recent<Value> {
  private readonly values: Map<string, Value> = new Map();

  constructor(private readonly capacity: number) {}

  /** Oldest first. */
  get keys(): string[] {
    return [...this.values.keys()];
  }

  get(key: string): Value | undefined {
    return this.values.get(key);
  }

  /** Makes the key the newest, and drops the oldest if there are now too many. */
  set(key: string, value: Value): void {
    this.values.delete(key);
    this.values.set(key, value);
    const [oldest = key] = this.values.keys();
    if (this.values.size > this.capacity) this.values.delete(oldest);
  }
}
