// A ticket is the id of the node that issued it, as a little-endian u32, and then random bytes.

import { readUint32, storeUint32 } from "../../protocol/uint32";

/** Not the length of a resume secret, which is the ticket to a session's own node. */
const TICKET_BYTES: number = 36;

export function issueTicket(node: number): Uint8Array {
  const ticket = crypto.getRandomValues(new Uint8Array(TICKET_BYTES));
  storeUint32(ticket, 0, node);
  return ticket;
}

export function issuerOf(ticket: Uint8Array): number | undefined {
  return ticket.length === TICKET_BYTES ? readUint32(ticket, 0) : undefined;
}

/** A hash, so that the timing of a look-up reveals nothing about any ticket. */
export function keyOf(ticket: Uint8Array): string {
  return Bun.SHA256.hash(ticket, "base64");
}
