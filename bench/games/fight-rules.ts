// What the fight's game, its Colyseus room and its load agree on.

export const ATTACK_ID: number = 1001;
export const HIT_ID: number = 1002;
const HIT_BYTES: number = 12;
/** Lengths are in units, and speeds in units a second. */
export const FIGHT = { health: 100, reach: 8, maxWalk: 40, minSpeed: 3, maxSpeed: 9 } as const;

/** An attack is the time of its sending, as a float32. */
export function attackAt(nowMs: number): Uint8Array {
  return new Uint8Array(Float32Array.of(nowMs).buffer);
}

/** A hit is the attack, the attacker's id and the victim's. */
export function hitOf(attack: Uint8Array, attacker: number, victim: number): Uint8Array {
  const hit = Buffer.allocUnsafe(HIT_BYTES);
  hit.set(attack);
  hit.writeUInt32LE(attacker, 4);
  hit.writeUInt32LE(victim, 8);
  return hit;
}

/** Of each hit in a message. The Colyseus room joins many in one. */
export function* attackTimesOf(hits: Uint8Array): Iterable<number> {
  const view = new DataView(hits.buffer, hits.byteOffset, hits.length);
  for (let at = 0; at < hits.length; at += HIT_BYTES) yield view.getFloat32(at, true);
}
