// The part of libsodium's WebAssembly build that we use. A pointer is an offset in HEAPU8, and 0 is null.
// Each 64-bit length is two arguments, the low half first.

declare module "libsodium" {
  export interface Sodium {
    readonly HEAPU8: Uint8Array;
    _malloc(bytes: number): number;
    _sodium_init(): number;
    _crypto_aead_chacha20poly1305_ietf_encrypt_detached(
      ciphertext: number,
      tag: number,
      tagLength: 0,
      plaintext: number,
      length: number,
      lengthHigh: 0,
      associated: 0,
      associatedLength: 0,
      associatedLengthHigh: 0,
      unused: 0,
      nonce: number,
      key: number,
    ): number;
    /** Returns 0 if the tag is right. */
    _crypto_aead_chacha20poly1305_ietf_decrypt_detached(
      plaintext: number,
      unused: 0,
      ciphertext: number,
      length: number,
      lengthHigh: 0,
      tag: number,
      associated: 0,
      associatedLength: 0,
      associatedLengthHigh: 0,
      nonce: number,
      key: number,
    ): number;
  }

  export default function load(options: { getRandomValue(): number }): Promise<Sodium>;
}
