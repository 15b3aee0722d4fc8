// A setting has one path, such as `world.minX`. Its flag and its variable are spelled from that.

import * as z from "zod";
import { settingsFields } from "./schema";

export const ENV_PREFIX: string = "NINEGRID_";

export function settingPaths(): string[] {
  return leafPaths(settingsFields, []);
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

function leafPaths(schema: z.core.$ZodType, path: readonly string[]): string[] {
  if (schema instanceof z.ZodPrefault) return leafPaths(schema.unwrap(), path);
  if (schema instanceof z.ZodPipe) return leafPaths(schema.in, path);
  if (!(schema instanceof z.ZodObject)) return [path.join(".")];
  return Object.keys(schema.shape).flatMap((key: string) => leafPaths(schema.shape[key], [...path, key]));
}
