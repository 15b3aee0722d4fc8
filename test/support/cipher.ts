import { SodiumCipher } from "../../src/protocol/compact/sodium-cipher";

export const cipher = await SodiumCipher.load();
