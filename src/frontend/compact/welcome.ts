// The frames that begin and end a compact client's connection.

import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Departure } from "../../api/departure";
import type { Clock } from "../../base/clock";
import type { Settings } from "../../config/settings";
import { Close_Reason, CloseSchema, TransferSchema, WelcomeSchema } from "../../gen/ninegrid/compact_pb";
import type { AccountSchema } from "../../gen/ninegrid/login_pb";
import { COMPACT_VERSION, controlFrame, FrameType } from "../../protocol/compact/frames";
import type { Link } from "./link/link";
import type { Links } from "./link/links";

/** "bad-frame" gives "BAD_FRAME". With it, the compiler checks that `Close_Reason` has every reason. */
type EnumName<Name extends string> = Name extends `${infer Head}-${infer Rest}`
  ? `${Uppercase<Head>}_${EnumName<Rest>}`
  : Uppercase<Name>;

/** A client that can resume loses nothing by timing out early. The stream is pinged more often than this. */
const RESUMABLE_TIMEOUT_MS: number = 10_000;

interface WelcomeFields {
  readonly id: number | undefined;
  readonly resumeSecret: Uint8Array | undefined;
  readonly isResumed: boolean;
  readonly isTransferred?: boolean;
  readonly isDev?: boolean;
  readonly udpHost?: string;
  readonly hasTopSpeed: boolean;
  readonly account: MessageInitShape<typeof AccountSchema> | undefined;
}

export interface WelcomeParts {
  readonly settings: Settings;
  readonly clock: Clock;
  readonly links: Links;
  readonly snapshotIntervalMs: number;
}

export function welcomeFrame(fields: WelcomeFields, { side, receivedCount }: Link, parts: WelcomeParts): Uint8Array {
  const { settings, clock, links } = parts;
  return controlFrame(FrameType.welcome, WelcomeSchema, {
    ...fields,
    version: COMPACT_VERSION,
    received: receivedCount,
    precision: settings.positionPrecision,
    tolerance: settings.motionTolerance,
    snapshotIntervalMs: Math.round(parts.snapshotIntervalMs),
    epochMs: links.epochMs,
    timeMs: clock.now() - links.epochMs,
    maxMessageBytes: settings.maxFrameBytes,
    timeoutMs: fields.resumeSecret && !fields.isDev ? RESUMABLE_TIMEOUT_MS : settings.linkTimeoutMs,
    udp: side && {
      host: fields.udpHost,
      port: settings.udpPublicPort || side.socket.port,
      session: side.session,
      clientKey: side.peerKey,
      serverKey: side.ownKey,
    },
  });
}

export function transferFrame(urls: readonly string[], ticket: Uint8Array): Uint8Array {
  return controlFrame(FrameType.transfer, TransferSchema, { urls: [...urls], ticket });
}

/** Undefined if the client has already disconnected. */
export function closeFrame({ reason, message }: Departure): Uint8Array | undefined {
  if (reason === "disconnected") return undefined;
  const sent = reason === "wrong-layout" ? "bad-frame" : reason;
  const name = sent.toUpperCase().replaceAll("-", "_") as EnumName<typeof sent>;
  return controlFrame(FrameType.close, CloseSchema, { reason: Close_Reason[name], message });
}
