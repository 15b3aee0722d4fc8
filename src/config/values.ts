// The kinds of value that a setting can have. Flags and the environment give only text, so each
// kind also reads its text form, and each says what it expects in words that complete "must be".

import * as z from "zod";

/** What a setting accepts, and what it becomes. */
export type Value<Output> = z.ZodType<Output, Output>;

const DECIMAL: RegExp = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

export function decimal(min: number, max: number): Value<number> {
  return kind(`a number from ${min} to ${max}`, (value: unknown) => numberWithin(value, min, max));
}

export function integer(min: number, max: number): Value<number> {
  return kind(`a whole number from ${min} to ${max}`, (value: unknown) => integerWithin(value, min, max));
}

export function orOff<Output>(other: Value<Output>): Value<Output | "off"> {
  return kind(`${other.description}, or "off"`, (value: unknown) =>
    word(value) === "off" ? "off" : other.safeParse(value).data,
  );
}

export function oneOf<const Word extends string>(words: readonly Word[], note: string = ""): Value<Word> {
  const expected = words.map((candidate: Word) => `"${candidate}"`).join(" or ") + note;
  return kind(expected, (value: unknown) => words.find((candidate: Word) => candidate === word(value)));
}

export function hostName(): Value<string> {
  return kind("an IP address or a host name, with no port", (value: unknown) => {
    const host = word(value)?.replace(/^\[(.*)\]$/, "$1");
    const isIpv6 = z.ipv6().safeParse(host?.split("%")[0]).success;
    return host && (isIpv6 || /^[\w.-]+$/.test(host)) ? host : undefined;
  });
}

function kind<Output>(expected: string, read: (value: unknown) => Output | undefined): Value<Output> {
  return z
    .custom<Output>()
    .transform((value: unknown, context: z.RefinementCtx): Output => {
      const result = read(value);
      if (result !== undefined) return result;
      context.addIssue({
        code: "custom",
        message: `must be ${expected}, not ${typeof value === "number" ? value : JSON.stringify(value)}`,
      });
      return z.NEVER;
    })
    .describe(expected);
}

function word(value: unknown): string | undefined {
  return typeof value === "string" ? value.trim().toLowerCase() : undefined;
}

function numberWithin(value: unknown, min: number, max: number): number | undefined {
  const number = DECIMAL.test(word(value) ?? "") ? Number(value) : value;
  return typeof number === "number" && number >= min && number <= max ? number : undefined;
}

function integerWithin(value: unknown, min: number, max: number): number | undefined {
  const number = numberWithin(value, min, max);
  return Number.isInteger(number) ? number : undefined;
}
