import { Engine } from "../../src/server/engine";
import { move } from "./classic";
import { FakeClock } from "./fake-clock";
import { recordLog, settingsWith } from "./logs";
import { MemoryClient } from "./memory-client";

/** A whole server with no sockets, on a fake clock. */
export function simulate(values: Record<string, unknown> = {}, random = () => 0.5) {
  const clock = new FakeClock();
  const { log, lines, warnings } = recordLog();
  const engine = new Engine(settingsWith(values), { clock, random, log });
  const clients: MemoryClient[] = [];
  const flush = () => clock.advance();

  function connect(address?: string) {
    const client = new MemoryClient((connection) => engine.accept(connection), address);
    clients.push(client);
    return client;
  }

  /** A player standing at a spot, with everyone's events so far forgotten. */
  function playerAt(x: number, z: number) {
    const client = connect();
    client.send(move(x, z));
    flush();
    for (const each of clients) each.take();
    return client;
  }

  return { engine, clock, lines, warnings, flush, connect, playerAt };
}
