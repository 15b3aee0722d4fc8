/** Counts a listener's connections, so that stopping can wait for the last. */
export class OpenCount {
  private count: number = 0;
  private allClosed: PromiseWithResolvers<void> | undefined;

  opened(): void {
    this.count++;
  }

  closed(): void {
    if (--this.count === 0) this.allClosed?.resolve();
  }

  whenNone(): Promise<void> {
    this.allClosed ??= Promise.withResolvers();
    if (this.count === 0) this.allClosed.resolve();
    return this.allClosed.promise;
  }
}
