// The kinds of value that a setting can have. Flags and the environment give only text, so each
// kind also reads its text form. Each says what it expects in words that complete "must be", and
// as a JSON Schema.

import * as z from "zod";
import { withoutBrackets } from "../base/host";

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

/** Its error never quotes the value, so it also serves for secrets. */
export function anyText(): Value<string> {
  return kind(
    "text, in quotes",
    { type: "string" },
    (value: unknown) => (typeof value === "string" ? value : undefined),
    false,
  );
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
    return z.ipv6().safeParse(host.split("%")[0]).success || /^[\w.-]+$/.test(host) ? host : undefined;
  });
}

/** An array, or text with commas. */
export function listOf(item: Value<string>): Value<readonly string[]> {
  return kind(
    `a list, each item ${item.description}`,
    { type: "array", items: jsonSchemaOf(item) },
    (value: unknown) => {
      const items: unknown = typeof value === "string" ? value.split(",").filter((text: string) => text.trim()) : value;
      return z.array(item).safeParse(items).data;
    },
  );
}

export function jsonSchemaOf(value: z.ZodType): object {
  return Object(value.meta()?.jsonSchema);
}

/** Empty for a list or an object, on which `String` may throw. */
export function textOf(value: unknown): string {
  return typeof value === "object" ? "" : String(value);
}

function kind<Output>(
  expected: string,
  jsonSchema: object,
  read: (value: unknown) => Output | undefined,
  quotes: boolean = true,
): Value<Output> {
  return z
    .custom<Output>()
    .transform((value: unknown, context: z.RefinementCtx): Output => {
      const result = read(value);
      if (result !== undefined) return result;
      const given = typeof value === "number" ? value : JSON.stringify(value);
      context.addIssue({ code: "custom", message: `must be ${expected}${quotes ? `, not ${given}` : ""}` });
      return z.NEVER;
    })
    .meta({ description: expected, jsonSchema });
}

function word(value: unknown): string | undefined {
  return typeof value === "string" ? value.trim().toLowerCase() : undefined;
}

function numberWithin(value: unknown, min: number, max: number): number | undefined {
  const number = DECIMAL.test(word(value) ?? "") ? Number(value) : value;
  return typeof number === "number" && number >= min && number <= max ? number : undefined;
}
