// The fields that the client uses of the messages in proto/. See plain-protobuf.ts.

import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import type * as compact from "../gen/ninegrid/compact_pb";
import type * as login from "../gen/ninegrid/login_pb";
import type { Layout } from "./plain-protobuf";

type Plain<Message> = Omit<Message, "$typeName" | "$unknown">;

export type Login = Plain<login.Login>;
export type Account = Plain<login.Account>;
export const ACCOUNT_ID: number = 99_902;
export const ACCOUNT: Layout<Account> = { id: [1, "string"], name: [2, "string"], token: [3, "string"] };
export type SetPassword = Plain<login.SetPassword>;
export const SET_PASSWORD_ID: number = 99_901;
export const SET_PASSWORD: Layout<SetPassword> = {
  name: [1, "string"],
  password: [2, "string"],
  currentPassword: [3, "string"],
};

export type Hello = Omit<Plain<compact.Hello>, "resume" | "params" | "login"> & {
  resume: Plain<compact.Resume> | undefined;
  params: { key: string; value: string }[];
  login: Partial<Login> | undefined;
};
export const HELLO: Layout<Hello> = {
  version: [1, "uint32"],
  token: [2, "string"],
  params: [3, { key: [1, "string"], value: [2, "string"] }],
  loadsZones: [4, "bool"],
  resume: [5, { secret: [1, "bytes"], received: [2, "uint32"], dropped: [3, "uint32"], orNothing: [4, "bool"] }],
  isResumable: [6, "bool"],
  client: [7, "string"],
  walls: [8, "string"],
  login: [9, { device: [1, "string"], name: [2, "string"], password: [3, "string"], create: [4, "bool"] }],
  followsTransfers: [10, "bool"],
  ticket: [11, "bytes"],
};

export type Transfer = Plain<compact.Transfer>;
export const TRANSFER: Layout<Transfer> = { urls: [1, "string", "repeated"], ticket: [2, "bytes"] };

export const REBASE: Layout<Plain<compact.Rebase>> = { shiftMs: [1, "double"], epochMs: [2, "double"] };

export type Welcome = Plain<compact.Welcome>;
export const WELCOME: Layout<Welcome> = {
  version: [1, "uint32"],
  id: [2, "uint32"],
  precision: [3, "double"],
  tolerance: [4, "double"],
  snapshotIntervalMs: [5, "uint32"],
  epochMs: [6, "double"],
  timeMs: [7, "double"],
  maxMessageBytes: [8, "uint32"],
  timeoutMs: [9, "uint32"],
  resumeSecret: [11, "bytes"],
  isResumed: [12, "bool"],
  received: [13, "uint32"],
  udp: [
    14,
    {
      host: [1, "string"],
      port: [2, "uint32"],
      session: [3, "fixed32"],
      clientKey: [4, "bytes"],
      serverKey: [5, "bytes"],
    },
  ],
  account: [15, ACCOUNT],
  isDev: [16, "bool"],
  hasTopSpeed: [17, "bool"],
  isTransferred: [18, "bool"],
};

/** Reads only the version of a Welcome, since another version may have other fields. Gives 0 if there is none. */
export function versionOf(welcome: Uint8Array): number {
  for (const reader = new BinaryReader(welcome); reader.pos < reader.len; ) {
    const [number, wireType] = reader.tag();
    if (number === WELCOME.version[0] && wireType === WireType.Varint) return reader.uint32();
    reader.skip(wireType, number);
  }
  return 0;
}

export const CLOSE: Layout<Plain<compact.Close>> = { reason: [1, "int32"], message: [2, "string"] };

export const PING: Layout<Plain<compact.Ping>> = {
  id: [1, "uint32"],
  link: [
    2,
    {
      roundTripMs: [1, "float"],
      jitterMs: [2, "float"],
      loss: [3, "float"],
      clockOffsetMs: [4, "double"],
      udp: [5, "bool"],
    },
  ],
  received: [3, "uint32"],
};

export const PONG: Layout<Plain<compact.Pong>> = {
  id: [1, "uint32"],
  clockMs: [2, "double"],
  received: [3, "uint32"],
  datagrams: [4, "uint32"],
};

export type Place = Plain<compact.Place>;
export const PLACE: Layout<Place> = {
  number: [1, "uint32"],
  x: [2, "double"],
  y: [3, "double"],
  z: [4, "double"],
  facing: [5, "double"],
  isTeleport: [6, "bool"],
  zone: [
    7,
    {
      name: [1, "string"],
      type: [2, "string"],
      minX: [3, "double"],
      maxX: [4, "double"],
      minZ: [5, "double"],
      maxZ: [6, "double"],
      cellX: [7, "double"],
      cellZ: [8, "double"],
      walls: [9, "string"],
    },
  ],
  ignoresWalls: [8, "bool"],
  push: [9, { x: [1, "double"], y: [2, "double"], z: [3, "double"], durationMs: [4, "uint32"] }],
};

export type DashGrant = Plain<compact.Dash>;
export const DASH: Layout<DashGrant> = {
  number: [1, "uint32"],
  distance: [2, "double"],
  durationMs: [3, "double"],
  cooldownMs: [4, "double"],
};

export const SHIFT: Layout<Plain<compact.Shift>> = { x: [1, "double"], y: [2, "double"], z: [3, "double"] };

export const LOADED: Layout<Plain<compact.Loaded>> = { place: [1, "uint32"] };

export type Kind = Plain<compact.Kind>;
export const KIND: Layout<Kind> = {
  number: [1, "uint32"],
  name: [2, "string"],
  isPlayer: [3, "bool"],
  nameField: [4, "uint32"],
  isProjectile: [5, "bool"],
  lagMs: [6, "uint32"],
};

export const FOLLOW: Layout<Plain<compact.Follow>> = {
  mode: [1, "uint32"],
  kinds: [2, "string"],
  within: [3, "double"],
};

export const FAILURE_ID: number = 99_900;
export const FAILURE: Layout<{ reason: number; message: string }> = { reason: [2, "int32"], message: [3, "string"] };

export const TALK: Layout<{ text: string }> = { text: [1, "string"] };
export const ACTION: Layout<{ action: number }> = { action: [1, "int32"] };

/** A BroadCast, with the Speaker and the Channel that may be joined on to it. */
interface Broadcast {
  from: number;
  type: number;
  text: string;
  action: number;
  group: string;
  channel: number;
  name: string;
}
export const BROADCAST: Layout<Broadcast> = {
  from: [1, "int32"],
  type: [2, "int32"],
  text: [3, "string"],
  action: [5, "int32"],
  group: [13, "string"],
  channel: [14, "int32"],
  name: [15, "string"],
};
