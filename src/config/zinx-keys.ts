import { distance } from "fastest-levenshtein";
import type { JsonObject } from "../base/json";
import { StartupError } from "../base/startup-error";
import { plain } from "./nearest";

const ZINX_KEYS = [
  ...["Name", "Version", "Host", "Mode", "TCPPort", "WsPort", "WsPath", "KcpPort"],
  ...["MaxConn", "MaxPacketSize", "CertFile", "PrivateKeyFile", "HeartbeatMax"],
  ...["KcpNoDelay", "KcpInterval", "KcpResend", "KcpNc", "KcpSendWindow", "KcpRecvWindow"],
  ...["KcpStreamMode", "KcpACKNoDelay", "KcpFecDataShards", "KcpFecParityShards"],
  ...["LogDir", "LogFile", "LogSaveDays", "LogFileSize", "LogCons", "LogIsolationLevel"],
  ...[
    "WorkerPoolSize",
    "WorkerMode",
    "MaxWorkerTaskLen",
    "MaxMsgChanLen",
    "IOReadBuffSize",
    "RouterSlicesMode",
    "RequestPoolMode",
  ],
] as const;
export type ZinxKey = (typeof ZINX_KEYS)[number];

/** Spellings from public zinx.json files and Zinx's tutorials. */
const ALIASES: ReadonlyMap<string, ZinxKey> = new Map([
  ["port", "TCPPort"],
  ["ip", "Host"],
  ["maxpackagesize", "MaxPacketSize"],
  ["maxconnections", "MaxConn"],
]);
/** In a shorter key, one letter makes another word: RpcPort, WssPort. */
const SHORTEST_KEY_FOR_SLIPS: number = 8;

export interface Spelled {
  /** The key as the file has it. */
  readonly spelling: string;
  readonly value: unknown;
}

interface SortedKeys {
  readonly known: Map<ZinxKey, Spelled>;
  readonly nearMisses: Map<ZinxKey, Spelled>;
  readonly foreign: string[];
}

/** Only the top level counts: a nested `db.port` is never ours. */
export function sortKeys(values: JsonObject, path: string): SortedKeys {
  const sorted: SortedKeys = { known: new Map(), nearMisses: new Map(), foreign: [] };
  const entries = Object.entries(values).map(([spelling, value]: [string, unknown]) => ({ spelling, value }));
  // As in Go: any letter case matches, the last one wins, and null sets nothing.
  for (const entry of entries) {
    const key = exactKey(entry.spelling);
    if (key && entry.value !== null) sorted.known.set(key, entry);
  }
  for (const entry of entries.filter(({ spelling }: Spelled) => !exactKey(spelling))) {
    const key = typeof entry.value === "object" ? undefined : nearKey(entry.spelling);
    const rival = key && sorted.nearMisses.get(key);
    if (rival && String(rival.value) !== String(entry.value)) {
      throw new StartupError(
        `"${rival.spelling}" and "${entry.spelling}" in ${path} could each mean ${key}, and differ. Keep one, as ${key}.`,
      );
    }
    if (key && !sorted.known.has(key)) sorted.nearMisses.set(key, entry);
    else sorted.foreign.push(entry.spelling);
  }
  return sorted;
}

export function isZinxKey(spelling: string): boolean {
  return (exactKey(spelling) ?? nearKey(spelling)) !== undefined;
}

function exactKey(spelling: string): ZinxKey | undefined {
  return ZINX_KEYS.find((key: ZinxKey) => key.toLowerCase() === spelling.toLowerCase());
}

function nearKey(spelling: string): ZinxKey | undefined {
  const word = plain(spelling);
  const slips = ZINX_KEYS.filter(
    (key: ZinxKey) => key.length >= SHORTEST_KEY_FOR_SLIPS && distance(plain(key), word) === 1,
  );
  return exactKey(word) ?? ALIASES.get(word) ?? (slips.length === 1 ? slips[0] : undefined);
}
