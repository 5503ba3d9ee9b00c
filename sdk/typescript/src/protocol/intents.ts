// Making an intent, and checking one that the directory has delivered.

import { platform } from "#platform";
import { BeamError } from "../errors.js";
import type { Signer } from "../platform/platform.js";
import { addressBehind, haveSameAgent, isAddress, parseId, parseName } from "./ids.js";
import { fromObject, type JsonObject } from "./json.js";
import {
  isSignedOrdered,
  isSignedSorted,
  orderedText,
  signOrdered,
  signSorted,
} from "./signing.js";
import { AS_SENT, write } from "./spelling.js";

export interface IntentDraft {
  intent: string;
  from: string;
  to: string;
  payload: JsonObject;
  nonce: string;
  timestamp: string;
  onBehalfOf?: string;
}

/** The ordered form is the one that every recipient can check, but it leaves `onBehalfOf` out. */
export function signIntent(draft: IntentDraft, sign: Signer): Promise<string> {
  const { payload, ...header } = draft;
  const frame = fromObject({ v: "1", ...header }, "the intent").set("payload", payload);
  return draft.onBehalfOf ? signSorted(frame, sign) : signOrdered(frame, sign);
}

/** An intent whose sender is established. */
export interface VerifiedIntent extends IntentDraft {
  /** False if the sender proved itself to the directory instead of signing. */
  signed: boolean;
  senderKey: string;
  /** `from` and `to` to the letter, as the sender wrote them. */
  written: { from: string; to: string };
}

/** A delivery that has been checked in all but its age. */
export interface Delivery {
  /** The sender's own frame, whose `from` and `to` may be addresses. */
  intent: VerifiedIntent;
  /** The sender's address if a frame had one or has crossed, and else its Beam ID. */
  sender: string;
  /** The sender's Beam ID at this directory. */
  senderId: string;
  /** The time on the delivered frame, which is recent even if the intent has waited as mail. */
  deliveredAt: Date;
  deadline: Date | undefined;
}

/** Checks that `publicKey` signed the frame, in any form and spelling that a client uses. */
export async function verifyIntent(frame: JsonObject, publicKey: string): Promise<VerifiedIntent> {
  const intent = readIntent(frame, publicKey);
  if (await isSignedOrdered(frame, publicKey)) {
    intent.onBehalfOf = undefined;
  } else if (!(await isSignedSorted(frame, publicKey))) {
    throw unverified("its sender's signature does not verify");
  }
  return intent;
}

/** Checks a delivery, whether a socket, a poll or a webhook brought it. */
export async function verifyDelivery(
  message: JsonObject,
  recipient: string,
  directoryKey: string,
): Promise<Delivery> {
  const frame = objectAt(message, "frame");
  const isAttested = message.has("original");
  const local = isAttested
    ? await verifyAttested(frame, objectAt(message, "original"), directoryKey)
    : await verifyIntent(frame, textAt(message, "senderPublicKey"));
  if (local.to !== recipient) throw unverified("it is addressed to another agent");
  // Or anyone could give itself an address, with no directory's word for it.
  if (isAddress(local.from)) throw unverified("it has an address outside `remote`");
  const named =
    isAttested && message.has("remote")
      ? await verifyRemote(objectAt(message, "remote"), local)
      : { intent: local, sender: local.from };
  return {
    ...named,
    senderId: local.from,
    deliveredAt: new Date(textAt(frame, "timestamp")),
    deadline: message.has("deadline") ? new Date(textAt(message, "deadline")) : undefined,
  };
}

/** The directory has signed a translation. The intent is taken from the sender's original. */
async function verifyAttested(
  translation: JsonObject,
  original: JsonObject,
  directoryKey: string,
): Promise<VerifiedIntent> {
  const attested = orderedText(translation, AS_SENT);
  const rebuilt = JSON.stringify(JSON.parse(attested));
  if (!(await platform.verify(rebuilt, textAt(translation, "signature"), directoryKey))) {
    throw unverified("the directory's signature does not verify");
  }
  const intent = await verifyIfSigned(original);

  const expected = new Map(objectAt(original, "frame"))
    .set("from", intent.from)
    .set("to", intent.to)
    .set("timestamp", textAt(translation, "timestamp"));
  if (orderedText(expected, AS_SENT) !== attested) {
    throw unverified("the directory attests something else than its sender wrote");
  }
  return intent;
}

/** Checks that the sender's own frame is the intent `local`, which the directory has attested. */
async function verifyRemote(
  remote: JsonObject,
  local: VerifiedIntent,
): Promise<{ intent: VerifiedIntent; sender: string }> {
  const sender = parseName(textAt(remote, "address"));
  const intent = await verifyIfSigned(remote);
  const contentOf = (it: VerifiedIntent) => write([it.intent, it.payload, it.nonce, it.timestamp]);
  if (contentOf(intent) !== contentOf(local)) {
    throw unverified("the directory attests something else than its sender wrote");
  }
  if (!canMean(intent.from, sender) || !canMean(local.from, sender)) {
    throw unverified(`it was written by another agent than ${sender}`);
  }
  if (!haveSameAgent(intent.to, local.to)) throw unverified("it is addressed to another agent");
  if (intent.onBehalfOf && addressBehind(local.from)) {
    throw unverified("a sender at another directory cannot write on behalf of anyone");
  }
  return { intent, sender };
}

/** An ID names no domain, so against an address only its agent's name counts. */
function canMean(name: string, sender: string): boolean {
  if (!isAddress(sender) || isAddress(name)) return name === sender;
  return haveSameAgent(name, sender) && (addressBehind(name) ?? sender) === sender;
}

/** The intent in an object that has a `frame` and its `senderPublicKey`. */
async function verifyIfSigned(holder: JsonObject): Promise<VerifiedIntent> {
  const [frame, senderKey] = [objectAt(holder, "frame"), textAt(holder, "senderPublicKey")];
  return frame.has("signature") ? verifyIntent(frame, senderKey) : readIntent(frame, senderKey);
}

/** What the frame claims, which the caller has yet to check. */
function readIntent(frame: JsonObject, senderKey: string): VerifiedIntent {
  if (frame.get("v") !== "1") throw unverified("it is not of version 1");
  if (frame.has("payload") && frame.has("params")) throw unverified("it has two payloads");
  const written = { from: textAt(frame, "from"), to: textAt(frame, "to") };
  return {
    intent: textAt(frame, "intent"),
    from: parseName(written.from),
    to: parseName(written.to),
    payload: objectAt(frame, frame.has("params") ? "params" : "payload"),
    nonce: textAt(frame, "nonce"),
    timestamp: textAt(frame, "timestamp"),
    onBehalfOf: frame.get("onBehalfOf") ? parseId(textAt(frame, "onBehalfOf")) : undefined,
    signed: frame.has("signature"),
    senderKey,
    written,
  };
}

function textAt(object: JsonObject, key: string): string {
  const member = object.get(key);
  if (typeof member === "string") return member;
  throw unverified(`its \`${key}\` is no string`);
}

function objectAt(object: JsonObject, key: string): JsonObject {
  const member = object.get(key);
  if (member instanceof Map) return member;
  throw unverified(`its \`${key}\` is no object`);
}

function unverified(why: string): BeamError {
  return new BeamError("UNVERIFIED", `an intent cannot be trusted: ${why}`);
}
