import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { readJsonFile } from "./json-file";
import { ENV_PREFIX, envName, flagName, settingPaths } from "./names";
import { nearest } from "./nearest";
import { type Layer, resolveSettings, singleSetting } from "./resolve";
import type { Settings } from "./settings";

const DEFAULT_FILE: string = "ninegrid.json";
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
  readonly warnings: readonly string[];
}

/** A flag beats the environment, which beats the file, which beats the default. */
export function loadSettings(sources: Sources): LoadedSettings {
  const { flags, env } = sources;
  const paths = settingPaths();
  // An empty variable counts as unset, since that is what `NAME=${UNSET}` gives in a compose file.
  const fromEnv = paths
    .filter((path: string) => env[envName(path)])
    .map((path: string) => singleSetting(path, env[envName(path)], `from ${envName(path)}`));
  const fromFlags = paths
    .filter((path: string) => flags[path] !== undefined)
    .map((path: string) => singleSetting(path, flags[path], `from ${flagName(path)}`));
  return {
    settings: resolveSettings([...fromFile(sources), ...fromEnv, ...fromFlags]),
    warnings: unknownVariables(env, [CONFIG_VARIABLE, ...paths.map(envName)]),
  };
}

function fromFile({ flags, env, directory }: Sources): Layer[] {
  const named = flags.config || env[CONFIG_VARIABLE];
  const path = resolve(directory, named || DEFAULT_FILE);
  return named || existsSync(path) ? [{ origin: `in ${path}`, values: readJsonFile(path) }] : [];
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
