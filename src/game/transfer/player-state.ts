// What a game knows of a player, as it goes to another node. Its place, state and visibility go as a mirror's do.

import { create, fromBinary } from "@bufbuild/protobuf";
import { SavedData } from "../../accounts/data";
import { LoadedCharacter } from "../../accounts/loaded-character";
import type { Identity } from "../../accounts/tokens";
import type { Kind } from "../../api/kinds";
import { deepFreeze } from "../../base/freeze";
import type { TokenBucket } from "../../base/token-bucket";
import { type PlayerState, PlayerStateSchema } from "../../gen/ninegrid/transfer_pb";
import type { PlayerHandle } from "../entities/player";
import { decodeData, encodeData } from "./copy-data";

/** It changes nothing. Throws if the player's `data` cannot be copied. */
export function savePlayer(player: PlayerHandle, nowMs: number): PlayerState {
  const { loaded, moveGuard, dashGuard, handlerLimits = new Map<number, TokenBucket>() } = player;
  const { lease } = loaded;
  return create(PlayerStateSchema, {
    savedAtMs: nowMs,
    privateState: player.entity.viewer.privateState,
    data: encodeData(player.data),
    groups: [...player.groups],
    params: { ...player.params } as Record<string, string>,
    identity: JSON.stringify(player.identity ? withoutToken(player.identity) : null),
    lastPlace: JSON.stringify(player.lastPlace ?? null),
    character: { account: lease?.account, name: lease?.character, fence: lease?.fence, ...loaded.data.toStored() },
    adminKey: player.adminKey,
    ignoresWalls: player.ignoresWalls,
    speed: { perSecond: player.topSpeed, available: moveGuard.credit.available(nowMs) },
    dash: dashGuard && { ...dashGuard.current, number: dashGuard.number },
    dashReadyInMs: Math.max(0, (dashGuard?.readyAtMs ?? 0) - nowMs),
    chatAvailable: player.chatRate.available(nowMs),
    actionsAvailable: player.actionLimit.available(nowMs),
    handlerLimits: Object.fromEntries(
      Array.from(handlerLimits, ([id, limit]) => [
        id,
        { perSecond: limit.perSecond, available: limit.available(nowMs) },
      ]),
    ),
  });
}

/** Only a first Welcome needs the token, and credentials stay off the bus. */
function withoutToken({ own, ...identity }: Identity): Identity {
  return { ...identity, own: own && { ...own, token: "" } };
}

/** The parts of a transferred player that this node's game may be unable to read. */
export interface ReadPlayer {
  readonly saved: PlayerState;
  readonly identity: Identity | undefined;
  readonly loaded: LoadedCharacter;
  readonly state: object;
  readonly privateState: object;
  readonly data: unknown;
}

/** Migrates the saved data. Throws if this node's game cannot read the player. */
export function readPlayer(saved: PlayerState, state: Uint8Array, kind: Kind, maxSavedBytes: number): ReadPlayer {
  if (saved.character === undefined) throw new TypeError("it came with no character");
  const { account, name: character, fence, version, json } = saved.character;
  const lease = account === undefined ? undefined : { account, character, fence };
  return {
    saved,
    identity: JSON.parse(saved.identity) ?? undefined,
    loaded: new LoadedCharacter(lease, SavedData.load(kind.saved, { version, json }), null, maxSavedBytes),
    state: fromBinary(kind.state, state, { readUnknownFields: false }),
    privateState: fromBinary(kind.privateState, saved.privateState, { readUnknownFields: false }),
    data: decodeData(saved.data, kind.data()),
  };
}

/** For a handle that is not yet in the world. It runs no hook. `skewMs` is this node's clock less the old node's. */
export function restorePlayer(
  player: PlayerHandle,
  { saved, state, privateState, data }: ReadPlayer,
  skewMs: number,
): void {
  const { speed, dash } = saved;
  const savedAtMs = saved.savedAtMs + skewMs;
  player.data = data;
  player.adminKey = saved.adminKey;
  player.lastPlace = deepFreeze(JSON.parse(saved.lastPlace) ?? undefined);
  player.restore(state, saved.ignoresWalls);
  player.setPrivateState(privateState);
  player.chatRate.setAvailable(saved.chatAvailable, savedAtMs);
  player.actionLimit.setAvailable(saved.actionsAvailable, savedAtMs);
  for (const [id, { perSecond, available }] of Object.entries(saved.handlerLimits))
    player.handlerLimit(Number(id), perSecond).setAvailable(available, savedAtMs);
  if (speed) {
    player.topSpeed = speed.perSecond;
    player.moveGuard.credit.setAvailable(speed.available, savedAtMs);
  }
  if (dash) {
    const { number, distance, durationMs, cooldownMs } = dash;
    player.dash = durationMs > 0 ? { distance, durationMs, cooldownMs } : undefined;
    Object.assign(player.dashGuard ?? {}, { number, readyAtMs: savedAtMs + saved.dashReadyInMs });
  }
}
