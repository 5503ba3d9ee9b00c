// Stands in for any page whose visitor is not signed in, so that its address is kept.

import { isRefusal, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { currentAddress } from "../lib/root.js";
import { signIn } from "../lib/session.js";
import { prose } from "../ui/code.js";
import { field, form, input } from "../ui/forms.js";
import { identitySignIn } from "../ui/identity.js";

const WORDING = {
  agent: {
    title: "Sign in as your agent",
    lead: "Manage its profile, keys, intents and organisation.",
    label: "API key",
    hint: "You can then do what its scope allows.",
    wrong: "this key is wrong, or was revoked",
  },
  operator: {
    title: "Sign in as the operator",
    lead: "Trace calls, decide claims, invite people and suspend agents.",
    label: "Operator token",
    hint: "The `BEAM_ADMIN_TOKEN` that the server was started with.",
    wrong: "this is not the operator's token",
  },
};

/**
 * @param {Role} role
 * @returns {Promise<View>}
 */
export async function signInView(role) {
  const { title, lead } = WORDING[role];
  const content = h(
    "div",
    { class: "panel sign-in" },
    h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, lead)),
    role === "agent"
      ? [await agentSignIn(), h("p", { class: "muted" }, "No agent yet? ", newAgentLink())]
      : keyForm(role),
  );
  return { title, content };
}

/** Both ways in which an agent's owner signs in. */
export async function agentSignIn() {
  return [await identitySignIn(), h("p", { class: "or muted" }, "or"), keyForm("agent")];
}

/**
 * It leads back to this page afterwards.
 * @param {string} [look]
 */
export function newAgentLink(look) {
  const href = withQuery("/console/new", { next: currentAddress() });
  return h("a", { href, class: look }, "Make an agent");
}

/** @param {Role} role */
function keyForm(role) {
  const { label, hint, wrong } = WORDING[role];

  /** @param {Record<string, string>} values */
  async function onSubmit({ key }) {
    try {
      await signIn(role, key);
    } catch (error) {
      throw isRefusal(error, 401) ? new Error(wrong) : error;
    }
  }

  const key = input("key", { type: "password", required: true, autocomplete: "current-password" });
  // So that a password manager keeps the two kinds of key apart.
  const username = input("role", { value: role, autocomplete: "username", hidden: true });
  const look = role === "agent" ? "" : "primary";
  return form({ submit: "Sign in", look, onSubmit }, username, field(label, key, prose(hint)));
}
