import type { Cancel, Clock } from "../base/clock";
import type { ByteReader } from "../wire/byte-reader";
import { COMPACT_VERSION } from "../wire/compact-frames";
import type { Client, ConnectOptions } from "./api";
import type { Dial } from "./carrier";
import type { Welcome } from "./control";
import type { ClientError } from "./error";
import { ClientHandle } from "./handle";
import { checkOptions, paramsAsText } from "./options";
import { ServerLink } from "./server-link";
import { ClientSession } from "./session";

const DEFAULT_TIMEOUT_MS: number = 15_000;

/** `connect`, over any carrier and on any clock. */
export async function join(dial: Dial, options: ConnectOptions, clock: Clock = timerClock()): Promise<Client> {
  checkOptions(options);
  const { udp = true, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const params = paramsAsText(options);
  const token = typeof options.token === "function" ? await options.token() : options.token;
  const hello = { version: COMPACT_VERSION, token, params, loadsZones: options.loadZone !== undefined };

  return new Promise((resolve: (client: Client) => void, reject: (error: ClientError) => void): void => {
    let session: ClientSession | undefined;
    const link: ServerLink = new ServerLink(
      dial,
      clock,
      { hello, udp, timeoutMs },
      {
        welcomed(welcome: Welcome): void {
          session = new ClientSession(welcome, link, clock, options);
        },
        frame: (type: number, payload: ByteReader): void => session?.handleFrame(type, payload),
        settled(): void {
          if (!session?.zone) throw new Error("the welcome came with no place");
          const client = new ClientHandle(session, session.zone);
          // Not at once, so that a Close in the same write rejects instead.
          session.onEntered = (): void => queueMicrotask(() => resolve(client));
          if (!hello.loadsZones) session.onEntered();
        },
        closed(error: ClientError): void {
          session?.handleClose(error);
          reject(error);
        },
      },
    );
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
