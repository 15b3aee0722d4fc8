// A setting has one path, such as `world.minX`. Its flag and its variable are spelled from that.

import * as z from "zod";
import { isJsonObject } from "../base/json";
import { settingsFields } from "./schema";

export const ENV_PREFIX: string = "NINEGRID_";

export function settingPaths(): string[] {
  return [...settingValues().keys()];
}

/** Each setting's kind of value, by its path. */
export function settingValues(): Map<string, z.ZodType> {
  return new Map(leaves(settingsFields, []));
}

export function valueAt(values: unknown, path: readonly string[]): unknown {
  return path.reduce((at: unknown, key: string) => (isJsonObject(at) ? at[key] : undefined), values);
}

export function envName(path: string): string {
  return ENV_PREFIX + words(path).join("_").toUpperCase();
}

export function flagName(path: string): string {
  return `--${words(path).join("-").toLowerCase()}`;
}

function words(path: string): string[] {
  return path.split(/\.|(?=[A-Z])/);
}

function leaves(schema: z.core.$ZodType, path: readonly string[]): [string, z.ZodType][] {
  if (schema instanceof z.ZodType && schema.description) return [[path.join("."), schema]];
  if (schema instanceof z.ZodPipe) return leaves(schema.in, path);
  if (schema instanceof z.ZodPrefault || schema instanceof z.ZodDefault || schema instanceof z.ZodOptional)
    return leaves(schema.unwrap(), path);
  const shape = schema instanceof z.ZodObject ? schema.shape : {};
  return Object.keys(shape).flatMap((key: string) => leaves(shape[key], [...path, key]));
}
