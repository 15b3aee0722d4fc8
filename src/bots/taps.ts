import type { ClientSocket, ClientSocketEvents, Dial } from "../client/socket";
import { ByteReader } from "../protocol/byte-reader";
import { type DatagramCipher, forEachDatagramFrame } from "../protocol/compact/datagram";
import { FrameType } from "../protocol/compact/frames";
import { Column, MotionCodec, SNAPSHOT_COLUMNS } from "../protocol/compact/motion-rows";
import { CompactReader } from "../protocol/compact/reader";
import { readTable } from "../protocol/compact/table";
import type { SentMoves } from "./sent-moves";

/** Sees bytes as a client sends or gets them. */
export type Tap = (bytes: Uint8Array, isDatagram: boolean) => void;

/** With a precision of 1, a position stays in the wire's own steps. */
const IN_STEPS: MotionCodec = new MotionCodec(1);

export function tapped(dial: Dial, onSend: Tap, onReceive: Tap): Dial {
  const through =
    (tap: Tap, isDatagram: boolean, pass: (bytes: Uint8Array) => void) =>
    (bytes: Uint8Array): void => {
      tap(bytes, isDatagram);
      pass(bytes);
    };
  return ({ receive, closed }: ClientSocketEvents): ClientSocket => {
    const { send, close, udp } = dial({ receive: through(onReceive, false, receive), closed });
    return {
      send: through(onSend, false, send),
      close,
      udp: udp && { ...udp, cipher: tappedCipher(udp.cipher, onSend, onReceive) },
    };
  };
}

/** Datagrams can be read only before they are encrypted, and after they are decrypted. */
function tappedCipher(cipher: DatagramCipher, onSend: Tap, onReceive: Tap): DatagramCipher {
  const { scratch } = cipher;
  return {
    scratch,
    encrypt(key: Uint8Array, length: number): void {
      onSend(scratch.first(length), true);
      cipher.encrypt(key, length);
    },
    decrypt(key: Uint8Array, length: number): boolean {
      const isAuthentic = cipher.decrypt(key, length);
      if (isAuthentic) onReceive(scratch.first(length), true);
      return isAuthentic;
    },
  };
}

export function notingMoves(sentMoves: SentMoves, idOf: () => number): Tap {
  return framesOf(FrameType.move, (payload: ByteReader): void => {
    const { x, z } = IN_STEPS.readMove(payload, 0).motion.position;
    sentMoves.note(idOf(), x, z);
  });
}

export function timingRows(sentMoves: SentMoves, heard: (id: number, sentAtMs: number) => void): Tap {
  return framesOf(FrameType.snapshot, (payload: ByteReader): void => {
    for (const row of readTable(payload, SNAPSHOT_COLUMNS)) {
      const id = row[Column.id] ?? 0;
      const sentAtMs = sentMoves.sentAtMs(id, row[Column.x] ?? 0, row[Column.z] ?? 0);
      if (sentAtMs !== undefined) heard(id, sentAtMs);
    }
  });
}

/** Picks out the compact frames of one type. Malformed input is ignored here, since the client reports it. */
export function framesOf(wanted: number, handle: (payload: ByteReader) => void): Tap {
  const frame = (type: number, bytes: Uint8Array, start: number, end: number): void => {
    if (type === wanted) handle(new ByteReader(bytes, start, end));
  };
  const reader = new CompactReader(Number.POSITIVE_INFINITY, { frame, oversized: (): void => {} });
  return (bytes: Uint8Array, isDatagram: boolean): void => {
    try {
      if (isDatagram) forEachDatagramFrame(bytes, frame);
      else reader.push(bytes);
    } catch {}
  };
}
