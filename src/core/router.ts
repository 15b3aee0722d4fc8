import type { Decoder } from "../wire/decoder";
import type { Incidents } from "./incidents";

type Route<Sender> = (sender: Sender, bytes: Uint8Array, start: number, end: number) => void;

/** Decodes each message and hands it to the handler for its id. */
export class Router<Sender extends { readonly id: number }> {
  private readonly routes: Map<number, Route<Sender>> = new Map();

  constructor(private readonly incidents: Incidents) {}

  on<Message>(id: number, decode: Decoder<Message>, handler: (sender: Sender, message: Message) => void): void {
    this.routes.set(id, (sender: Sender, bytes: Uint8Array, start: number, end: number): void => {
      let message: Message;
      try {
        message = decode(bytes, start, end);
      } catch (error) {
        const detail = error instanceof Error ? error.message : error;
        this.incidents.report("malformed-message", { player: sender.id, id, detail });
        return;
      }
      handler(sender, message);
    });
  }

  dispatch(sender: Sender, id: number, bytes: Uint8Array, start: number, end: number): void {
    const route = this.routes.get(id);
    if (route) route(sender, bytes, start, end);
    else this.incidents.report("unknown-message", { player: sender.id, id });
  }
}
