// The requests that take the agent's own signature in place of an API key.

import { Refusal, asVisitor, directoryTime, isRefusal, path } from "./api.js";
import { sign } from "./identity.js";
import { lookUp } from "./look-up.js";

/** @typedef {import("./identity.js").Identity} Identity */

/**
 * Resolves to a token of scope `full`, which ends by itself after an hour.
 * @param {Identity} identity
 * @returns {Promise<{token: string, expiresAt: string}>}
 */
export function createSession(identity) {
  return postSigned(identity, "sessions", { scope: "full" });
}

/**
 * @param {Identity} identity
 * @param {{scope: ApiKey["scope"], deliveryOnly?: boolean, shared: boolean}} terms
 * @returns {Promise<ApiKey & {apiKey: string}>}
 */
export function createApiKey(identity, terms) {
  return postSigned(identity, "api-keys", terms);
}

/**
 * @param {Identity} identity
 * @param {"sessions" | "api-keys"} kind
 * @param {Record<string, string | boolean>} terms
 */
async function postSigned(identity, kind, terms) {
  const { beamId } = identity;
  // The audience keeps the body from being replayed at another directory.
  const { publicKey: audience } = await asVisitor.get("/.well-known/beam-directory.json");
  const body = await sign(identity, {
    ...terms,
    action: `${kind}.create`,
    beamId,
    audience,
    nonce: crypto.randomUUID(),
    timestamp: directoryTime().toISOString(),
  });
  try {
    return await asVisitor.post(path`/agents/${beamId}/${kind}`, body);
  } catch (error) {
    const why = isRefusal(error, 401, 404) && (await whyNotAccepted(identity));
    throw why ? new Refusal(401, "UNAUTHORIZED", why) : error;
  }
}

/**
 * Null if the file's key is the agent's own, so that the fault lies elsewhere.
 * @param {Identity} identity
 */
async function whyNotAccepted({ beamId, publicKey }) {
  /** @type {{keys: SigningKey[]} | null} */
  const history = await lookUp(path`/agents/${beamId}/keys`);
  if (!history)
    return `${beamId} is not registered at this directory. Register the file under “Make an agent”`;
  const status = history.keys.find((key) => key.publicKey === publicKey)?.status;
  if (!status) return `${beamId} is registered here with another key than the one in this file`;
  if (status === "active") return null;
  return `the key in this file has been ${status}. Choose the newer identity file of ${beamId}`;
}
