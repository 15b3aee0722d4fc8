import type { Cancel, Clock } from "../base/clock";
import { Recent } from "../base/recent";
import { steadyClock } from "../base/steady-clock";
import type { WallMap } from "../level/wall-map";
import type { ByteReader } from "../protocol/byte-reader";
import { COMPACT_VERSION, KEPT_WALLS } from "../protocol/compact/frames";
import type { Client, ConnectOptions, RemoteEntity } from "./api";
import type { Welcome } from "./control";
import { ClientError } from "./error";
import { ClientHandle } from "./handle";
import { Listeners } from "./listeners";
import { loginOf, once, type TakeLogin } from "./login";
import { checkOptions, paramsAsText } from "./options";
import { type LinkEvents, ServerLink } from "./server-link";
import { ClientSession } from "./session";
import type { Dial } from "./socket";

const DEFAULT_TIMEOUT_MS: number = 15_000;
const DEFAULT_RECONNECT_MS: number = 120_000;

/** Lets the environment, such as a page, pause or close the link. Returns a function that stops it. */
type Watch = (link: ServerLink, listeners: Listeners) => Cancel;

/** `connect`, over any socket and on any clock. */
export async function join(
  dial: Dial,
  given: ConnectOptions,
  time: Clock = timerClock(),
  watch?: Watch,
): Promise<Client> {
  checkOptions(given);
  return start(dial, { ...given, login: undefined }, once(loginOf(given, dial)), time, watch);
}

/** Apart from `join`, since a closure may keep all of an async function's arguments, and none may keep the password. */
function start(dial: Dial, options: ConnectOptions, takeLogin: TakeLogin, time: Clock, watch?: Watch): Promise<Client> {
  const clock = steadyClock(time);
  const { token, udp = true, timeoutMs = DEFAULT_TIMEOUT_MS, reconnectMs = DEFAULT_RECONNECT_MS } = options;
  const walls = new Recent<WallMap>(KEPT_WALLS);
  const hello = {
    version: COMPACT_VERSION,
    params: paramsAsText(options),
    loadsZones: options.loadZone !== undefined,
    client: crypto.getRandomValues(new Uint32Array(2)).join(),
    get walls(): string[] {
      return walls.keys;
    },
  };
  async function fetchToken(): Promise<string | undefined> {
    const text = typeof token === "function" ? await token() : token;
    if (text === undefined || typeof text === "string") return text;
    throw new TypeError(`a token must be a string, not ${typeof text}`);
  }

  return new Promise((resolve: (client: Client) => void, reject: (error: unknown) => void): void => {
    const listeners = new Listeners();
    let session: ClientSession | undefined;
    let handle: ClientHandle | undefined;
    function beginSession(welcome: Welcome): void {
      session?.end(new ClientError("lost", "The session could not be resumed."));
      session = new ClientSession(welcome, parts, session?.view.follow.mode ?? options.follow);
      session.onEntered = (): void => queueMicrotask(finishJoining);
      handle?.adopt(session);
    }
    function finishJoining(): void {
      if (handle === undefined) return;
      link.hasJoined = true;
      resolve(handle);
    }
    const events: LinkEvents = {
      welcomed: (welcome: Welcome): void => listeners.batch(() => beginSession(welcome)),
      frame: (type: number, payload: ByteReader): void => listeners.batch(() => session?.handleFrame(type, payload)),
      transferred: (welcome: Welcome): void => session?.noteTransfer(welcome),
      clockAdjusted: (): void => session?.adjustToClock(),
      ready(isResumed: boolean): void {
        if (!session?.zone) throw new Error("the welcome came with no place");
        session.view.isLive = session.loading === undefined;
        if (handle) listeners.emit("reconnect", isResumed);
        handle ??= new ClientHandle(session, session.zone);
        // `onEntered` waits for a microtask, so that a Close in the same write makes `connect` reject.
        if (!hello.loadsZones) session.onEntered();
      },
      interrupted: (error: ClientError): void => listeners.emit("disconnect", error),
      closed(error: ClientError): void {
        stopWatching?.();
        listeners.close(error, () => session?.end(error));
        reject(error);
      },
    };
    const link = new ServerLink(dial, clock, { hello, fetchToken, udp, timeoutMs, reconnectMs }, events);
    const parts = { link, listeners, entities: new Map<number, RemoteEntity>(), walls, clock, options };
    const stopWatching = watch?.(link, listeners);
    link.connect(takeLogin).catch((error: unknown): void => {
      stopWatching?.();
      reject(error);
    });
  });
}

function timerClock(): Clock {
  return {
    now: (): number => performance.now(),
    after(delayMs: number, task: () => void): Cancel {
      const timeout = setTimeout(task, Math.ceil(delayMs));
      return (): void => clearTimeout(timeout);
    },
  };
}
