import type { DescMessage } from "@bufbuild/protobuf";
import type { RequestOptions } from "../api/send-options";
import { BroadcastType, BuiltInId, CHAT_CHANNELS, SERVER_PID } from "../protocol/built-in-messages";
import type { ByteReader } from "../protocol/byte-reader";
import { FrameType, readMessageHead } from "../protocol/compact/frames";
import { appendSight } from "../protocol/compact/sight";
import { checkSchema } from "../protocol/encode-message";
import { checkId, declaredId } from "../protocol/message-ids";
import { BROADCAST, FAILURE, FAILURE_ID } from "./control";
import { ClientError, FAILURE_REASONS } from "./error";
import type { Mover } from "./mover";
import type { ClientParts } from "./parts";
import { decodePlain } from "./plain-protobuf";
import { withinLimits } from "./request-limits";
import type { View } from "./view";

interface OpenRequest {
  readonly replyId: number;
  resolve(body: Uint8Array): void;
  reject(error: ClientError): void;
}

export function idOf(key: DescMessage | number): number {
  return typeof key === "number" ? checkId(key, "a bare id") : declaredId(checkSchema(key));
}

/** The game's messages in both directions, and the requests that wait for an answer. */
export class Messages {
  private readonly open: Map<number, OpenRequest> = new Map();
  private lastTicket: number = 0;

  constructor(
    private readonly parts: ClientParts,
    private readonly mover: Mover,
    private readonly view: View,
    private readonly limits: { readonly maxMessageBytes: number },
  ) {}

  /** `type` is a frame type that carries a message. */
  send(type: number, id: number, body: Uint8Array, ticket: number = 0): void {
    const { link } = this.parts;
    const maxBodyBytes = this.limits.maxMessageBytes;
    // The server would drop the whole connection.
    if (body.length > maxBodyBytes)
      throw new RangeError(`a message of ${body.length} bytes is over the server's maxFrameBytes, ${maxBodyBytes}`);
    if (type !== FrameType.unreliable) this.mover.appendLatest();
    const { sight } = this.view.timeline;
    if (sight) {
      const frame = link.out.beginFrame(FrameType.sight);
      appendSight(link.out, sight, this.view.shiftMs);
      link.out.endFrame(frame);
    }
    link.out.appendMessage(type, ticket, id, body);
    if (type === FrameType.unreliable) link.sendUnreliably();
    else link.sendOnStream();
  }

  request(id: number, body: Uint8Array, replyId: number, options: RequestOptions): Promise<Uint8Array> {
    const ticket = ++this.lastTicket;
    const start = (): Promise<Uint8Array> =>
      new Promise((resolve: OpenRequest["resolve"], reject: OpenRequest["reject"]): void => {
        if (this.parts.link.error) throw this.parts.link.error;
        this.send(FrameType.ticketed, id, body, ticket);
        this.open.set(ticket, { replyId, resolve, reject });
      });
    return withinLimits(this.parts.clock, options, start).finally(() => this.open.delete(ticket));
  }

  read(type: number, source: ByteReader): void {
    const { lead, id } = readMessageHead(type, source);
    const body = source.take();
    const { listeners } = this.parts;
    if (type === FrameType.unreliable && lead !== 0 && !this.view.shows(lead)) return;
    listeners.tap?.(id, body, type === FrameType.ticketed);
    if (type === FrameType.ticketed) this.answer(lead, id, body);
    else if (id === BuiltInId.broadcast) this.readBroadcast(body);
    else if (type === FrameType.message) listeners.emitOrKeep(id, body.length, body);
    else listeners.emit(id, body);
  }

  failAll(error: ClientError): void {
    for (const request of this.open.values()) request.reject(error);
  }

  private answer(ticket: number, id: number, body: Uint8Array): void {
    const request = this.open.get(ticket);
    if (id === request?.replyId) request.resolve(body);
    else request?.reject(failureOf(id, body));
  }

  private readBroadcast(body: Uint8Array): void {
    const { from, type, text, action, name, channel, group } = decodePlain(BROADCAST, body);
    const way = from === SERVER_PID ? "server" : (CHAT_CHANNELS[channel] ?? "world");
    if (type === BroadcastType.chat) this.parts.listeners.emitOrKeep("chat", body.length, text, from, name, way, group);
    if (type === BroadcastType.action) this.parts.listeners.emitOrKeep("action", body.length, action, from);
  }
}

function failureOf(id: number, body: Uint8Array): ClientError {
  if (id !== FAILURE_ID)
    return new ClientError("malformed", `The reply has the message id ${id}, which is not that of its schema.`);
  const { reason, message } = decodePlain(FAILURE, body);
  return new ClientError(FAILURE_REASONS[reason] ?? "unknown", message);
}
