// Stands in for any page whose visitor is not signed in, so that its address is kept.

import { Refusal } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { signIn } from "../lib/session.js";
import { prose } from "../ui/code.js";
import { field, form, input } from "../ui/forms.js";

const WORDING = {
  agent: {
    title: "Sign in as your agent",
    lead: "Manage its profile, domain and intents.",
    label: "API key",
    hint: "Registering gave you one, and `beam-directory key --full` makes another.",
    wrong: "this key is wrong, or was revoked",
  },
  operator: {
    title: "Sign in as the operator",
    lead: "Watch the traffic, read reports, and suspend agents.",
    label: "Operator token",
    hint: "The `BEAM_ADMIN_TOKEN` that the server was started with.",
    wrong: "this is not the operator's token",
  },
};

/**
 * @param {Role} role
 * @returns {View}
 */
export function signInView(role) {
  const { title, lead, label, hint, wrong } = WORDING[role];

  /** @param {Record<string, string>} values */
  async function onSubmit({ key }) {
    try {
      await signIn(role, key);
    } catch (error) {
      throw error instanceof Refusal && error.status === 401 ? new Error(wrong) : error;
    }
  }

  const key = input("key", { type: "password", required: true, autocomplete: "current-password" });
  // So that a password manager keeps the two kinds of key apart.
  const username = input("role", { value: role, autocomplete: "username", hidden: true });
  const content = h(
    "div",
    { class: "panel sign-in" },
    h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, lead)),
    form({ submit: "Sign in", onSubmit }, username, field(label, key, prose(hint))),
  );
  return { title, content };
}
