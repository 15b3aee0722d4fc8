export interface LoadPlan {
  readonly players: number;
  /** The field, in cells. */
  readonly cols: number;
  readonly rows: number;
  /** The default is "compact". */
  readonly protocol?: "classic" | "compact" | "colyseus" | "udp-floor" | "tcp-floor";
  /** The default is "tcp", which has the UDP side channel too. */
  readonly scheme?: "tcp" | "ws";
  /** Each player attacks once a second. */
  readonly fights?: boolean;
  readonly interpolates?: boolean;
  readonly facesAhead?: boolean;
  /** The walk keeps to the rooms of bench/rooms.ts. The field must be square. */
  readonly hasRooms?: boolean;
  /** Added to loopback's. */
  readonly roundTripMs?: number;
  /** Of datagrams, each way. */
  readonly loss?: number;
  /** How long to measure. The default is 10. */
  readonly seconds?: number;
  readonly warmUpSeconds?: number;
  /** Makes each player log in. */
  readonly jwtSecret?: string;
  /** Where Colyseus is installed. */
  readonly sdkFolder?: string;
}

/** A figure that had no samples is NaN. */
export interface LoadReport extends Sightings {
  /** From a move's sending to its receipt by a watcher. */
  readonly p50Ms: number;
  readonly p99Ms: number;
  /** The server's. */
  readonly cpu: number;
  readonly userCpu: number;
  readonly rssMb: number;
  /** Under 1 when the load was the bottleneck. */
  readonly offered: number;
  readonly loadCpu: number;
  /** Players that were refused or dropped. */
  readonly disconnected: number;
  /** Moves that the server refused. */
  readonly corrections: number;
  /** Disconnected players, and wrong views. */
  readonly faults: number;
}

export interface Sightings {
  /** Players, on average. */
  readonly inView: number;
  /** Received by a client in a second, for each player in its view: with headers, and without. */
  readonly bytes: number;
  readonly payloadBytes: number;
  /** Bytes a second to the client that got most, with headers. */
  readonly busiestClient: number;
  /** Received by a client in a second. */
  readonly packets: number;
  /** A second. */
  readonly updatesPerEntityInView: number;
  /** The mean distance from where a player is drawn to where it truly is. */
  readonly error: number;
  readonly nearestError: number;
  /** The longest that anyone who stayed in view went without an update. */
  readonly stalestMs: number;
  /** From an attack's sending to the receipt of its hit by a watcher. */
  readonly messageP99Ms: number;
  /** Received by a watcher in a second. */
  readonly messages: number;
  /** From the moment when a player truly comes into a watcher's nine cells, to its "enter". */
  readonly enterP50Ms: number;
  readonly enterP99Ms: number;
  /** The same, from the moment when both are at least the motion tolerance past the borders. */
  readonly deepEnterP99Ms: number;
}
