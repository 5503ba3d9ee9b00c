// JSON as it was written. A signature covers the spelling of each number and the order of the keys,
// and `JSON.parse` keeps neither.

import { BeamError } from "../errors.js";

/** A JSON value whose numbers are still text, and whose objects keep their keys in order. */
export type Json = null | boolean | string | JsonNumber | Json[] | JsonObject;

export type JsonObject = Map<string, Json>;

export class JsonNumber {
  constructor(readonly text: string) {}
}

/** The directory takes 64 levels, of which a frame is one. */
export const MAX_PAYLOAD_DEPTH = 63;

/** In valid JSON, commas and colons say nothing that the order of the other tokens does not. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[^\s,:[\]{}"]+|[[\]{}]/g;

/** Throws a `SyntaxError` for anything but a JSON object that repeats no key. */
export function parseObject(text: string): JsonObject {
  JSON.parse(text);
  const tokens = text.match(TOKEN) ?? [];
  let position = 0;

  function read(): Json {
    const token = tokens[position++] ?? "";
    if (token === "[") {
      const items = [];
      while (tokens[position] !== "]") items.push(read());
      position++;
      return items;
    }
    if (token === "{") {
      const members: JsonObject = new Map();
      while (tokens[position] !== "}") {
        const key = read() as string;
        if (members.has(key)) throw new SyntaxError("an object repeats a key");
        members.set(key, read());
      }
      position++;
      return members;
    }
    return /^[-\d]/.test(token) ? new JsonNumber(token) : (JSON.parse(token) as Json);
  }

  const json = read();
  if (!(json instanceof Map)) throw new SyntaxError("a JSON object was expected");
  return json;
}

/** As `JSON.parse` would give it, except that an integer which a number would alter is a bigint. */
export function toValue(json: Json): unknown {
  if (json instanceof JsonNumber) {
    const number = Number(json.text);
    const altered = /^-?\d{16,}$/.test(json.text) && String(number) !== json.text;
    return altered ? BigInt(json.text) : number;
  }
  if (json instanceof Map) {
    return Object.fromEntries(Array.from(json, ([key, member]) => [key, toValue(member)]));
  }
  return Array.isArray(json) ? json.map(toValue) : json;
}

/**
 * Reads an object as `JSON.stringify` would, but takes bigints, and refuses what that would
 * silently turn into `null` or `{}`. Errors call the object `name`.
 */
export function fromObject(object: unknown, name: string): JsonObject {
  const path: string[] = [];

  function refuse(problem: string): never {
    throw new BeamError("INVALID_PAYLOAD", `${[name, ...path].join(".")} ${problem}`);
  }

  function readAt(key: string, value: unknown): Json {
    if (path.push(key) >= MAX_PAYLOAD_DEPTH && typeof value === "object" && value) {
      path.length = 3;
      refuse(`contains itself, or is over ${MAX_PAYLOAD_DEPTH} levels deep: flatten it`);
    }
    const json = read(value);
    path.pop();
    return json;
  }

  function read(given: unknown): Json {
    const value = hasToJson(given) ? given.toJSON() : given;
    if (value === null || value === undefined) return null;
    if (typeof value === "string" || typeof value === "boolean") return value;
    if (typeof value === "number" || typeof value === "bigint") {
      const isFinite = typeof value === "bigint" || Number.isFinite(value);
      if (!isFinite) refuse(`is ${value}, which JSON cannot hold: send null or a string instead`);
      return new JsonNumber(String(value));
    }
    if (Array.isArray(value)) return Array.from(value, (item, at) => readAt(String(at), item));

    const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
    if (kind !== "Object") {
      refuse(
        `is of type ${kind}, which JSON cannot hold: ` +
          "use strings, numbers, arrays and plain objects, and send bytes as `files`",
      );
    }
    const members: JsonObject = new Map();
    for (const [key, member] of Object.entries(value)) {
      if (member !== undefined) members.set(key, readAt(key, member));
    }
    return members;
  }

  const json = read(object);
  return json instanceof Map ? json : refuse("must be a JSON object: wrap it, as in { value }");
}

function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return typeof (value as { toJSON?: unknown } | null | undefined)?.toJSON === "function";
}
