// The `{"$sealed": …}` object that stands for a payload, a result or a report.

import { utf8 } from "../bytes.js";
import { MAX_PAYLOAD_DEPTH, parseObject, type Json, type JsonObject } from "../protocol/json.js";
import { OVERHEAD_BYTES, seal, type OpeningKey } from "./hpke.js";

const MARK = "$sealed";

/** The task that an envelope is bound to. `from` and `to` are as its sender signed them. */
export interface Binding {
  from: string;
  to: string;
  intent: string;
  nonce: string;
}

/** Which of a task's messages an envelope is. */
export type Place = ["intent"] | ["result"] | ["progress", run: string, seq: number];

export function isSealed(json: Json | undefined): json is JsonObject {
  return json instanceof Map && json.size === 1 && json.has(MARK);
}

/** The public key that an intent's envelope says it is sealed to. */
export function keyOf(envelope: JsonObject): string | undefined {
  return textIn(envelope, "key");
}

/** How many characters the `data` of an envelope has for this plaintext. */
export function sealedLength(plaintext: string): number {
  return 4 * Math.ceil((utf8(plaintext).length + OVERHEAD_BYTES) / 3);
}

export async function sealEnvelope(
  publicKey: string,
  binding: Binding,
  place: Place,
  plaintext: string,
): Promise<JsonObject> {
  const inside: JsonObject = new Map(place[0] === "intent" ? [["key", publicKey]] : []);
  inside.set("data", await seal(publicKey, infoOf(binding, place), utf8(plaintext)));
  return new Map([[MARK, inside]]);
}

/** The object inside, or `undefined` if the envelope is not for this key, task and place. */
export async function openEnvelope(
  key: OpeningKey,
  binding: Binding,
  place: Place,
  envelope: JsonObject,
): Promise<JsonObject | undefined> {
  try {
    const plaintext = await key.open(infoOf(binding, place), textIn(envelope, "data") ?? "");
    const object = parseObject(new TextDecoder("utf-8", { fatal: true }).decode(plaintext));
    // No directory has seen the plaintext, so none has limited its depth.
    return isWithin(MAX_PAYLOAD_DEPTH + 1, object) ? object : undefined;
  } catch {
    return undefined;
  }
}

function infoOf({ from, to, intent, nonce }: Binding, place: Place): Uint8Array {
  return utf8(JSON.stringify(["beam-sealed-1", from, to, intent, nonce, ...place]));
}

function textIn(envelope: JsonObject, name: string): string | undefined {
  const inside = envelope.get(MARK);
  const member = inside instanceof Map ? inside.get(name) : undefined;
  return typeof member === "string" ? member : undefined;
}

function isWithin(levels: number, json: Json): boolean {
  if (!(json instanceof Map || Array.isArray(json))) return true;
  return levels > 0 && [...json.values()].every((member) => isWithin(levels - 1, member));
}
