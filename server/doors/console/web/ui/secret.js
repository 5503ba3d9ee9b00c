// Secrets that the directory tells only once. Each stays on its page until its owner puts it away,
// so that no step back or fresh drawing loses it. They are in memory only.

import { isRefusal } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { drawn, redraw } from "../lib/navigation.js";
import { sessionChanges } from "../lib/session.js";
import { action } from "./forms.js";
import { panel } from "./panels.js";

/** @type {{role: string, topic: string, id: string | number, element: HTMLElement}[]} */
let secrets = [];

sessionChanges.addEventListener("leave", (event) => {
  const { detail: gone } = /** @type {CustomEvent<Role>} */ (event);
  secrets = secrets.filter(({ role }) => role !== gone);
});

/**
 * For a request that makes a secret. If its reply is lost, so is the secret, and another try
 * makes a second.
 * @template Made
 * @param {Promise<Made>} request
 * @param {string} what
 */
export function warnIfLost(request, what) {
  return request.catch((cause) => {
    if (!isRefusal(cause, 0)) throw cause;
    const advice = `If ${what} that you were never shown turns up in the list, revoke it`;
    throw new Error(`the directory did not answer. Try again. ${advice}`, { cause });
  });
}

/**
 * Draws the page again, with the secret in view.
 * @param {{role?: string, topic: string, id: string | number, title: string}} secret It replaces one of the same ID.
 * @param {Child[]} content
 */
export async function revealSecret({ role = "agent", topic, id, title }, ...content) {
  const putAway = action("I have copied it", () => forgetSecret(topic, id));
  const lead = "Copy it now: the directory cannot show it again.";
  const element = panel({ title, lead }, content, h("div", { class: "row" }, putAway));
  element.classList.add("secret");
  element.tabIndex = -1;
  forgetSecret(topic, id);
  secrets.push({ role, topic, id, element });
  redraw();
  await drawn();
  element.focus();
}

/** @param {string} topic */
export function secretsAbout(topic) {
  return secrets.filter((secret) => secret.topic === topic).map(({ element }) => element);
}

/**
 * @param {string} topic
 * @param {string | number} id
 */
export function forgetSecret(topic, id) {
  const gone = secrets.find((secret) => secret.topic === topic && secret.id === id);
  gone?.element.remove();
  secrets = secrets.filter((secret) => secret !== gone);
}
