import { generate } from "selfsigned";

/** A fresh self-signed pair for `localhost`. */
export async function selfSigned(options = {}) {
  const pair = await generate([{ name: "commonName", value: "localhost" }], {
    keyType: "ec",
    algorithm: "sha256",
    ...options,
  });
  return { cert: pair.cert, key: pair.private };
}
