// Sends an intent as the signed-in agent, whose API key stands in for a signature. Sending it again
// after a lost reply delivers it once.

import { Refusal, asAgent, directoryTime, isRefusal, path } from "./api.js";
import { withPayload } from "./frames.js";
import { toHex } from "./hex.js";
import { signedInAgent } from "./session.js";

/** @typedef {{to: string, intent: string, payload: string, live: boolean}} Message */

/** After these refusals the directory has the intent, and its timeline says more than they do. */
const ACCEPTED = ["TIMEOUT", "DELIVERY_FAILED", "NONCE_REUSED"];

/** Milliseconds between two looks at whether a live intent has been accepted. */
const LOOK_INTERVAL = 400;

/** Only a bound on the request, since the looks notice a directory that does not answer. */
const LONGEST_CALL = 3_600_000;

/** @type {Map<string, string>} The nonce of each message that is not known to have been accepted. */
const unconfirmed = new Map();

/**
 * Resolves to its nonce once the directory has accepted it, which may be long before its answer.
 * @param {Message} message
 */
export async function sendIntent({ to, intent, payload, live }) {
  const from = signedInAgent().beamId;
  const content = JSON.stringify([from, to, intent, payload]);
  const nonce = unconfirmed.get(content) ?? newNonce();
  const header = { v: "1", intent, from, to, nonce, timestamp: directoryTime() };
  const frame = withPayload(header, payload);

  // A second frame of that nonce would be refused, and be traced as a call that failed.
  const hasArrived = unconfirmed.has(content) && (await isKnown(nonce));
  unconfirmed.set(content, nonce);
  try {
    if (!hasArrived) await (live ? sendLive(frame, nonce) : asAgent.post("/intents", frame));
  } catch (error) {
    if (!(error instanceof Refusal && ACCEPTED.includes(error.code))) throw error;
  }
  unconfirmed.delete(content);
  return nonce;
}

/**
 * The reply comes only with the result, so meanwhile this looks for the intent by its nonce.
 * @param {string} frame
 * @param {string} nonce
 */
async function sendLive(frame, nonce) {
  const options = { patience: LONGEST_CALL };
  const replied = asAgent.call("POST", "/intents/send", frame, options).then(() => true);
  const pause = () => new Promise((resolve) => setTimeout(resolve, LOOK_INTERVAL, false));
  while (!(await Promise.race([replied, pause()]))) {
    if (await isKnown(nonce)) return;
  }
}

/** @param {string} nonce */
async function isKnown(nonce) {
  try {
    return Boolean(await asAgent.get(path`/intents/${nonce}`));
  } catch (error) {
    if (isRefusal(error, 404)) return false;
    throw error;
  }
}

/** Not `randomUUID`, which a page served over plain HTTP does not have. */
function newNonce() {
  return toHex(crypto.getRandomValues(new Uint8Array(16)));
}
