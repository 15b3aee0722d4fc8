// The kinds of value that a setting can have. Flags and the environment give only text, so each
// kind also reads its text form. Each says what it expects in words that complete "must be", and
// as a JSON Schema.

import { isIP } from "node:net";
import * as z from "zod";
import { withoutBrackets } from "../base/host";
import { looksSecret } from "../base/secrets";
import { canonicalUrls, PUBLIC_URLS, publicUrlsFault, urlsIn } from "./public-url";
import type { FindFault } from "./text-faults";

/** What a setting accepts, and what it becomes. */
export type Value<Output> = z.ZodType<Output, Output>;

const DECIMAL: RegExp = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

export function decimal(minimum: number, maximum: number): Value<number> {
  const read = (value: unknown): number | undefined => numberWithin(value, minimum, maximum);
  return kind(`a number from ${minimum} to ${maximum}`, { type: "number", minimum, maximum }, read);
}

export function integer(minimum: number, maximum: number): Value<number> {
  return kind(
    `a whole number from ${minimum} to ${maximum}`,
    { type: "integer", minimum, maximum },
    (value: unknown) => {
      const number = numberWithin(value, minimum, maximum);
      return Number.isInteger(number) ? number : undefined;
    },
  );
}

export function yesOrNo(): Value<boolean> {
  return kind("true or false", { type: "boolean" }, (value: unknown) => {
    const text = word(textOf(value)) ?? "";
    return ["true", "on", "1"].includes(text) ? true : ["false", "off", "0"].includes(text) ? false : undefined;
  });
}

export function orOff<Output>(other: Value<Output>): Value<Output | "off"> {
  return orWord("off", other);
}

export function orWord<const Word extends string, Output>(only: Word, other: Value<Output>): Value<Output | Word> {
  return kind<Output | Word>(
    `${other.description}, or "${only}"`,
    { anyOf: [jsonSchemaOf(other), { const: only }] },
    (value: unknown) => (word(value) === only ? only : other.safeParse(value).data),
  );
}

export function oneOf<const Word extends string>(words: readonly Word[]): Value<Word> {
  const expected = words.map((candidate: Word) => `"${candidate}"`).join(" or ");
  return kind(expected, { enum: words }, (value: unknown) =>
    words.find((candidate: Word) => candidate.toLowerCase() === word(value)),
  );
}

/** `findFault` says what is wrong with the text, if anything is. */
export function anyText(findFault?: FindFault): Value<string> {
  const read = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
  return kind("text, in quotes", { type: "string" }, read, { findFault, detail: () => "" });
}

export function textLike(expected: string, read: (text: string) => string | undefined): Value<string> {
  return kind(expected, { type: "string" }, (value: unknown) =>
    typeof value === "string" ? read(value.trim()) : undefined,
  );
}

export function hostName({ mayBeEmpty = false }: { readonly mayBeEmpty?: boolean } = {}): Value<string> {
  return textLike("an IP address or a host name, with no port", (text: string) => {
    if (mayBeEmpty && text === "") return text;
    const host = withoutBrackets(text);
    // Errors and logs show the host, so a key that was put here by mistake must not pass for one.
    const isName = /^[\w.-]+$/.test(host) && !looksSecret(host);
    return isIP(host) || isName ? host : undefined;
  });
}

/** An array, or text with commas. */
export function listOf<Item>(item: Value<Item>): Value<readonly Item[]> {
  const parse = (value: unknown): z.ZodSafeParseResult<Item[]> =>
    z.array(item).safeParse(typeof value === "string" ? value.split(",").filter((text: string) => text.trim()) : value);
  const detail = (value: unknown): string => {
    const index = parse(value).error?.issues[0]?.path[0];
    return typeof index === "number" ? `, and item ${index + 1} is not` : "";
  };
  return kind(
    `a list, each item ${item.description}`,
    { type: "array", items: jsonSchemaOf(item) },
    (value: unknown) => parse(value).data,
    { detail },
  );
}

/** One URL, an array, or text with commas. */
export function publicUrls(): Value<readonly string[]> {
  const jsonSchema = { anyOf: [{ type: "string" }, { type: "array", items: { type: "string" } }] };
  const read = (value: unknown): string[] | undefined => {
    const texts = urlsIn(value);
    return texts && (publicUrlsFault(texts) ? texts : canonicalUrls(texts));
  };
  return kind(PUBLIC_URLS, jsonSchema, read, { findFault: (texts: string) => publicUrlsFault(urlsIn(texts) ?? []) });
}

export function jsonSchemaOf(value: z.ZodType): object {
  return Object(value.meta()?.jsonSchema);
}

/** Empty for a list or an object, on which `String` may throw. */
export function textOf(value: unknown): string {
  return typeof value === "object" ? "" : String(value);
}

interface KindOptions {
  readonly findFault?: FindFault;
  /** What follows "must be …" for a value that cannot be read. */
  readonly detail?: (value: unknown) => string;
}

function kind<Output>(
  expected: string,
  jsonSchema: object,
  read: (value: unknown) => Output | undefined,
  { findFault, detail = notThis }: KindOptions = {},
): Value<Output> {
  return z
    .custom<Output>()
    .transform((value: unknown, context: z.RefinementCtx): Output => {
      const result = read(value);
      const fault =
        result === undefined
          ? `must be ${expected}${detail(value)}`
          : (encodingFault(value) ?? findFault?.(String(result)));
      if (result !== undefined && fault === undefined) return result;
      context.addIssue({ code: "custom", message: fault });
      return z.NEVER;
    })
    .meta({ description: expected, jsonSchema });
}

/** Empty unless it is plainly a number, null or the like. Other text may be a secret in the wrong setting. */
function notThis(value: unknown): string {
  if (typeof value === "string")
    return /^[\d\s.,_+-]{0,12}[a-z]{0,2}\s*$/i.test(value) ? `, not ${JSON.stringify(value)}` : "";
  return typeof value === "object" && value !== null ? "" : `, not ${String(value)}`;
}

/** Bytes that were not UTF-8 arrive as U+FFFD, from a file, a variable or a flag. */
function encodingFault(value: unknown): string | undefined {
  const isDamaged = [value].flat().some((item: unknown) => textOf(item).includes("\ufffd"));
  return isDamaged ? "has bytes that are not UTF-8. Save it as UTF-8" : undefined;
}

function word(value: unknown): string | undefined {
  return typeof value === "string" ? value.trim().toLowerCase() : undefined;
}

function numberWithin(value: unknown, min: number, max: number): number | undefined {
  const number = DECIMAL.test(word(value) ?? "") ? Number(value) : value;
  return typeof number === "number" && number >= min && number <= max ? number : undefined;
}
