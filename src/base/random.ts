export function secretUint32(): number {
  return crypto.getRandomValues(new Uint32Array(1))[0] ?? 0;
}
