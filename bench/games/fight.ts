// Each attack takes health from a neighbour, and all who see that neighbour are told. Each player brings one wandering monster.

import { BytesValueSchema, Int32ValueSchema } from "@bufbuild/protobuf/wkt";
import { defineGame, defineKind, type EntityRef, type Game, type Npc, type Player } from "ninegrid";
import { ATTACK_ID, FIGHT, HIT_ID, hitOf } from "./fight-rules";

const Fighter = defineKind("fighter", { state: Int32ValueSchema });
const Monster = defineKind("monster", { state: Int32ValueSchema });

export default defineGame(Fighter, (game: Game<typeof Fighter>): void => {
  const between = (min: number, max: number): number => min + Math.random() * (max - min);
  const monsters = new Map<number, Npc>();

  function wander(monster: Npc): void {
    const { minX, maxX, minZ, maxZ } = monster.zone.map;
    const { x, z } = monster.position;
    const near = (at: number, min: number, max: number): number =>
      between(Math.max(min, at - FIGHT.maxWalk), Math.min(max, at + FIGHT.maxWalk));
    const to = { x: near(x, minX, maxX), z: near(z, minZ, maxZ) };
    monster.walkTo(to, between(FIGHT.minSpeed, FIGHT.maxSpeed), () => wander(monster));
  }

  game.onJoin((player: Player<typeof Fighter>): void => {
    const { minX, maxX, minZ, maxZ } = player.zone.map;
    const state = { value: FIGHT.health };
    const monster = player.zone.spawn(Monster, { x: between(minX, maxX), z: between(minZ, maxZ) }, { state });
    player.setState(state);
    monsters.set(player.id, monster);
    wander(monster);
  });
  game.onLeave(({ id }: Player): void => {
    monsters.get(id)?.despawn();
    monsters.delete(id);
  });

  game.on(ATTACK_ID, (player: Player, attack: Uint8Array): void => {
    const neighbours = player.nearby(FIGHT.reach);
    // With nobody in reach it hits itself, so that each attack is the same work.
    const victim: Pick<EntityRef, "id" | "tell"> = neighbours[Math.floor(Math.random() * neighbours.length)] ?? player;
    victim.tell(BytesValueSchema, { value: hitOf(attack, player.id, victim.id) });
  });
  game.onTold(BytesValueSchema, (victim, { value: hit }): void => {
    if (victim.is(Fighter) || victim.is(Monster)) victim.setState({ value: victim.state.value - 1 || FIGHT.health });
    victim.sendNearby(HIT_ID, hit);
  });
});
