import { StartupError } from "../base/startup-error";
import type { Protocol } from "../base/telemetry";
import type { ConnectOptions } from "../client/api";
import type { Dial } from "../client/socket";
import type { FrameLayout } from "../config/choices";
import { BuiltInId } from "../protocol/built-in-messages";
import { FrameWriter } from "../protocol/classic/frames";
import { FrameType } from "../protocol/compact/frames";
import type { Bot, BotOptions } from "./bot";
import { bulkDialer } from "./bulk-dial";
import { joinClassic } from "./classic-bot";
import { joinWatcher } from "./compact-watcher";
import { kcpDialer } from "./kcp";
import { LightBots } from "./light-bot";
import { SharedClock } from "./shared-clock";
import { metered, type TrafficMeter } from "./traffic";

const SCHEMES: readonly string[] = ["tcp:", "tls:", "ws:", "wss:", "kcp:"];
/** A classic server sends its first bytes within this time. A compact server waits for the client. */
const LISTEN_MS: number = 700;

export interface TargetOptions extends Pick<ConnectOptions, "ca" | "udp" | "follow"> {
  readonly protocol?: Protocol;
  readonly frameLayout: FrameLayout;
  /** Changes each bot's connection, such as by adding lag. */
  readonly wrap?: (dial: Dial) => Dial;
}

/** A server, and the way to join it. */
export interface Target {
  readonly url: URL;
  readonly protocol: Protocol;
  join(bot: BotOptions, meter: TrafficMeter): Promise<Bot>;
}

export async function findTarget(address: string, options: TargetOptions): Promise<Target> {
  const { ca, frameLayout, wrap = (dial: Dial): Dial => dial } = options;
  const url = URL.parse(address.replace(/^http/, "ws"));
  if (!url || !SCHEMES.includes(url.protocol) || !(url.port || url.protocol.startsWith("ws")))
    throw new StartupError(
      `that is not an address such as tcp://127.0.0.1:9002. It may start with ${SCHEMES.join("//, ")}//.`,
    );
  const isKcp = url.protocol === "kcp:";
  if (isKcp && options.protocol === "compact") throw new StartupError("KCP carries only the classic protocol.");
  const protocol = options.protocol ?? (isKcp ? "classic" : await guessProtocol(await bulkDialer(url, ca, false)));

  const opener = new FrameWriter(frameLayout);
  opener.appendFrame(BuiltInId.heartbeat, Uint8Array.of(0));
  const dial = isKcp ? kcpDialer(url, opener.contents()) : await bulkDialer(url, ca, protocol === "classic");
  const clock = new SharedClock();
  const light = new LightBots(clock, options.udp ?? true, options.follow === "interpolate");
  return {
    url,
    protocol,
    join(bot: BotOptions, meter: TrafficMeter): Promise<Bot> {
      const own = wrapEach(dial, (each: Dial) => wrap(metered(each, meter)));
      if (protocol === "classic") return joinClassic(own, bot, frameLayout);
      return bot.isWatcher ? joinWatcher(own, bot, clock, options) : light.join(own, bot);
    },
  };
}

/** Wraps a dial, and each that its transfers lead to. */
function wrapEach(dial: Dial, wrap: (dial: Dial) => Dial): Dial {
  function to(urls: readonly string[]): Dial | undefined {
    const next = dial.to?.(urls);
    return next && wrapEach(next, wrap);
  }
  return Object.assign(wrap(dial), { to });
}

/** A connection that fails is taken for classic. The first bot then fails too, and reports why. */
async function guessProtocol(dial: Dial): Promise<Protocol> {
  const { promise, resolve } = Promise.withResolvers<Protocol>();
  const socket = dial({
    // A full compact server sends a Close at once. A classic frame's first byte is part of a length or an id.
    receive: (bytes: Uint8Array): void =>
      resolve(bytes[0] === FrameType.close && bytes[1] !== 0 ? "compact" : "classic"),
    closed: (): void => resolve("classic"),
  });
  const timeout = setTimeout(() => resolve("compact"), LISTEN_MS);
  const protocol = await promise;
  clearTimeout(timeout);
  socket.close();
  return protocol;
}
