import * as z from "zod";
import { isAddressRange, isLoopback } from "../base/addresses";
import { LOG_LEVELS } from "../base/log";
import { MAX_WORKERS } from "../base/worker-tag";
import { FINEST_PRECISION, FORWARDED_HEADERS, FRAME_LAYOUTS, MIN_BYTES_PER_SECOND } from "./choices";
import { levelOptionsSchema } from "./level-schema";
import { mapSchema } from "./map-schema";
import { natsUrls } from "./nats";
import type { Settings } from "./settings";
import { dataFault, pathFault, secretFault, textFault } from "./text-faults";
import { JWT_ALGORITHMS, KEY_SOURCES, NO_ACCOUNT_CLAIMS } from "./token-settings";
import {
  anyText,
  decimal,
  hostName,
  integer,
  listOf,
  oneOf,
  orOff,
  orWord,
  publicUrls,
  textLike,
  yesOrNo,
} from "./values";

const MIB: number = 1024 * 1024;
export const FRAME_CEILING_BYTES: number = 16 * MIB;
/** Their values are never shown. */
export const SECRET_SETTINGS: readonly string[] = ["tlsPassphrase", "adminToken", "jwtSecret", "nats"];
/** They name the file of a key, and people put the key or its passphrase there by mistake. */
export const KEY_FILE_SETTINGS: readonly string[] = [
  "tlsCert",
  "tlsKey",
  "jwtPublicKey",
  "natsCredentials",
  "natsCa",
  "natsCert",
  "natsKey",
];
const HOUR_MS: number = 3_600_000;

const PORTS_THAT_CLASH = [
  ["port", "wsPort"],
  ["port", "compactPort"],
  ["wsPort", "compactPort"],
  ["kcpPort", "compactPort"],
  ["port", "adminPort"],
  ["wsPort", "adminPort"],
  ["compactPort", "adminPort"],
] as const;

const port = orOff(integer(0, 65_535));

