import { readFiles } from "./files";
import { ENV_PREFIX, envName, flagName, settingPaths } from "./names";
import { nearest } from "./nearest";
import { type Layer, type Reading, type Remark, resolveSettings, singleSetting } from "./resolve";
import type { Settings } from "./settings";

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
  const settings = resolveSettings(layers);
  for (const file of files) file.check?.(settings);
  const unknown = unknownVariables(env, [CONFIG_VARIABLE, ...paths.map(envName)]).map(
    (text: string): Remark => ({ level: "warn", text }),
  );
  return {
    settings,
    layers,
    remarks: [...files.flatMap((file: Reading) => file.remarks), ...unknown, ...heartbeatRemarks(settings)],
  };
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
