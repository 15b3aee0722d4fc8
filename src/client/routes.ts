import type { Dial } from "./socket";

/** The ways to the server: the address that the program gave, and that of the machine which a transfer led to. */
export class Routes {
  /** That of the latest connection. */
  current: Dial;
  /** Passwords that have had no answer. A new connection would send them again, so it must be private too. */
  passwordsInFlight: number = 0;
  private machine: Dial | undefined;
  private triesMachine: boolean = true;

  constructor(private readonly given: Dial) {
    this.current = given;
  }

  /** The machine first, and then the two in turn. */
  next(): Dial {
    const dial = (this.triesMachine && this.machine) || this.given;
    this.triesMachine = !this.triesMachine;
    if (this.allows(dial)) this.current = dial;
    return this.current;
  }

  /** Undefined if none of a transfer's URLs suits. */
  toward(urls: readonly string[]): Dial | undefined {
    const dial = this.current.to?.(urls);
    return dial && this.allows(dial) ? dial : undefined;
  }

  noteTransfer(dial: Dial): void {
    this.current = this.machine = dial;
  }

  noteWelcome(isResumed: boolean): void {
    this.triesMachine = true;
    if (!isResumed && this.current === this.given) this.machine = undefined;
  }

  private allows({ isPrivate }: Dial): boolean {
    return isPrivate || this.passwordsInFlight === 0;
  }
}
