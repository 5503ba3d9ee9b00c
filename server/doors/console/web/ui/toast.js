// A short message that leaves by itself.

import { byId, h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";

const SHOWN_FOR = 6000;

/**
 * @param {string} message
 * @param {Tone} [tone]
 */
export function toast(message, tone = "good") {
  const element = h("p", { class: `toast ${tone}` }, sentence(message));
  byId("toasts").replaceChildren(element);
  setTimeout(() => element.remove(), SHOWN_FOR);
}
