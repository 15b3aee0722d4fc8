// Divides a project's settings into those that are built in and those that stay behind.

import { join } from "node:path";
import type { JsonObject } from "../../base/json";
import { HIDDEN, looksSecret, shownPath } from "../../base/secrets";
import { effectOfMissing } from "../../config/built-settings";
import { isPostgresUrl } from "../../config/data";
import { CONFIG_VARIABLE } from "../../config/environment";
import type { FileReading } from "../../config/files";
import { checkSettingsFiles, likelyFolders, readEnvFile } from "../../config/ignored-files";
import { readLayers, type Sources } from "../../config/load";
import { envName, settingPaths } from "../../config/names";
import { PROTECTIONS } from "../../config/protections";
import { mergeLayers, resolveFields } from "../../config/resolve";
import { KEY_FILE_SETTINGS, SECRET_SETTINGS } from "../../config/schema";
import type { Settings } from "../../config/settings";

export interface SettingsPlan {
  /** All of them, with defaults. */
  readonly settings: Settings;
  readonly files: readonly string[];
  /** What is built in. */
  readonly values: JsonObject;
  /** The protections that are not. */
  readonly leftOut: readonly string[];
  /** Lines for the report. */
  readonly inside: readonly string[];
  readonly outside: readonly string[];
}

/** Files and flags count. Variables belong to this machine, so only their names are looked at. */
export function settingsToBuild(sources: Sources, gameFile: string): SettingsPlan {
  const { env } = sources;
  const namingFiles = { [CONFIG_VARIABLE]: env[CONFIG_VARIABLE], ZINX_CONFIG_FILE_PATH: env.ZINX_CONFIG_FILE_PATH };
  const { files, layers } = readLayers({ ...sources, env: namingFiles });
  const folders = likelyFolders(sources, gameFile);
  checkSettingsFiles(files, folders, sources);
  const settings = resolveFields(layers);
  for (const file of files) file.check?.(settings);

  const given = mergeLayers(layers);
  const secrets = Object.keys(given).filter((key: string) => isSecret(key, given[key]));
  const envFiles = folders.map((folder: string) => readEnvFile(join(folder, ".env")));
  const variables = settingPaths().filter((path: string) =>
    [env, ...envFiles].some((set: Sources["env"]) => set[envName(path)]),
  );
  // Where a variable gives a protection, any value in the file is not the one that the project runs with.
  const guarded = variables.filter(
    (key: string) => sources.flags[key] === undefined && [...PROTECTIONS, ...SECRET_SETTINGS].includes(key),
  );
  const leftOut = [...new Set([...secrets, ...guarded])];
  const { publicUrl, ...common } = given;
  const values = Object.fromEntries(Object.entries(common).filter(([key]) => !leftOut.includes(key)));

  const builtIn = [{ origin: "", values }];
  const keyFiles = KEY_FILE_SETTINGS.filter((key: string) => values[key] && !isPublicKey(values[key]));
  const unread = variables.filter((key: string) => !leftOut.includes(key)).map(envName);
  return {
    settings,
    files: files.map(({ path }: FileReading) => path),
    values,
    leftOut,
    inside: Object.keys(values).length > 0 ? [`the settings ${Object.keys(values).join(", ")}`] : [],
    outside: [
      ...leftOut.map((key: string) => `${key}: ${effectOfMissing(key, builtIn)} until ${envName(key)} is set`),
      ...(publicUrl ? [`publicUrl: it names one node, so give each its own ${envName("publicUrl")}`] : []),
      ...keyFiles.map((key: string) => `${values[key]}: the server reads this ${key} where it is started`),
      `saves, .env and all variables${unread.length > 0 ? `, among them ${unread.join(", ")}` : ""}`,
    ],
  };
}

function isSecret(key: string, value: unknown): boolean {
  if (typeof value !== "string" || value === "") return false;
  if (KEY_FILE_SETTINGS.includes(key)) return !isPublicKey(value) && shownPath(value) === HIDDEN;
  if (key === "data") return isPostgresUrl(value);
  return SECRET_SETTINGS.includes(key) || (key === "jwksUrl" && (looksSecret(value) || hasKeyInPath(value)));
}

function hasKeyInPath(url: string): boolean {
  return URL.parse(url)?.pathname.split("/").some(looksSecret) ?? false;
}

function isPublicKey(value: unknown): boolean {
  return /-----BEGIN [A-Z ]*(PUBLIC KEY|CERTIFICATE)/.test(String(value)) && !String(value).includes("PRIVATE KEY");
}
