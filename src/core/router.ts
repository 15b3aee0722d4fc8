import { type DescMessage, fromBinary, type MessageShape } from "@bufbuild/protobuf";
import type { Incidents } from "./incidents";

type Route<Sender> = (sender: Sender, body: Uint8Array) => void;

/** Decodes each message and hands it to the handler for its id. */
export class Router<Sender extends { readonly id: number }> {
  private readonly routes: Map<number, Route<Sender>> = new Map();

  constructor(private readonly incidents: Incidents) {}

  on<Schema extends DescMessage>(
    id: number,
    schema: Schema,
    handler: (sender: Sender, message: MessageShape<Schema>) => void,
  ): void {
    this.routes.set(id, (sender: Sender, body: Uint8Array): void => {
      let message: MessageShape<Schema>;
      try {
        message = fromBinary(schema, body);
      } catch (error) {
        const detail = error instanceof Error ? error.message : error;
        this.incidents.report("malformed-message", { player: sender.id, id, type: schema.typeName, detail });
        return;
      }
      handler(sender, message);
    });
  }

  dispatch(sender: Sender, id: number, body: Uint8Array): void {
    const route = this.routes.get(id);
    if (route) route(sender, body);
    else this.incidents.report("unknown-message", { player: sender.id, id });
  }
}
