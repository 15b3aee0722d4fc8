import { systemClock } from "../base/clock";
import type { Settings } from "../config/settings";
import { openPort, PLAYER_PORTS, type PlayerPort, type Ports } from "../server/ports";
import type { Listener, ListenOptions, Receiver } from "../transport/connection";
import { listenWithUdp } from "../transport/tcp/listen-with-udp";
import { UdpPort } from "../transport/udp";

/**
 * A shared port would let a second process in too. So each is first bound alone, which also chooses a free one, and is
 * then marked as ours by an abstract socket, which the kernel frees however this process ends.
 */
export class Reservations {
  readonly ports: Ports = {};
  private readonly placeholders: Listener[] = [];
  private readonly marks: { stop(): void }[] = [];
  private freed: Promise<unknown> | undefined;

  /** Rejects with a StartupError. */
  async reserve(settings: Settings): Promise<void> {
    for (const setting of PLAYER_PORTS) {
      await openPort(setting, settings, async (address): Promise<void> => {
        const placeholder = await bindAlone(setting, address, settings);
        const name = `\0ninegrid ${setting === "kcpPort" ? "udp" : "tcp"} ${address.host} ${placeholder.port}`;
        this.placeholders.push(placeholder);
        this.marks.push(Bun.listen({ unix: name, socket: { open: (socket) => socket.terminate(), data(): void {} } }));
        this.ports[setting] = placeholder.port;
      });
    }
  }

  /** Lets the workers bind them. */
  async free(): Promise<void> {
    this.freed ??= Promise.all(this.placeholders.map((placeholder: Listener) => placeholder.stop()));
    await this.freed;
  }

  async end(): Promise<void> {
    await this.free();
    for (const mark of this.marks.splice(0)) mark.stop();
  }
}

async function bindAlone(
  setting: PlayerPort,
  address: Pick<ListenOptions, "host" | "port">,
  settings: Settings,
): Promise<Listener> {
  const ignore = (): void => {};
  const options = { ...address, clock: systemClock(), log: ignore, report: ignore };
  if (setting === "kcpPort") {
    const udp = await UdpPort.open(options, ignore);
    return { port: udp.port, stop: async (): Promise<void> => udp.close() };
  }
  return listenWithUdp({
    ...settings,
    ...options,
    receiveDatagram: setting === "compactPort" && settings.udp ? ignore : undefined,
    accept(connection): Receiver {
      queueMicrotask(() => connection.abort());
      return { receive: ignore, charge: ignore, closed: ignore };
    },
  });
}
