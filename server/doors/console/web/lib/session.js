// Who is signed in. The keys themselves are in cookies that no script can read.

import { toast } from "../ui/toast.js";
import { asVisitor, proofs } from "./api.js";
import { redraw } from "./navigation.js";

/** @type {Session} */
export const session = { agent: null, operator: false };

/** Every tab shares the cookies, so each tells the others when they change. */
const otherTabs = new BroadcastChannel("session");

export async function loadSession() {
  Object.assign(session, await asVisitor.get("/console/session"));
}

/** For the pages that only an agent's owner is shown. */
export function signedInAgent() {
  if (!session.agent) throw new Error("no agent is signed in");
  return session.agent;
}

/**
 * @param {Role} role
 * @param {string} key
 */
export async function signIn(role, key) {
  await asVisitor.call("PUT", `/console/session/${role}`, { key });
  await announceChange();
  if (!session[role]) throw new Error("the key is right, but this browser did not keep the cookie");
}

/** @param {Role} role */
export async function signOut(role) {
  await asVisitor.delete(`/console/session/${role}`);
  await announceChange();
}

async function announceChange() {
  otherTabs.postMessage(null);
  await catchUp();
}

/** Resolves to whether anything had changed. */
async function catchUp() {
  const before = JSON.stringify(session);
  await loadSession();
  const changed = JSON.stringify(session) !== before;
  if (changed) redraw();
  return changed;
}

otherTabs.addEventListener("message", () => catchUp().catch(() => {}));

proofs.addEventListener("rejected", async () => {
  if (await catchUp().catch(() => false)) {
    toast("You were signed out: the key was revoked, or the session ran out.", "warning");
  }
});
