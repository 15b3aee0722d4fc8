import type { Clock } from "../base/clock";
import type { Recent } from "../base/recent";
import type { WallMap } from "../level/wall-map";
import type { ConnectOptions, RemoteEntity } from "./api";
import type { Listeners } from "./listeners";
import type { ServerLink } from "./server-link";

/** What a client keeps from one session to the next. */
export interface ClientParts {
  readonly link: ServerLink;
  readonly listeners: Listeners;
  readonly entities: Map<number, RemoteEntity>;
  /** By hash. */
  readonly walls: Recent<WallMap>;
  readonly clock: Clock;
  readonly options: ConnectOptions;
}
