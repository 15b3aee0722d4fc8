/** What a waiting message takes in addition to its body. */
export const MESSAGE_COST_BYTES: number = 160;
/** Further messages are filed for each client, where they count toward the server's limits. */
const MAX_BYTES: number = 65_536;

/**
 * The messages for all of a cell's compact clients, kept once. They are numbered, and each client has the number of the
 * first that it has not been given.
 */
export class CellMessages<Message extends { readonly body: Uint8Array }> {
  /** The number that the next message will get. */
  end: number = 0;
  /** The cell is in the outbox's `cellsToWrite`. */
  isListed: boolean = false;
  private readonly messages: Message[] = [];
  private bytes: number = 0;

  get isEmpty(): boolean {
    return this.bytes === 0;
  }

  /** False if there is no room. */
  add(message: Message): boolean {
    const bytes = this.bytes + MESSAGE_COST_BYTES + message.body.length;
    if (bytes > MAX_BYTES) return false;
    this.bytes = bytes;
    this.messages.push(message);
    this.end++;
    return true;
  }

  from(number: number): Message[] {
    return this.messages.slice(this.indexOf(number));
  }

  dropBefore(number: number): void {
    for (const { body } of this.messages.splice(0, this.indexOf(number)))
      this.bytes -= MESSAGE_COST_BYTES + body.length;
  }

  private indexOf(number: number): number {
    return this.messages.length - (this.end - number);
  }
}
