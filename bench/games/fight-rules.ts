// What the fight's game, its Colyseus room and its load agree on.

export const ATTACK_ID: number = 1001;
export const HIT_ID: number = 1002;
/** Lengths are in units, and speeds in units a second. */
export const FIGHT = { health: 100, reach: 8, maxWalk: 40, minSpeed: 3, maxSpeed: 9 } as const;

/** An attack is the time of its sending, as a float32. */
export function attackAt(nowMs: number): Uint8Array {
  return new Uint8Array(Float32Array.of(nowMs).buffer);
}

/** A hit is 12 bytes: the attack, the attacker's id and the victim's. */
export function hitOf(attack: Uint8Array, attacker: number, victim: number): Uint8Array {
  const hit = Buffer.allocUnsafe(12);
  hit.set(attack);
  hit.writeUInt32LE(attacker, 4);
  hit.writeUInt32LE(victim, 8);
  return hit;
}

export function attackTimeOf(hit: Uint8Array): number {
  return new DataView(hit.buffer, hit.byteOffset).getFloat32(0, true);
}
