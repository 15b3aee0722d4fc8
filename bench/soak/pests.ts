// Clients that misbehave, for the soak and the limits.

import { connect, type Socket } from "node:net";

const HOST: string = "127.0.0.1";

export function classicFrame(id: number, body: Uint8Array): Buffer {
  const header = Buffer.alloc(8);
  header.writeUInt32LE(body.length, 0);
  header.writeUInt32LE(id, 4);
  return Buffer.concat([header, body]);
}

/** It reads nothing until `resume` is called. Resolves once it has connected, or failed to. */
export function dial(port: number): Promise<Socket> {
  const socket = connect(port, HOST).pause();
  return new Promise((resolve: (socket: Socket) => void) => {
    for (const event of ["connect", "error"]) socket.on(event, () => resolve(socket));
  });
}

export function garbage(): Uint8Array {
  return crypto.getRandomValues(new Uint8Array(1 + Math.floor(Math.random() * 1200)));
}
