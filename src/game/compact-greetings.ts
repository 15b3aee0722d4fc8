// The first and last frames that a compact client is sent.

import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Departure } from "../core/departure";
import { Close_Reason, CloseSchema, type WelcomeSchema } from "../gen/ninegrid/compact_pb";
import type { Link } from "../link/link";
import { COMPACT_VERSION, controlFrame, FrameType } from "../wire/compact-frames";
import type { Runtime } from "./runtime";

const CLOSE_REASONS: Readonly<Record<Exclude<Departure["reason"], "disconnected">, Close_Reason>> = {
  shutdown: Close_Reason.SHUTDOWN,
  refused: Close_Reason.REFUSED,
  kicked: Close_Reason.KICKED,
  "server-full": Close_Reason.SERVER_FULL,
  "address-full": Close_Reason.ADDRESS_FULL,
  "bad-version": Close_Reason.BAD_VERSION,
  "bad-frame": Close_Reason.BAD_FRAME,
  "wrong-layout": Close_Reason.BAD_FRAME,
  "frame-too-large": Close_Reason.FRAME_TOO_LARGE,
  "frame-timeout": Close_Reason.FRAME_TIMEOUT,
  "handshake-timeout": Close_Reason.HANDSHAKE_TIMEOUT,
  "load-timeout": Close_Reason.LOAD_TIMEOUT,
  idle: Close_Reason.IDLE,
  "rate-limit": Close_Reason.RATE_LIMIT,
  backlog: Close_Reason.BACKLOG,
  "slow-reader": Close_Reason.SLOW_READER,
};

export function welcomeOf(id: number, { side }: Link, runtime: Runtime): MessageInitShape<typeof WelcomeSchema> {
  const { settings, clock, links } = runtime;
  return {
    version: COMPACT_VERSION,
    id,
    precision: settings.positionPrecision,
    tolerance: settings.motionTolerance,
    snapshotIntervalMs: Math.round(runtime.snapshotIntervalMs),
    epochMs: links.epochMs,
    timeMs: clock.now() - links.epochMs,
    maxMessageBytes: settings.maxFrameBytes,
    timeoutMs: settings.linkTimeoutMs,
    udp: side && {
      host: settings.udpPublicHost,
      port: settings.udpPublicPort || side.port.port,
      session: side.seal.session,
      clientKey: side.clientKey,
      serverKey: side.serverKey,
    },
  };
}

/** Undefined for a client that has hung up. */
export function closeFrame({ reason, message }: Departure): Uint8Array | undefined {
  if (reason === "disconnected") return undefined;
  return controlFrame(FrameType.close, CloseSchema, { reason: CLOSE_REASONS[reason], message });
}
