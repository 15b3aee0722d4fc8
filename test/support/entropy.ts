import { seeded } from "./random";

/**
 * Until it is disposed of, all that the platform leaves to chance comes from the seed. It is done here, and not
 * through an option of the server's, so that no deployment can be given guessable secrets.
 */
export function seededEntropy(seed: number) {
  const random = seeded(~seed);
  const restore = new DisposableStack();
  function replace(owner: object, name: string, value: unknown) {
    const own = Object.getOwnPropertyDescriptor(owner, name);
    Object.defineProperty(owner, name, { value, configurable: true, writable: true });
    restore.defer(() => (own ? Object.defineProperty(owner, name, own) : Reflect.deleteProperty(owner, name)));
  }
  function fill(array: ArrayBufferView) {
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    bytes.set(bytes.map(() => random() * 256));
    return array;
  }
  replace(Math, "random", random);
  replace(crypto, "getRandomValues", fill);
  replace(crypto, "randomUUID", () => fill(new Uint8Array(16)).toHex());
  // When the collector takes an unused mirror is chance too.
  replace(
    globalThis,
    "WeakRef",
    class {
      constructor(private readonly target: object) {}
      deref() {
        return this.target;
      }
    },
  );
  return restore;
}
