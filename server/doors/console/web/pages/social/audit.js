// Checks an accord's record in the browser, from what the parties signed.

import { fromHex, toHex } from "../../lib/hex.js";
import { canonical } from "./canonical.js";
import { replay } from "./rules.js";
import { plain, readStep } from "./step.js";

/**
 * @typedef {object} Finding
 * @property {"holds" | "broken" | "unchecked"} verdict
 * @property {string} text
 * @property {number} [step] The index of the event at fault.
 */

/** What this browser, or this record, leaves no way to check. */
class Uncheckable extends Error {}

/**
 * @param {Accord} accord
 * @param {string} directoryKey The key in the directory's own card.
 * @returns {Promise<Record<string, Finding>>}
 */
export async function audit(accord, directoryKey) {
  return {
    "Order of steps": await attempt(async () => checkOrder(accord)),
    "Hash chain": await attempt(() => checkChain(accord)),
    "Parties' signatures": await attempt(() => checkParties(accord)),
    "Notary's signature": await attempt(() => checkNotary(accord, directoryKey)),
  };
}

/**
 * @param {() => Promise<Finding>} check
 * @returns {Promise<Finding>}
 */
async function attempt(check) {
  try {
    return await check();
  } catch (error) {
    if (error instanceof Uncheckable) return { verdict: "unchecked", text: error.message };
    if (error instanceof DOMException && error.name === "NotSupportedError")
      return { verdict: "unchecked", text: "This browser cannot verify Ed25519 signatures." };
    return broken(`The record is malformed: ${/** @type {Error} */ (error).message}`);
  }
}

/**
 * @param {Accord} accord
 * @returns {Finding}
 */
function checkOrder(accord) {
  const fault = replay(accord);
  if (fault) return broken(fault.text, fault.step);
  return { verdict: "holds", text: "Each step was its party's to take. They lead to this state." };
}

/**
 * @param {Accord} accord
 * @returns {Promise<Finding>}
 */
async function checkChain({ accordId, events, historyHash }) {
  let hash = await sha256(bytesOf(`genesis:${accordId}`));
  for (const [step, event] of events.entries()) {
    if (step > 0) {
      const link = `${hash}:${readStep(event).chained}:${canonical(event.receivedAt)}`;
      hash = await sha256(bytesOf(link));
    }
    if (hash !== event.hash) return broken(`Step ${step + 1} does not lead to its hash.`, step);
  }
  if (hash !== historyHash) return broken("The steps do not lead to the history's hash.");
  return { verdict: "holds", text: "Recomputed from the envelopes and their times of receipt." };
}

/**
 * The chain leaves out the terms and the ends of long texts. These signatures cover them.
 * @param {Accord} accord
 * @returns {Promise<Finding>}
 */
async function checkParties({ events }) {
  if (!JSON.rawJSON) throw new Uncheckable("This browser cannot read numbers as they were signed.");
  for (const [step, { by, envelope, pubkey }] of events.entries()) {
    const { sig, ...signed } = envelope;
    delete signed._beacon_version;
    const isRepeat = events.slice(0, step).some((it) => plain(it.envelope.sig) === plain(sig));
    if (signed.kind !== "accord" || isRepeat)
      return broken(`Step ${step + 1} does not belong in this accord.`, step);
    const key = plain(signed.pubkey || pubkey);
    if ((await idOf(key)) !== by || !(await verifies(key, plain(sig), signed)))
      return broken(`Step ${step + 1} is not what ${by} signed.`, step);
  }
  return {
    verdict: "holds",
    text: "Each step, the terms included, is signed by the key it names.",
  };
}

/**
 * @param {Accord} accord
 * @param {string} directoryKey
 * @returns {Promise<Finding>}
 */
async function checkNotary(accord, directoryKey) {
  if (accord.notary !== directoryKey) return broken("The notary's key is not this directory's.");
  const statement = {
    accord_id: accord.accordId,
    history_hash: accord.historyHash,
    proposed_at: accord.events[0].receivedAt,
    purpose: "beam.accord",
    signatures: accord.events.map((event) => plain(event.envelope.sig)),
    state: accord.state,
  };
  if (!(await verifies(accord.notary, accord.signature, statement)))
    return broken("It does not cover this state, this hash, these steps and their times.");
  return {
    verdict: "holds",
    text: "The key in this directory's card vouches for state and history.",
  };
}

/**
 * @param {string} text
 * @param {number} [step]
 * @returns {Finding}
 */
function broken(text, step) {
  return { verdict: "broken", text, step };
}

/**
 * @param {string} keyHex
 * @param {string} signatureHex
 * @param {object} content
 */
async function verifies(keyHex, signatureHex, content) {
  const key = await cryptography().importKey("raw", fromHex(keyHex), "Ed25519", false, ["verify"]);
  return cryptography().verify("Ed25519", key, fromHex(signatureHex), bytesOf(canonical(content)));
}

/** @param {string} keyHex */
async function idOf(keyHex) {
  return `bcn_${(await sha256(fromHex(keyHex))).slice(0, 12)}`;
}

/** @param {BufferSource} bytes */
async function sha256(bytes) {
  return toHex(new Uint8Array(await cryptography().digest("SHA-256", bytes)));
}

function cryptography() {
  if (crypto.subtle) return crypto.subtle;
  throw new Uncheckable("Browsers offer cryptography only over HTTPS and on localhost.");
}

/** @param {string} text */
function bytesOf(text) {
  return new TextEncoder().encode(text);
}
