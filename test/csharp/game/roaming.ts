// What the transfer scenario plays against: one zone, which two nodes share at x = 40.

import { defineGame, defineKind } from "ninegrid";
import { Order_DoneSchema, OrderSchema, SheetSchema } from "./gen/game_pb";

const Hero = defineKind("hero", { state: SheetSchema, privateState: SheetSchema, data: () => ({ asked: 0 }) });

export default defineGame(Hero, (game) => {
  game.allowTransfers();
  game.onJoin((hero) => {
    hero.teleport({ x: Number(hero.params.x), z: 10 });
    hero.setState({ health: 100 });
    hero.setPrivateState({ items: Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`item ${n}`, n])) });
  });
  game.on(5000, (hero, bytes) => hero.send(5001, bytes));
  game.onRequest(OrderSchema, Order_DoneSchema, (hero, { verb }) => ({
    text: process.env.NODE_NAME,
    number: verb === "ask" ? ++hero.data.asked : 0,
    at: { x: hero.position.x, z: hero.position.z },
  }));
});
