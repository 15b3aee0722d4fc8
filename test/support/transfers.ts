// A cluster whose game allows transfers, with real clients on the fake clock.

import { fromBinary } from "@bufbuild/protobuf";
import type { Game, TransferHooks } from "ninegrid";
import { mintToken } from "../../src/accounts/tokens";
import { EnvelopeSchema } from "../../src/gen/ninegrid/cluster_pb";
import { cluster } from "./cluster";
import type { Hero } from "./game";
import { settingsWith } from "./logs";
import { record } from "./network";

export const ECHO = 11;
export const world = { minX: 0, maxX: 1200, minZ: 0, maxZ: 300, cellX: 30, cellZ: 30 };
const jwtSecret = "a secret of at least thirty-two bytes";

/** Which message of a transfer a payload on the bus is, if any. */
export function stepOf(payload: Uint8Array) {
  if (payload[0] === 0) return undefined;
  const { body } = fromBinary(EnvelopeSchema, payload);
  if (body.case === "transferEnd") return "end";
  if (body.case === "question" && body.value.topic.case === "expecting") return "expecting";
  if (body.case === "question" && body.value.topic.case === "transfer") return body.value.topic.value.step.case;
  const answer = body.case === "answer" ? body.value.transfer : undefined;
  return answer && (answer.outline ? "outline" : answer.handover ? "handover" : answer.isCommitted ? "commit" : "no");
}

type SetUp = (game: Game<typeof Hero>, index: number) => TransferHooks<typeof Hero> | unknown;

/** `setUp` may return transfer hooks. Every hook about a player is listed in `events`, with its node's index. Players join pinned. */
export async function transferring(count: number, setUp: SetUp = () => {}, settings = {}) {
  const events: string[] = [];
  const define = (game: Game<typeof Hero>, index: number) => {
    const note = (name: string) => (player) => void events.push(`${name} ${player.id} at ${index}`);
    const { onOut, onIn } = (setUp(game, index) ?? {}) as TransferHooks<typeof Hero>;
    game.allowTransfers({
      onOut: (player) => note("out")(player) ?? onOut?.(player),
      onIn: (player) => note("in")(player) ?? onIn?.(player),
    });
    for (const hook of ["onJoin", "onJoined", "onLeave", "onDisconnect", "onResume"]) game[hook](note(hook));
    game.onJoin((player) => void Object.assign(player, { isPinned: true }));
    game.on(ECHO, (hero, body) => hero.send(ECHO, body));
  };
  const common = { world, jwtSecret, allowGuests: true, hasUrls: true, ...settings };
  const all = await cluster(count, define, common);
  const { nodes, settled, wait } = all;
  await wait(1000);

  /** As indexes. */
  const ownersOf = (client) => nodes.flatMap((node, index) => (!node.isDead && node.playerOf(client) ? index : []));
  const playerOf = (client) => nodes[ownersOf(client)[0]]?.playerOf(client);
  const areaOf = (node) => {
    const { cluster, zones } = node.engine.parts;
    return cluster.placement.sharesOf(zones.main).find(({ machine }) => cluster.placement.isOwn(machine)).area;
  };
  /** The middle of a node's area. */
  const homeOf = (node) => {
    const { minX, maxX, minZ, maxZ } = areaOf(node);
    return { x: (minX + maxX) / 2, z: (minZ + maxZ) / 2 };
  };

  async function until(condition: () => unknown, limitMs = 20_000) {
    for (let waitedMs = 0; !condition(); waitedMs++) {
      if (waitedMs > limitMs) throw new Error(`never true: ${condition}\n${JSON.stringify(all.warnings())}`);
      await wait(1);
    }
  }

  /** A pinned player who stands at a point, by default in its node's own area. */
  async function joinAt(node, { at = homeOf(node), account = undefined, ...options } = {}) {
    const token = account && (await mintToken(settingsWith({ jwtSecret }), account, 3600));
    const { path, joining } = node.dialCompact({ token, ...options });
    path.delayMs = 5;
    const client = await settled(joining);
    const player = node.playerOf(client);
    player.teleport(at);
    await wait(300);
    const heard = record(client, "disconnect", "reconnect", "close", "zone", "place", "enter", "leave");
    heard.length = events.length = 0;
    return { client, path, player, heard };
  }

  /** Unpins a player, and waits until it is on that node and its transfer is over. */
  async function arrives({ client }, node) {
    playerOf(client).isPinned = false;
    await until(() => node.playerOf(client));
    await wait(500);
    return node.playerOf(client);
  }

  return { ...all, events, ownersOf, playerOf, areaOf, homeOf, until, joinAt, arrives };
}

export const numberOf = (body: Uint8Array) => Number(Buffer.from(body).toString());
export const bodyOf = (number: number) => Buffer.from(String(number));
export const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);
