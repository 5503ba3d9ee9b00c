// The two forms in which frames are signed: the ordered form, which covers an intent's fixed
// fields, and the sorted form, which covers a whole object.

import { platform } from "#platform";
import type { Signer } from "../platform/platform.js";
import type { JsonObject } from "./json.js";
import {
  AS_SENT,
  JAVASCRIPT_SORTED,
  ORDERED_SPELLINGS,
  SORTED_SPELLINGS,
  write,
  type Spelling,
} from "./spelling.js";

const ORDERED_FIELDS = ["from", "to", "intent", "payload", "timestamp", "nonce"];

export function orderedText(frame: JsonObject, spelling: Spelling): string {
  let text = '{"type":"intent"';
  for (const field of ORDERED_FIELDS) {
    // The published Python client calls the payload `params`.
    text += `,"${field}":${write(frame.get(field) ?? frame.get("params") ?? null, spelling)}`;
  }
  return `${text}}`;
}

/** The frame as JSON text, signed in the ordered form. Its keys must be in JavaScript's order. */
export async function signOrdered(frame: JsonObject, sign: Signer): Promise<string> {
  return withSignature(write(frame), await sign(orderedText(frame, AS_SENT)));
}

/** The object as JSON text, with its keys in their own order, signed in the sorted form. */
export async function signSorted(object: JsonObject, sign: Signer): Promise<string> {
  return withSignature(write(object), await sign(write(object, JAVASCRIPT_SORTED)));
}

function withSignature(object: string, signature: string): string {
  return `${object.slice(0, -1)},"signature":"${signature}"}`;
}

export function isSignedOrdered(frame: JsonObject, publicKey: string): Promise<boolean> {
  return coversAny(frame, publicKey, ORDERED_SPELLINGS, (it) => orderedText(frame, it));
}

export function isSignedSorted(object: JsonObject, publicKey: string): Promise<boolean> {
  const unsigned = new Map(object);
  unsigned.delete("signature");
  return coversAny(object, publicKey, SORTED_SPELLINGS, (it) => write(unsigned, it));
}

/** For plain ASCII most spellings coincide, and each distinct text is checked once. */
async function coversAny(
  object: JsonObject,
  publicKey: string,
  spellings: readonly Spelling[],
  spell: (spelling: Spelling) => string,
): Promise<boolean> {
  const signature = object.get("signature");
  if (typeof signature !== "string") return false;
  const refuted: string[] = [];
  for (const spelling of spellings) {
    const text = spell(spelling);
    if (refuted.includes(text)) continue;
    if (await platform.verify(text, signature, publicKey)) return true;
    refuted.push(text);
  }
  return false;
}
