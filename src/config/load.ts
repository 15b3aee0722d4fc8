import { StartupError } from "../base/startup-error";
import { isPostgresUrl } from "../store/store";
import { isLoopback } from "../transport/addresses";
import { type FileReading, readFiles } from "./files";
import { ENV_PREFIX, envName, flagName, settingPaths } from "./names";
import { nearest } from "./nearest";
import { type Layer, layerOf, type Reading, type Remark, resolveSettings, singleSetting } from "./resolve";
import type { Settings } from "./settings";
import { hasTokens, KEY_SOURCES } from "./token-settings";

const CONFIG_VARIABLE: string = envName("config");

type Strings = Readonly<Record<string, string | undefined>>;

export interface Sources {
  /** By camel-case name. `config` names the file. */
  readonly flags: Strings;
  readonly env: Strings;
  readonly directory: string;
}

export interface LoadedSettings {
  readonly settings: Settings;
  /** Weakest first. */
  readonly layers: readonly Layer[];
  readonly remarks: readonly Remark[];
  /** The paths of those that were read. */
  readonly files: readonly string[];
}

/** A flag beats the environment, which beats the file, which beats the default. */
export function loadSettings({ flags, env, directory }: Sources): LoadedSettings {
  const files = readFiles({ config: flags.config || env[CONFIG_VARIABLE], zinx: env.ZINX_CONFIG_FILE_PATH }, directory);
  const paths = settingPaths();
  // An empty variable counts as unset, since that is what `NAME=${UNSET}` gives in a compose file.
  const fromEnv = paths
    .filter((path: string) => env[envName(path)])
    .map((path: string) => singleSetting(path, env[envName(path)], `from ${envName(path)}`));
  const fromFlags = paths
    .filter((path: string) => flags[path] !== undefined)
    .map((path: string) => singleSetting(path, flags[path], `from ${flagName(path)}`));
  const layers = [...files.flatMap((file: Reading) => file.layers), ...fromEnv, ...fromFlags];
  const asked = resolveSettings(layers);
  checkNoEmptyKey(asked, env);
  // With neither accounts nor a place named, nothing is written to disk.
  const keepsNothing = !hasTokens(asked) && layerOf(["data"], layers) === undefined;
  const settings = keepsNothing ? { ...asked, data: "memory" } : asked;
  for (const file of files) file.check?.(settings);
  const unknown = unknownVariables(env, [CONFIG_VARIABLE, ...paths.map(envName)]).map(
    (text: string): Remark => ({ level: "warn", text }),
  );
  return {
    settings,
    layers,
    files: files.map(({ path }: FileReading) => path),
    remarks: [
      ...files.flatMap((file: Reading) => file.remarks),
      ...unknown,
      ...heartbeatRemarks(settings),
      ...accountRemarks(settings),
    ],
  };
}

/** Here an empty variable would quietly let everyone in. */
function checkNoEmptyKey(settings: Settings, env: Strings): void {
  const empty = KEY_SOURCES.map(envName).find((name: string) => env[name] === "");
  if (empty && !hasTokens(settings) && !settings.allowGuests)
    throw new StartupError(
      `${empty} is empty, so no token would be checked. Give it a value, unset it, or set allowGuests.`,
    );
}

function accountRemarks(settings: Settings): Remark[] {
  if (!hasTokens(settings)) return [];
  const { allowGuests, data, jwksUrl } = settings;
  const store = isPostgresUrl(data) ? "Postgres" : data;
  const remarks: Remark[] = [
    { level: "info", text: `Tokens are ${allowGuests ? "optional" : "required"}, and players are saved in ${store}.` },
  ];
  const keys = URL.parse(jwksUrl);
  if (keys?.protocol === "http:" && !isLoopback(keys.hostname))
    remarks.push({ level: "warn", text: "jwksUrl is not https, so whoever is on the way to it can log in as anyone." });
  return remarks;
}

/** Not an error, since a client may send heartbeats on a schedule of its own. */
function heartbeatRemarks({ heartbeatIntervalMs, heartbeatTimeoutMs }: Settings): Remark[] {
  if (heartbeatIntervalMs === "off" || heartbeatIntervalMs < heartbeatTimeoutMs) return [];
  const text = `heartbeatTimeoutMs (${heartbeatTimeoutMs}) is not above heartbeatIntervalMs (${heartbeatIntervalMs}), so a client that only answers heartbeats will be dropped.`;
  return [{ level: "warn", text }];
}

/** Only a warning, since Kubernetes and Docker links set NINEGRID_* variables of their own. */
function unknownVariables(env: Strings, known: readonly string[]): string[] {
  const bare = (name: string): string => name.slice(ENV_PREFIX.length);
  return Object.keys(env)
    .filter((name: string) => name.startsWith(ENV_PREFIX) && !known.includes(name))
    .map((name: string) => {
      const guess = nearest(bare(name), known.map(bare));
      return `${name} is not a setting, and is ignored.${guess ? ` Did you mean ${ENV_PREFIX}${guess}?` : ""}`;
    });
}
