// Signing in with an identity file. The cookie holds a session token, which lasts an hour, so the
// page keeps the key to sign for the next. It is in memory only: a reload forgets it.

import { directoryTime, isRefusal, onAgentRejected } from "./api.js";
import { session, sessionChanges, signIn } from "./session.js";
import { createSession } from "./signed.js";

/** @typedef {import("./identity.js").Identity} Identity */

const CHECK_EVERY = 60_000;
/** Early, so that the other tabs, which have the cookie but not the key, never see it end. */
const RENEW_BEFORE = 15 * 60_000;

/** @type {{identity: Identity, expiresAt: number} | null} */
let held = null;
/** @type {Promise<boolean> | null} */
let renewal = null;

/** The signed-in agent's identity, if this page has it. */
export function heldIdentity() {
  return held?.identity;
}

/** @param {Identity} identity */
export async function signInWith(identity) {
  const { token, expiresAt } = await createSession(identity);
  // Before the page is drawn again, which may want the key.
  held = { identity, expiresAt: Date.parse(expiresAt) };
  try {
    await signIn("agent", token);
  } finally {
    forgetUnlessSignedIn();
  }
}

/** Another tab may have signed out, or in with an API key. */
function forgetUnlessSignedIn() {
  const { beamId, keyId } = session.agent ?? {};
  if (keyId || beamId !== held?.identity.beamId) held = null;
}

/** Resolves to whether the cookie now has a new token. Requests that fail together share one. */
function renew() {
  renewal ??= replaceToken().finally(() => (renewal = null));
  return renewal;
}

async function replaceToken() {
  const current = held;
  if (!current) return false;
  try {
    const { token, expiresAt } = await createSession(current.identity);
    // The visitor may have signed out meanwhile.
    if (held !== current) return false;
    await signIn("agent", token);
    current.expiresAt = Date.parse(expiresAt);
    return true;
  } catch (error) {
    if (isRefusal(error, 401, 403) && held === current) held = null;
    return false;
  }
}

sessionChanges.addEventListener("change", forgetUnlessSignedIn);
// No timer runs while a computer sleeps, so a request may be the first to find the token ended.
onAgentRejected(renew);
setInterval(() => {
  if (held && held.expiresAt - directoryTime().getTime() < RENEW_BEFORE) void renew();
}, CHECK_EVERY);
