import { type DescMessage, fromBinary, type Message, type MessageShape } from "@bufbuild/protobuf";
import type { Point, Position } from "../api/position";
import { isReliable, type RequestOptions, type SendOptions } from "../api/send-options";
import { checkAction, checkText } from "../base/checks";
import { messageOf } from "../base/errors";
import { BuiltInId } from "../protocol/built-in-messages";
import { FrameType } from "../protocol/compact/frames";
import { checkSchema, encodeBody, encodeMessage } from "../protocol/encode-message";
import type {
  Client,
  ClientEvents,
  DashOptions,
  DashStatus,
  Following,
  MoveOptions,
  RemoteEntity,
  Unsubscribe,
  ZoneInfo,
} from "./api";
import { ACCOUNT, ACCOUNT_ID, ACTION, SET_PASSWORD, SET_PASSWORD_ID, type SetPassword, TALK } from "./control";
import { ClientError } from "./error";
import { callIsolated, type Handler } from "./listeners";
import { checkPrivate } from "./login";
import { idOf } from "./messages";
import { checkFollowing } from "./options";
import type { ClientParts } from "./parts";
import { decodePlain, encodePlain } from "./plain-protobuf";
import type { ClientSession } from "./session";

const EVENTS: readonly string[] = [
  "enter",
  "leave",
  "state",
  "ownState",
  "place",
  "push",
  "zone",
  "chat",
  "action",
  "error",
  "disconnect",
  "reconnect",
  "close",
] satisfies (keyof ClientEvents)[];

/** See `Client` in the API for each member's meaning. */
export class ClientHandle implements Client {
  readonly entities: ReadonlyMap<number, RemoteEntity>;
  readonly #parts: ClientParts;
  #session: ClientSession;
  /** The previous session's zone, used until a new session has been told its own. */
  #lastZone: ZoneInfo;

  constructor(session: ClientSession, zone: ZoneInfo) {
    this.entities = session.parts.entities;
    this.#parts = session.parts;
    this.#session = session;
    this.#lastZone = zone;
  }

  get id(): number {
    return this.#session.welcome.id;
  }

  get name(): string {
    return this.#session.view.ownState.name;
  }

  get account(): Client["account"] {
    const { account } = this.#parts.link;
    return account && { id: account.id, name: account.name || undefined, token: account.token || undefined };
  }

  get position(): Position {
    return this.#session.mover.position;
  }

  get glide(): Client["glide"] {
    return this.#session.mover.glide?.cause;
  }

  get dashStatus(): DashStatus | undefined {
    return this.#session.dasher.status;
  }

  get zone(): ZoneInfo {
    return this.#session.zone ?? this.#lastZone;
  }

  get link(): Client["link"] {
    return this.#parts.link.stats;
  }

  get status(): Client["status"] {
    return this.#parts.link.status;
  }

  get follow(): Following {
    return this.#session.view.follow.mode;
  }

  set follow(following: Following) {
    this.#session.setFollowing(checkFollowing(following));
  }

  get addedLagMs(): number {
    return this.#parts.link.lag.roundTripMs;
  }

  set addedLagMs(ms: number) {
    if (!(ms >= 0 && ms <= 10_000)) throw new RangeError(`addedLagMs must be from 0 to 10000, not ${ms}`);
    this.#parts.link.lag.roundTripMs = ms;
  }

  serverTime(): number {
    const { clock, link } = this.#parts;
    return this.#session.welcome.epochMs + clock.now() + link.clockOffsetMs;
  }

  state<Schema extends DescMessage>(schema: Schema): MessageShape<Schema> {
    return this.#session.view.ownState.as(schema);
  }

  privateState<Schema extends DescMessage>(schema: Schema): MessageShape<Schema> {
    return this.#session.view.privateState.as(schema);
  }

  move(point: Point, options?: MoveOptions): void {
    if (this.status !== "closed" && this.#session.zone && !this.#session.loading)
      this.#session.mover.move(point, options, this.zone);
  }

  dash(direction: Point, options?: DashOptions): boolean {
    const { dasher, zone, loading } = this.#session;
    return dasher.dash(direction, options, this.status === "connected" && !loading ? zone : undefined);
  }

  say(text: string): void {
    checkText("a chat line", text);
    this.#session.messages.send(FrameType.message, BuiltInId.talk, encodePlain(TALK, { text }));
  }

  act(action: number): void {
    checkAction(action);
    this.#session.messages.send(FrameType.message, BuiltInId.action, encodePlain(ACTION, { action }));
  }

  send(key: DescMessage | number, content: unknown, options?: SendOptions): void {
    const type = isReliable(options) ? FrameType.message : FrameType.unreliable;
    this.#session.messages.send(type, idOf(key), encodeBody(key, content));
  }

  async request<Reply extends DescMessage>(
    request: DescMessage,
    reply: Reply,
    content: unknown,
    options: RequestOptions = {},
  ): Promise<MessageShape<Reply>> {
    const [id, replyId] = [idOf(checkSchema(request)), idOf(checkSchema(reply))];
    const body = await this.#session.messages.request(id, encodeMessage(request, content), replyId, options);
    return fromBinary(reply, body);
  }

  async addPassword(name: string, password: string): Promise<void> {
    // With no name, the request would mean a change of password.
    return this.#setPassword({ name: checkText("a name", name) || " ", password, currentPassword: "" });
  }

  async changePassword(current: string, password: string): Promise<void> {
    return this.#setPassword({ name: "", password, currentPassword: checkText("the current password", current) });
  }

  on(key: DescMessage | number | string, handler: Handler): Unsubscribe {
    const { listeners } = this.#parts;
    if (typeof handler !== "function") throw new TypeError(`a handler must be a function, not ${typeof handler}`);
    if (typeof key === "number") return listeners.add(idOf(key), handler);
    if (typeof key !== "string") {
      return listeners.add(idOf(key), (body: Uint8Array): void => {
        const message = this.#decode(key, body);
        if (message) callIsolated(handler, [message]);
      });
    }
    if (!EVENTS.includes(key)) throw new TypeError(`"${key}" is not one of the events: ${EVENTS.join(", ")}`);
    return listeners.batch((): Unsubscribe => {
      if (key === "enter") for (const entity of this.entities.values()) callIsolated(handler, [entity]);
      return listeners.add(key, handler);
    });
  }

  close(): void {
    this.#parts.link.close(new ClientError("closed", "The client has been closed."));
  }

  adopt(session: ClientSession): void {
    this.#lastZone = this.zone;
    this.#session = session;
  }

  async #setPassword(request: SetPassword): Promise<void> {
    const { link } = this.#parts;
    checkText("a password", request.password);
    checkPrivate(link);
    // With no time limit, since a late reply still has the only valid token.
    const limits = { timeoutMs: Number.POSITIVE_INFINITY };
    const replying = this.#session.messages.request(
      SET_PASSWORD_ID,
      encodePlain(SET_PASSWORD, request),
      ACCOUNT_ID,
      limits,
    );
    // The writer's spare room still has the password.
    link.out.bytes.fill(0, link.out.length);
    link.routes.passwordsInFlight++;
    link.account = decodePlain(ACCOUNT, await replying.finally(() => link.routes.passwordsInFlight--));
  }

  #decode(schema: DescMessage, body: Uint8Array): Message | undefined {
    const { listeners } = this.#parts;
    try {
      return fromBinary(schema, body);
    } catch (cause) {
      const error = new Error(`a message does not fit ${schema.typeName}: ${messageOf(cause)}`, { cause });
      if (listeners.has("error")) listeners.emit("error", error);
      else console.error(error);
      return undefined;
    }
  }
}
