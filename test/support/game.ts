import { afterEach } from "bun:test";
import { createServer, defineGame, defineKind, FakeClock, type Game, type Server, type ServerOptions } from "ninegrid";
import { StatsSchema } from "../fixtures/gen/spells_pb";
import { recordLog } from "./logs";

export const Hero = defineKind("hero", {
  state: StatsSchema,
  privateState: StatsSchema,
  data: () => ({ score: 0 }),
  saved: { initial: () => ({ gold: 100, items: [] as string[] }) },
});
export const Orc = defineKind("orc", { state: StatsSchema, data: () => ({ anger: 0 }) });

/** Returns a starter of games on the public API alone. Each is stopped after its test. */
export function games() {
  const running: { server: Server<typeof Hero>; clock: FakeClock }[] = [];
  afterEach(async () => {
    for (const { server, clock } of running.splice(0)) await Promise.all([server.stop(), clock.advance(10_000)]);
  });

  return async (setUp: (game: Game<typeof Hero>) => unknown = () => {}, options: Omit<ServerOptions, "game"> = {}) => {
    const clock = new FakeClock();
    const { log, lines, warnings } = recordLog();
    const server = await createServer({ game: defineGame(Hero, setUp), clock, log, random: () => 0.5, ...options });
    running.push({ server, clock });

    async function playerAt(x: number, z: number) {
      const client = await server.connect();
      client.move({ x, z });
      await clock.advance();
      return client;
    }

    const wait = (ms: number) => new Promise<void>((resolve) => clock.after(ms, resolve));
    return { server, game: server.game, clock, wait, lines, warnings, playerAt };
  };
}

export const texts = (client: { chat: readonly { text: string }[] }) => client.chat.map(({ text }) => text);
export const failure = (promise: Promise<unknown>) =>
  promise.then(
    () => "no failure",
    (error) => error,
  );
