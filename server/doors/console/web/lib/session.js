// Who is signed in. The keys themselves are in cookies that no script can read.

import { toast } from "../ui/toast.js";
import { asVisitor, proofs } from "./api.js";
import { forgetDrafts } from "./drafts.js";
import { redraw } from "./navigation.js";

/** @type {Session} */
export const session = { agent: null, operator: false };

/** Every tab shares the cookies, so each tells the others when they change. */
const otherTabs = new BroadcastChannel("session");

/**
 * Fires `change` when `session` has changed, before the page is drawn again. Fires `leave`, with the
 * role as its `detail`, when someone signs out or is followed by another agent.
 */
export const sessionChanges = new EventTarget();

/** Whose drafts the forms hold. The agent may be signed out by now. */
let lastAgent = "";

export async function loadSession() {
  Object.assign(session, await asVisitor.get("/console/session"));
  asVisitor.cookie = session.operator ? "operator" : session.agent ? "agent" : "visitor";
  if (!session.agent) return;
  if (lastAgent && lastAgent !== session.agent.beamId) leave("agent");
  lastAgent = session.agent.beamId;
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
  leave(role);
  await announceChange();
}

/** @param {Role} role */
function leave(role) {
  if (role === "agent" || !session.agent) forgetDrafts();
  sessionChanges.dispatchEvent(new CustomEvent("leave", { detail: role }));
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
  if (!changed) return false;
  sessionChanges.dispatchEvent(new Event("change"));
  redraw();
  return true;
}

otherTabs.addEventListener("message", () => catchUp().catch(() => {}));

proofs.addEventListener("rejected", async () => {
  if (await catchUp().catch(() => false)) {
    toast(
      "You were signed out: the key was revoked, or the session ran out. What you typed is kept.",
      "warning",
    );
  }
});
