import { defineKind, type Game, type Npc, type Player, type Point } from "ninegrid";
import * as pb from "./gen/game_pb";

/** What is kept of a hero between logins. */
const newHero = () => ({
  name: "",
  level: 1,
  xp: 0,
  /** The health that it lacked when it logged out. */
  wounds: 0,
  weapon: 0,
  gold: 0,
  pelts: 0,
  furniture: { chair: 1 } as Record<string, number>,
  done: [] as pb.Goal[],
});

export const Hero = defineKind("hero", {
  state: pb.CreatureSchema,
  privateState: pb.PurseSchema,
  saved: { initial: newHero },
  // Plain values only, so that it can be copied to another node.
  data: () => ({
    readyAtMs: { sword: 0, bolt: 0 },
    hurtAtMs: 0,
    offer: undefined as (pb.Offer & { endsAtMs: number }) | undefined,
    invite: undefined as pb.PartyInvite | undefined,
    /** The name of its party's group. */
    party: undefined as string | undefined,
  }),
});

export const PartyMember = defineKind("party-member", { state: pb.PartyMemberSchema, seenFrom: "world" });

const newMonster = () => ({
  home: { x: 0, z: 0 } as Point,
  prey: undefined as number | undefined,
  busyUntilMs: 0,
  attackers: new Set<number>(),
});

export const Wolf = defineKind("wolf", { state: pb.CreatureSchema, data: newMonster });
export const Boss = defineKind("boss", { state: pb.CreatureSchema, data: newMonster, seenFrom: "zone" });
export const MONSTERS = [Wolf, Boss];

export const Villager = defineKind("villager", { state: pb.CreatureSchema });
export const Hunter = defineKind("hunter", { state: pb.CreatureSchema });
export const Trader = defineKind("trader", { state: pb.WaresSchema });
export const Bolt = defineKind("bolt");
export const Danger = defineKind("danger", { state: pb.DangerSchema });
export const Loot = defineKind("loot", { state: pb.LootSchema });
export const Furniture = defineKind("furniture", { state: pb.FurnitureSchema, persistent: true });
export const Gate = defineKind("gate");
export const Door = defineKind("door");
export const Portal = defineKind("portal");

export type WolvesGame = Game<typeof Hero>;
export type HeroPlayer = Player<typeof Hero>;
export type SavedHero = ReturnType<typeof newHero>;
export type Monster = Npc<typeof Wolf> | Npc<typeof Boss>;
