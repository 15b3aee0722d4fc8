import {
  create,
  type DescFile,
  type DescMessage,
  getOption,
  hasOption,
  type MessageInitShape,
  toBinary,
} from "@bufbuild/protobuf";
import { nestedTypes } from "@bufbuild/protobuf/reflect";
import { FailureSchema } from "../gen/ninegrid/failure_pb";
import { id as idOption } from "../gen/ninegrid/options_pb";
import { ClassicId } from "../wire/classic-messages";
import type { Message } from "../world/viewer";

const MAX_ID: number = 2 ** 32 - 1;
/** ninegrid's own messages, and Zinx's heartbeat at the top. */
const OWN_IDS = { first: 99_900, last: 99_999 } as const;
const CLASSIC_IDS: readonly number[] = Object.values(ClassicId);

/** The ids of a game's messages, read from their schemas and kept distinct. */
export class MessageCatalog {
  private readonly idsByName: Map<string, number> = new Map();
  private readonly namesById: Map<number, string> = new Map();
  private readonly files: Set<DescFile> = new Set();

  /** Checks a whole file and its imports, so that a clash fails before any of its messages is sent. */
  addFile(file: DescFile): void {
    if (this.files.has(file)) return;
    for (const dependency of file.dependencies) this.addFile(dependency);
    for (const type of nestedTypes(file)) {
      if (type.kind === "message" && hasOption(type, idOption)) this.claim(type.typeName, getOption(type, idOption));
    }
    this.files.add(file);
  }

  /** A schema's id, or a bare id once it is checked. */
  idOf(key: DescMessage | number): number {
    if (typeof key === "number") return checkId(key, "a bare id");
    this.addFile(checkSchema(key).file);
    const id = this.idsByName.get(key.typeName);
    if (id === undefined)
      throw new Error(`${key.typeName} has no id: add "option (ninegrid.id) = 1001;" to its message`);
    return id;
  }

  encode(key: DescMessage | number, content: unknown): Message {
    const id = this.idOf(key);
    if (typeof key !== "number") return { id, body: encodeMessage(key, content) };
    if (!(content instanceof Uint8Array)) throw new TypeError(`the body for the bare id ${id} must be a Uint8Array`);
    // A copy, since the caller may reuse its buffer before the flush.
    return { id, body: new Uint8Array(content) };
  }

  private claim(name: string, id: number): void {
    if (name !== FailureSchema.typeName) checkId(id, name);
    const holder = this.namesById.get(id) ?? name;
    if (holder !== name) throw new Error(`${holder} and ${name} have the same message id, ${id}: change one`);
    this.namesById.set(id, name);
    this.idsByName.set(name, id);
  }
}

export function checkSchema(schema: DescMessage): DescMessage {
  if (schema?.kind !== "message") throw new TypeError("expected a generated schema, such as CastSchema");
  return schema;
}

/** Throws if the content does not fit the schema. */
export function encodeMessage(schema: DescMessage, content: unknown): Uint8Array {
  if (typeof content !== "object" || content === null)
    throw new TypeError(`a ${schema.typeName} must be an object, not ${content}`);
  const isField = (name: string): boolean =>
    name.startsWith("$") || schema.members.some(({ localName }) => localName === name);
  const unknown = Object.keys(content).find((name: string) => !isField(name));
  if (unknown !== undefined) throw new TypeError(`${schema.typeName} has no field "${unknown}"`);
  return toBinary(schema, create(schema, content as MessageInitShape<DescMessage>));
}

function checkId(id: number, name: string): number {
  if (!Number.isInteger(id) || id < 0 || id > MAX_ID)
    throw new RangeError(`a message id is a whole number from 0 to ${MAX_ID}, not ${id}`);
  if (CLASSIC_IDS.includes(id) || (id >= OWN_IDS.first && id <= OWN_IDS.last)) {
    throw new RangeError(`${name} uses the reserved message id ${id}: avoid 1 to 4, 200 to 202 and 99900 to 99999`);
  }
  return id;
}
