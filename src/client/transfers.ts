import type { ConnectionEvents, ServerConnection } from "./connection";
import type { Transfer, Welcome } from "./control";
import type { ClientError } from "./error";
import type { Routes } from "./routes";
import type { Dial } from "./socket";

export type TransferEvents = Pick<ConnectionEvents, "welcomed" | "closed">;

/** What a transfer needs of the link. */
interface TransferHost {
  open(dial: Dial, ticket: Uint8Array, events: TransferEvents): ServerConnection;
  /** The session is now on that connection. */
  adopt(connection: ServerConnection, welcome: Welcome): void;
  /** Tells the server that the client stays. */
  decline(ticket: Uint8Array): void;
  recover(error: ClientError): void;
}

/** The second connection that a Transfer asks for, until it is welcomed or fails. */
export class Transfers {
  private attempt: { readonly dial: Dial; readonly connection: ServerConnection } | undefined;
  /** How the first connection was lost, if it was during the attempt. */
  private loss: ClientError | undefined;
  /** One that came after the attempt's Ping. The old node has given that attempt up, and the new node has yet to say so. */
  private next: Transfer | undefined;

  constructor(
    private readonly routes: Routes,
    private readonly host: TransferHost,
  ) {}

  /** Where an attempt is going. */
  get dial(): Dial | undefined {
    return this.attempt?.dial;
  }

  start(transfer: Transfer): void {
    if (this.attempt?.connection.isAwaited) {
      this.next = transfer;
      return;
    }
    const { urls, ticket } = transfer;
    this.abandon(false);
    try {
      const dial = this.routes.toward(urls);
      if (dial) this.open(dial, ticket);
    } catch {
      // The URL is malformed, or a browser forbids it.
    }
    if (this.attempt === undefined) this.host.decline(ticket);
  }

  abandon(sendsClose: boolean): void {
    this.attempt?.connection.hangUp(sendsClose);
    this.attempt = this.loss = this.next = undefined;
  }

  /** The link's own connection has closed. */
  noteClosed(error: ClientError): void {
    // The old node hangs up once it has handed the session over, which may be before the new node's Welcome arrives.
    if (this.attempt?.connection.isAwaited && error.reason === "lost") {
      this.loss = error;
      return;
    }
    this.abandon(false);
    this.host.recover(error);
  }

  private open(dial: Dial, ticket: Uint8Array): void {
    let isAdopted = false;
    const connection = this.host.open(dial, ticket, {
      welcomed: (welcome: Welcome): void => {
        isAdopted = true;
        this.attempt = this.loss = this.next = undefined;
        this.routes.noteTransfer(dial);
        this.host.adopt(connection, welcome);
      },
      closed: (error: ClientError): void => (isAdopted ? this.noteClosed(error) : this.fail(ticket)),
    });
    this.attempt = { dial, connection };
  }

  private fail(ticket: Uint8Array): void {
    const { loss, next } = this;
    this.abandon(false);
    this.host.decline(ticket);
    if (loss) this.host.recover(loss);
    else if (next) this.start(next);
  }
}