/** Every setting, with its default. docs/configuration.md describes them, and a test keeps it complete. */
export const settingsFields = z.strictObject({
  host: hostName().default("0.0.0.0"),
  port: port.default(8999),
  wsPort: port.default(9000),
  kcpPort: port.default("off"),
  compactPort: port.default(9002),
  adminPort: port.default(9003),
  adminHost: hostName().default("127.0.0.1"),
  adminToken: anyText(secretFault(16)).default(""),
  webRoot: anyText(pathFault).default(""),
  drainMs: integer(0, HOUR_MS).default(0),
  demo: yesOrNo().default(false),
  demoEntities: integer(1, 1_000_000).default(2000),
  logLevel: oneOf(LOG_LEVELS).default("info"),

  frameLayout: oneOf(FRAME_LAYOUTS).default("little-endian"),
  heartbeatIntervalMs: orOff(integer(100, HOUR_MS)).default("off"),
  heartbeatTimeoutMs: integer(100, 24 * HOUR_MS).default(10_000),
  wsPath: textLike('a path that starts with "/"', (path: string) =>
    /^\/[^\s?#]*$/.test(path) ? URL.parse(path, "http://host")?.pathname : undefined,
  ).default("/"),
  wsOrigins: listOf(textLike('an origin, such as "https://play.example.com"', originOf)).default([]),
  tlsCert: anyText(pathFault).default(""),
  tlsKey: anyText(pathFault).default(""),
  tlsPassphrase: anyText().default(""),
  handshakeTimeoutMs: integer(1, 255_000).default(10_000),
  maxHandshakes: integer(1, 1_000_000).default(1024),
  trustedProxies: listOf(
    textLike('an IP address or a range, such as "10.0.0.0/8"', (range: string) =>
      isAddressRange(range) ? range : undefined,
    ),
  ).default([]),
  proxyProtocol: yesOrNo().default(false),
  forwardedHeader: oneOf(FORWARDED_HEADERS).default("x-forwarded-for"),

  kcpNoDelay: yesOrNo().default(true),
  kcpIntervalMs: integer(1, 5000).default(10),
  kcpFastResend: integer(0, 1000).default(2),
  kcpCongestionControl: yesOrNo().default(false),
  kcpSendWindow: integer(1, 65_535).default(32),
  kcpReceiveWindow: integer(1, 65_535).default(32),
  kcpAckNoDelay: yesOrNo().default(false),
  kcpTimeoutMs: integer(100, HOUR_MS).default(20_000),

  positionPrecision: decimal(FINEST_PRECISION, 1000).default(1 / 32),
  motionTolerance: decimal(0, 1e6).default(0.4),
  snapshotRate: integer(2, 1000).default(10),
  viewBytesPerSecond: integer(MIN_BYTES_PER_SECOND, 1024 * MIB).default(32_000),
  linkTimeoutMs: integer(10_000, HOUR_MS).default(30_000),
  zoneLoadTimeoutMs: integer(1, HOUR_MS).default(60_000),
  udp: yesOrNo().default(true),
  udpPublicHost: hostName({ mayBeEmpty: true }).default(""),
  udpPublicPort: integer(0, 65_535).default(0),

  login: listOf(oneOf(["device", "password"])).default([]),
  maxSignUpsPerHour: integer(1, 1_000_000).default(60),
  jwtSecret: anyText(secretFault(32)).default(""),
  jwtPublicKey: anyText(textFault).default(""),
  jwksUrl: anyText(textFault).default(""),
  jwtAlgorithm: oneOf(JWT_ALGORITHMS).default("auto"),
  jwtIssuer: anyText(textFault).default(""),
  jwtAudience: anyText(textFault).default(""),
  jwtAccountClaim: anyText(textFault).default("sub"),
  allowGuests: yesOrNo().default(false),
  resumeMs: integer(0, HOUR_MS).default(30_000),
  resumeBytes: integer(1024, 64 * MIB).default(256 * 1024),
  data: anyText(dataFault).default("./data"),
  saveIntervalMs: integer(50, HOUR_MS).default(5000),
  storeTimeoutMs: integer(10, HOUR_MS).default(10_000),
  handoverMs: integer(0, 60_000).default(3000),
  maxSavedBytes: integer(2, 16 * MIB).default(256 * 1024),
  maxQueuedTransactions: integer(1, 1_000_000).default(1000),

  workers: orWord("auto", integer(1, MAX_WORKERS)).default(1),
  workerTimeoutMs: integer(100, HOUR_MS).default(30_000),
  nats: anyText(textFault).default(""),
  natsCredentials: anyText(pathFault).default(""),
  natsCa: anyText(pathFault).default(""),
  natsCert: anyText(pathFault).default(""),
  natsKey: anyText(pathFault).default(""),
  natsReplicas: integer(1, 5).default(1),
  clusterName: textLike('letters, digits, "-" and "_"', (name: string) =>
    /^[\w-]{1,64}$/.test(name) ? name : undefined,
  ).default("ninegrid"),
  leaseMs: integer(1000, 600_000).default(4000),
  publicUrl: publicUrls().default([]),

  world: mapSchema.prefault({}),
  level: anyText(pathFault).default(""),
  levelOptions: levelOptionsSchema.prefault({}),
  tickRate: integer(1, 1000).default(20),
  minFlushIntervalMs: integer(0, 1000).default(0),
  topSpeed: orOff(decimal(0, 1e9)).default("off"),
  maxLagMs: integer(100, 60_000).default(3000),
  maxRewindMs: integer(0, 1500).default(750),

  maxConnections: integer(1, 1_000_000).default(12_000),
  maxConnectionsPerAddress: orOff(integer(1, 1_000_000)).default("off"),
  maxFrameBytes: integer(1, FRAME_CEILING_BYTES).default(4096),
  frameTimeoutMs: integer(1, HOUR_MS).default(10_000),
  keepAliveMs: integer(1000, 2 * HOUR_MS).default(60_000),
  maxQueuedBytes: integer(4096, 1024 * MIB).default(4_000_000),
  maxTotalQueuedBytes: integer(4096, 2 ** 40).default(500_000_000),
  maxPendingBytes: integer(1024, 1024 * MIB).default(MIB),
  maxMessagesPerSecond: integer(1, 1_000_000).default(2000),
  maxBytesPerSecond: integer(1024, 1024 * MIB).default(MIB),
  maxActionsPerSecond: integer(1, 1_000_000).default(100),
  maxChatLinesPerSecond: integer(1, 1_000_000).default(20),
  chatBytesPerSecond: integer(1024, 256 * MIB).default(128 * 1024),

  handlerTimeoutMs: integer(1, HOUR_MS).default(10_000),
  setupTimeoutMs: integer(1, HOUR_MS).default(60_000),
  shutdownTimeoutMs: integer(1, HOUR_MS).default(3000),
  maxNearbyRadius: decimal(0, 1e9).default(100),
  maxNpcs: integer(0, 10_000_000).default(100_000),
  maxZones: integer(1, 1_000_000).default(10_000),
  maxQueuedTells: integer(1, 10_000_000).default(100_000),
  taskThreads: integer(1, 256).default(2),
  taskTimeoutMs: integer(1, HOUR_MS).default(5000),
  maxQueuedTasks: integer(0, 1_000_000).default(1000),
  maxHttpBodyBytes: integer(0, 1024 * MIB).default(MIB),
  maxHttpRequests: integer(1, 1_000_000).default(256),
});

export const settingsSchema = settingsFields.superRefine((settings: Settings, context: z.RefinementCtx): void => {
  const { maxQueuedBytes, chatBytesPerSecond, tlsCert, tlsKey, proxyProtocol, trustedProxies } = settings;
  const refuse = (key: keyof Settings, message: string): void =>
    context.addIssue({ code: "custom", path: [key], message });
  if (maxQueuedBytes < chatBytesPerSecond) {
    refuse(
      "maxQueuedBytes",
      `must hold a second of chat (${chatBytesPerSecond} bytes), not ${maxQueuedBytes}. Raise it, or lower chatBytesPerSecond`,
    );
  }
  if (tlsCert && !tlsKey) refuse("tlsCert", "needs its private key. Set tlsKey too");
  if (tlsKey && !tlsCert) refuse("tlsKey", "needs its certificate. Set tlsCert too");
  if (settings.tlsPassphrase && !tlsCert && !tlsKey)
    refuse("tlsPassphrase", "is set, but TLS is off. Set tlsCert and tlsKey");
  if (proxyProtocol && trustedProxies.length === 0)
    refuse("proxyProtocol", "needs trustedProxies, the addresses of your load balancers");
  if (settings.adminPort !== "off" && !isLoopback(settings.adminHost) && settings.adminToken === "")
    refuse(
      "adminHost",
      'is not loopback, so the admin port needs a token. Set NINEGRID_ADMIN_TOKEN to one from "openssl rand -hex 32"',
    );
  const [keySource, secondSource] = KEY_SOURCES.filter((key) => settings[key]);
  if (secondSource) refuse(secondSource, `and ${keySource} are both set. Tokens are checked in one way, so remove one`);
  if (NO_ACCOUNT_CLAIMS.includes(settings.jwtAccountClaim))
    refuse(
      "jwtAccountClaim",
      `must be a claim that names the player, such as "sub" or "uid", not "${settings.jwtAccountClaim}"`,
    );
  for (const key of ["jwtIssuer", "jwtAudience", "jwtAlgorithm", "jwtAccountClaim"] as const)
    if (settings[key] !== settingsFields.shape[key].parse(undefined) && !keySource)
      refuse(key, "is set, but no token would be checked. Set jwtSecret, jwtPublicKey or jwksUrl");
  if (settings.jwksUrl && !isSafeToFetch(URL.parse(settings.jwksUrl)))
    refuse(
      "jwksUrl",
      "must be an https:// address, or whoever is on the way could log in as anyone. Only loopback may use http://",
    );
  else if (settings.jwksUrl && !settings.jwtAudience)
    refuse(
      "jwksUrl",
      'needs jwtAudience, since a login service may sign other projects\' tokens with the same keys. Set it to the "aud" of your own',
    );
  if (settings.nats && !natsUrls(settings.nats))
    refuse(
      "nats",
      "must be a nats:// or tls:// URL, or several with commas. Percent-encode any odd characters in its password",
    );
  if (Boolean(settings.natsCert) !== Boolean(settings.natsKey)) refuse("natsCert", "and natsKey go together. Set both");
  for (const [first, second] of PORTS_THAT_CLASH) {
    const port = settings[first];
    if (port === settings[second] && port !== "off" && port !== 0)
      refuse(second, `must differ from ${first}, which is also ${port}. Choose another, or "off"`);
  }
});

function isSafeToFetch(url: URL | null): boolean {
  return url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback(url.hostname));
}

/** As a browser sends it: no path, and no default port. A sandboxed or local page sends "null". */
function originOf(text: string): string | undefined {
  const url = URL.parse(text);
  if (url?.host && !url.host.includes("*") && url.pathname.length <= 1)
    return `${url.protocol}//${url.host}`.toLowerCase();
  return text === "null" ? text : undefined;
}
