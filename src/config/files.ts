import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { JsonObject } from "../base/json";
import { readJsonFile } from "./json-file";
import type { Reading } from "./resolve";
import { settingsFields } from "./schema";
import { readZinx } from "./zinx";
import { isZinxKey } from "./zinx-keys";

const OWN_FILE: string = "ninegrid.json";
const ZINX_FILE: string = "conf/zinx.json";

interface NamedFiles {
  /** Of either kind. */
  readonly config: string | undefined;
  readonly zinx: string | undefined;
}

export interface FileReading extends Reading {
  readonly path: string;
  readonly isZinx: boolean;
}

/**
 * Weakest first. A zinx.json lies under ninegrid.json, so that a Zinx deployment can add settings of
 * ours. A file that is named must exist, and with `config`, conf/zinx.json is not looked for.
 */
export function readFiles({ config, zinx }: NamedFiles, directory: string): FileReading[] {
  const existing = (file: string): string | undefined => (existsSync(resolve(directory, file)) ? file : undefined);
  const read = (file: string | undefined, mustBeZinx?: boolean): FileReading[] =>
    file ? [readEither(resolve(directory, file), mustBeZinx)] : [];
  if (!config) return [...read(zinx || existing(ZINX_FILE), true), ...read(existing(OWN_FILE))];
  const named = readEither(resolve(directory, config));
  return named.isZinx ? [named, ...read(existing(OWN_FILE))] : [...read(zinx, true), named];
}

function readEither(path: string, mustBeZinx: boolean = false): FileReading {
  const isZinx = (values: JsonObject): boolean => mustBeZinx || looksLikeZinx(path, values);
  // Go lets a key repeat, so a file that Zinx ran on may have that.
  const { $schema: _, ...values } = readJsonFile(path, isZinx);
  if (isZinx(values)) return { ...readZinx(values, path), path, isZinx: true };
  return { layers: [{ origin: `in ${path}`, values }], remarks: [], path, isZinx: false };
}

/** By its name if that says, and otherwise by having a key that only Zinx has, and none that only we have. */
function looksLikeZinx(path: string, values: JsonObject): boolean {
  const name = basename(path).toLowerCase();
  if (name.includes("ninegrid") || name.includes("zinx")) return !name.includes("ninegrid");
  const isOurs = (key: string): boolean => Object.hasOwn(settingsFields.shape, key);
  const keys = Object.keys(values);
  return (
    keys.some((key: string) => isZinxKey(key) && !isOurs(key)) &&
    !keys.some((key: string) => isOurs(key) && !isZinxKey(key))
  );
}
