import { expect } from "bun:test";

export const DOWN = 11;
export const UP = 12;

type Delivery = { readonly origin: number; readonly due: Set<number>; readonly barred: Set<number> };

const serialOf = (body: Uint8Array) => Buffer.from(body).readUInt32LE(0);

/** Every reliable message, as it was sent and as it was heard, by the id of the player's session. */
export class Ledger {
  /** By serial number. */
  private readonly letters: Delivery[] = [];
  private readonly heard = new Map<number, number[]>();
  private readonly sentUp = new Map<number, number>();
  private readonly heardUp = new Map<number, number[]>();

  hearUp(id: number, body: Uint8Array) {
    listOf(this.heardUp, id).push(serialOf(body));
  }

  /** The body of a node's next message, which some players must get, and some must not. */
  write(origin: number, due: { id: number }[], barred: { id: number }[], bytes = 4) {
    const idsOf = (players) => new Set<number>(players.map(({ id }) => id));
    return bodyOf(this.letters.push({ origin, due: idsOf(due), barred: idsOf(barred) }) - 1, bytes);
  }

  hear(id: number, body: Uint8Array) {
    listOf(this.heard, id).push(serialOf(body));
  }

  /** What some nodes have sent so far may be lost. It still may not come twice, or out of order. */
  forgive(isForgiven: (origin: number, id: number) => boolean) {
    for (const { origin, due } of this.letters) for (const id of due) if (isForgiven(origin, id)) due.delete(id);
  }

  /** The body of a client's next message. */
  writeUp(id: number, bytes: number) {
    const serial = this.sentUp.get(id) ?? 0;
    this.sentUp.set(id, serial + 1);
    return bodyOf(serial, bytes);
  }

  /** A session that has ended may lack its last messages. One that lives lacks none, however often it has resumed. */
  check(living: Set<number>) {
    for (const id of new Set([...living, ...this.heard.keys(), ...this.heardUp.keys()])) {
      const heard = listOf(this.heard, id);
      for (const serials of Map.groupBy(heard, (serial) => this.letters[serial].origin).values())
        expect(serials, `what ${id} heard from one node is in order, and once`).toEqual(
          [...new Set(serials)].sort((a, b) => a - b),
        );
      expect(
        heard.filter((serial) => this.letters[serial].barred.has(id)),
        `${id} heard what was not for it`,
      ).toEqual([]);

      const owed = this.letters.flatMap(({ due }, serial) => (due.has(id) ? [serial] : []));
      const wasHeard = new Set(heard);
      for (const [origin, due] of Map.groupBy(owed, (serial) => this.letters[serial].origin)) {
        const got = due.filter((serial) => wasHeard.has(serial));
        const expected = living.has(id) ? due : due.slice(0, got.length);
        expect(got, `${id} missed nothing from node ${origin}`).toEqual(expected);
      }

      const up = listOf(this.heardUp, id);
      const length = living.has(id) ? (this.sentUp.get(id) ?? 0) : up.length;
      expect(up, `what ${id} sent was handled in order, and once`).toEqual(Array.from({ length }, (_, at) => at));
    }
  }
}

function bodyOf(serial: number, bytes: number) {
  const body = Buffer.alloc(bytes);
  body.writeUInt32LE(serial);
  return new Uint8Array(body);
}

function listOf(lists: Map<number, number[]>, id: number) {
  return lists.get(id) ?? lists.set(id, []).get(id);
}
