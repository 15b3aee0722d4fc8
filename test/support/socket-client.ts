import { connect, type Socket } from "node:net";
import { ClassicView } from "./classic";

/** Waits for a condition. The test's own time limit is the deadline. */
export async function until(condition: () => unknown) {
  while (!condition()) await new Promise((resolve) => setTimeout(resolve, 1));
}

/** A client on a real TCP socket. */
export class SocketClient extends ClassicView {
  readonly socket: Socket;
  /** The server has closed its side. */
  ended = false;

  constructor(port: number, { host = "127.0.0.1", allowHalfOpen = false } = {}) {
    super();
    this.socket = connect({ host, port, allowHalfOpen, noDelay: true });
    this.socket.on("data", (bytes: Buffer) => this.read(bytes));
    for (const event of ["end", "error", "close"]) {
      this.socket.on(event, () => {
        this.ended = true;
      });
    }
  }

  static async join(port: number, options = {}) {
    const client = new SocketClient(port, options);
    await until(() => client.events.some(({ type }) => type === "inView"));
    return client;
  }

  send(...frames: Uint8Array[]) {
    this.socket.write(Buffer.concat(frames));
  }
}
