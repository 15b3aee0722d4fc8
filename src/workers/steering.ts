// Workers share a UDP port, and the kernel picks one by the client's address, so most datagrams would have to be relayed.
// A BPF program on the port makes it pick by the datagram's first byte instead, which names the session's worker.

import { dlopen, ptr } from "bun:ffi";
import { createSocket, type Socket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import type { Clock } from "../base/clock";
import { messageOf } from "../base/errors";
import type { Log } from "../base/log";

/** Datagrams that were queued before a change say nothing about it, so the next change waits this long. */
const SETTLE_MS: number = 250;
const SOL_SOCKET: number = 1;
const SO_ATTACH_REUSEPORT_CBPF: number = 51;
/** Classic BPF's instructions. */
const Op = { loadByte: 0x30, skipOneUnlessEqual: 0x0100_0015, return: 0x06 } as const;
/** A socket number that is out of range makes the kernel pick by address. */
const ANY_SOCKET: number = 0xffff_ffff;

/** Shared by all workers. */
export interface SteeringMemory {
  /** For each worker, the kernel's number for its socket, as far as is known. */
  readonly sockets: Int32Array;
  /** One value: the time before which `sockets` must not change again, or 0 if the port has no program yet. */
  readonly settledAtMs: BigInt64Array;
}

export function createSteeringMemory(workers: number): SteeringMemory {
  const sockets = new Int32Array(new SharedArrayBuffer(4 * workers));
  sockets.set([...sockets.keys()]);
  return { sockets, settledAtMs: new BigInt64Array(new SharedArrayBuffer(8)) };
}

/**
 * The kernel numbers a port's sockets as they are bound, renumbers them when one closes, and never tells the numbers.
 * So they are learned: a worker that gets another's datagram has the number that was thought to be the other's.
 */
export class Steering {
  private hasFailed: boolean = false;

  constructor(
    private readonly memory: SteeringMemory,
    private readonly worker: number,
    private readonly attach: (sockets: readonly number[]) => Promise<void>,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** This worker was given a datagram for `owner`. */
  correct(owner: number): void {
    const { sockets, settledAtMs } = this.memory;
    const [settledAt, nowMs] = [Atomics.load(settledAtMs, 0), Math.floor(this.clock.now())];
    if (this.hasFailed || nowMs < settledAt) return;
    if (Atomics.compareExchange(settledAtMs, 0, settledAt, BigInt(nowMs + SETTLE_MS)) !== settledAt) return;
    if (settledAt !== 0n) [sockets[this.worker], sockets[owner]] = [sockets[owner] ?? 0, sockets[this.worker] ?? 0];
    this.attach([...sockets]).catch((error: unknown): void => {
      this.hasFailed = true;
      this.log("warn", "datagrams cannot be steered to their workers, so they are relayed, which costs more", {
        detail: messageOf(error),
      });
    });
  }
}

/** Sends each datagram whose first byte is n to socket `sockets[n]`. The program stays on the port after this socket closes. */
export async function attachProgram(host: string, port: number, sockets: readonly number[]): Promise<void> {
  const program = Uint32Array.from([
    ...[Op.loadByte, 0],
    ...sockets.flatMap((socket: number, worker: number) => [Op.skipOneUnlessEqual, worker, Op.return, socket]),
    ...[Op.return, ANY_SOCKET],
  ]);
  const { address, family } = await lookup(host);
  // musl answers to this name too.
  const libc = dlopen("libc.so.6", { setsockopt: { args: ["i32", "i32", "i32", "ptr", "u32"], returns: "i32" } });
  const socket = createSocket({ type: family === 6 ? "udp6" : "udp4", reusePort: true });
  try {
    await Promise.all([once(socket, "listening"), socket.bind(port, address)]);
    const fd = descriptorOf(socket);
    // A struct sock_fprog: the number of instructions, and their address.
    const option = BigUint64Array.of(BigInt(program.length / 2), BigInt(ptr(program)));
    if (libc.symbols.setsockopt(fd, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, option, option.byteLength) !== 0)
      throw new Error(`the kernel refused a program of ${program.length / 2} instructions`);
  } finally {
    socket.close();
    libc.close();
  }
}

/** node:dgram has no public way to get it, and `_handle` prints a warning. */
function descriptorOf(socket: Socket): number {
  const state = Object.getOwnPropertySymbols(socket).find(({ description }) => description === "state symbol");
  return state && Reflect.get(socket, state).handle.fd;
}
