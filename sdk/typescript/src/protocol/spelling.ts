// Compact JSON, written the way JavaScript or Python would write it before signing.

import { JsonNumber, type Json } from "./json.js";

/** One way to turn a value into text. Numbers always stay as they were written. */
export interface Spelling {
  /** Puts the keys of one object in order. */
  arrange(keys: string[]): string[];
  quote(text: string): string;
}

const raw = (text: string): string => JSON.stringify(text);

const ascii = (text: string): string =>
  raw(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

const asSent = (keys: string[]): string[] => keys;

/** An object holds array indices first, ascending, and the other keys as they were added. */
const asObject = (keys: string[]): string[] =>
  keys.some((key) => /^\d/.test(key))
    ? Object.keys(Object.fromEntries(keys.map((key) => [key, null])))
    : keys;

function byCodePoint(keys: string[]): string[] {
  return keys.sort((left, right) => {
    for (let at = 0; ;) {
      const [a = -1, b = -1] = [left.codePointAt(at), right.codePointAt(at)];
      if (a !== b || a < 0) return a - b;
      at += a > 0xffff ? 2 : 1;
    }
  });
}

/** Python sorts a dict's `int` keys before it quotes them. */
const byInteger = (keys: string[]): string[] =>
  keys.every((key) => /^(0|-?[1-9]\d*)$/.test(key))
    ? keys.sort((left, right) => (BigInt(left) < BigInt(right) ? -1 : 1))
    : byCodePoint(keys);

export const AS_SENT: Spelling = { arrange: asSent, quote: raw };

export const JAVASCRIPT_SORTED: Spelling = { arrange: (keys) => asObject(keys.sort()), quote: raw };

/** The spellings in which the ordered form verifies, the likeliest first. */
export const ORDERED_SPELLINGS: readonly Spelling[] = [
  { arrange: asObject, quote: raw },
  { arrange: asSent, quote: ascii },
  AS_SENT,
];

/** The same for the sorted form. */
export const SORTED_SPELLINGS: readonly Spelling[] = [
  JAVASCRIPT_SORTED,
  { arrange: byCodePoint, quote: ascii },
  { arrange: byInteger, quote: ascii },
  { arrange: byCodePoint, quote: raw },
];

export function write(json: Json, spelling: Spelling = AS_SENT): string {
  if (typeof json === "string") return spelling.quote(json);
  if (json instanceof JsonNumber) return json.text;
  if (Array.isArray(json)) return `[${json.map((item) => write(item, spelling)).join(",")}]`;
  if (!(json instanceof Map)) return String(json);
  const members = spelling
    .arrange([...json.keys()])
    .map((key) => `${spelling.quote(key)}:${write(json.get(key) ?? null, spelling)}`);
  return `{${members.join(",")}}`;
}
