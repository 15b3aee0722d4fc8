import type { Socket } from "bun";
import type { Clock } from "../base/clock";
import type { Log } from "../base/log";
import type { Accept, Listener, Receiver } from "./connection";
import { TcpConnection } from "./tcp-connection";

export interface TcpOptions {
  readonly host: string;
  readonly port: number;
  /** Silence after which the kernel starts probing whether the peer is still there. */
  readonly keepAliveMs: number;
  readonly clock: Clock;
  readonly log: Log;
}

interface Peer {
  readonly connection: TcpConnection;
  readonly receiver: Receiver;
}

export function listenTcp({ host, port, keepAliveMs, clock, log }: TcpOptions, accept: Accept): Listener {
  const allClosed = Promise.withResolvers<void>();
  let openSockets = 0;
  let stopping = false;

  const listener = Bun.listen<Peer>({
    hostname: host,
    port,
    socket: {
      open(socket: Socket<Peer>): void {
        openSockets++;
        socket.setKeepAlive(true, keepAliveMs);
        const connection = new TcpConnection(socket, clock);
        socket.data = { connection, receiver: accept(connection) };
      },
      data(socket: Socket<Peer>, chunk: Uint8Array): void {
        socket.data.receiver.receive(chunk);
      },
      drain(socket: Socket<Peer>): void {
        socket.data.connection.handleDrain();
      },
      close(socket: Socket<Peer>, error?: Error): void {
        if (--openSockets === 0 && stopping) allClosed.resolve();
        socket.data.connection.handleClose();
        socket.data.receiver.closed(error?.message ?? "connection closed");
      },
      // Bun sends a handler's exception here, and without this it would end the process.
      error(socket: Socket<Peer>, error: Error): void {
        log("error", "closed a connection after an internal error", { error });
        socket.terminate();
      },
    },
  });

  return {
    port: listener.port,
    stop(): Promise<void> {
      stopping = true;
      listener.stop();
      if (openSockets === 0) allClosed.resolve();
      return allClosed.promise;
    },
  };
}
