import { defineGame, FakeClock, type GameDefinition } from "ninegrid";
import { createVerifier } from "../../src/accounts/tokens";
import { startEngine } from "../../src/server/engine";
import { memoryStore } from "../../src/store/memory";
import { inlineTasks } from "../../src/tasks/task";
import { CheckingClient } from "./checking-client";
import { move } from "./classic";
import { recordLog, settingsWith } from "./logs";

type Options = { game?: GameDefinition; random?: () => number } & Record<string, unknown>;

/** A whole server with no sockets, on a fake clock, for tests that look at each write. */
export async function simulate({
  game = defineGame(() => {}),
  random = () => 0.5,
  store = memoryStore(),
  ...values
}: Options = {}) {
  const clock = new FakeClock();
  const { log, lines, warnings } = recordLog();
  const settings = settingsWith(values);
  const environment = { clock, random, log, tasks: inlineTasks(clock), store, verify: createVerifier(settings, log) };
  const engine = await startEngine({ definition: game }, settings, environment);
  const clients: CheckingClient[] = [];

  async function flush(ms = 0) {
    await clock.advance(ms);
    const faults = clients.flatMap((client) => client.faults.map((fault) => `client ${client.id}: ${fault}`));
    if (faults.length > 0) throw new Error(faults.join("\n"));
  }

  function connect(address?: string) {
    const client = new CheckingClient(engine.acceptClassic, address);
    clients.push(client);
    return client;
  }

  /** A player standing at a spot, with everyone's events so far forgotten. */
  async function playerAt(x: number, z: number) {
    const client = connect();
    client.send(move(x, z));
    await flush();
    for (const each of clients) each.take();
    return client;
  }

  return { engine, clock, lines, warnings, flush, connect, playerAt };
}
