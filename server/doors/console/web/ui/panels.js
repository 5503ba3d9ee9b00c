// The boxes and headings that pages are made of.

import { h, uniqueId } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { currentAddress } from "../lib/root.js";
import { icon } from "./icons.js";

/** @typedef {{title: string, lead?: Child, aside?: Child}} Heading */

/**
 * @param {Heading} heading
 * @param {Child[]} content
 * @returns {View}
 */
export function page(heading, ...content) {
  return {
    title: heading.title,
    content: h("div", { class: "stack" }, header("h1", heading), content),
  };
}

/**
 * @param {Heading} heading
 * @param {Child[]} content
 */
export function panel(heading, ...content) {
  const id = uniqueId();
  return h(
    "section",
    { class: "panel", "aria-labelledby": id },
    header("h2", heading, id),
    content,
  );
}

/**
 * @param {"h1" | "h2"} level
 * @param {Heading} heading
 * @param {string} [id]
 */
function header(level, { title, lead, aside }, id) {
  const words = h("div", {}, h(level, { id }, title), lead && h("p", { class: "muted" }, lead));
  return h("header", { class: "heading" }, words, aside && h("div", { class: "row" }, aside));
}

/**
 * Panels to be worked through in order.
 * @param {HTMLElement[]} panels
 */
export function steps(panels) {
  const items = panels.map((step) => h("li", {}, step));
  return h("ol", { class: "steps" }, items);
}

/**
 * @param {{icon: import("./icons.js").IconName, title: string, text: Child}} message
 * @param {Child[]} waysOn
 */
export function emptyState(message, ...waysOn) {
  const words = [h("h2", {}, message.title), h("p", { class: "muted" }, message.text)];
  return h("div", { class: "empty" }, icon(message.icon), words, waysOn);
}

/**
 * @param {Tone} tone
 * @param {Child} message
 * @param {Child[]} rest
 */
export function notice(tone, message, ...rest) {
  const sign = icon(tone === "good" ? "check" : "alert");
  const words = typeof message === "string" ? sentence(message) : message;
  return h("div", { class: `notice ${tone}` }, sign, h("p", {}, words, rest));
}

/**
 * @param {Tone} tone
 * @param {Child[]} content
 */
export function badge(tone, ...content) {
  return h("span", { class: `badge ${tone}` }, content);
}

/**
 * Names with their values. One without a value is left out.
 * @param {Record<string, Child>} values
 * @param {"facts" | "facts side-by-side" | "figures"} [look]
 */
export function facts(values, look = "facts") {
  const rows = Object.entries(values).map(
    ([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value)),
  );
  return h("dl", { class: look }, rows);
}

/**
 * Links between the views of one list.
 * @param {string} label
 * @param {Record<string, string>} addresses
 * @param {string} [current] The name of the view that is shown, if its address does not tell.
 */
export function viewSwitch(label, addresses, current) {
  const here = current ? addresses[current] : currentAddress();
  const links = Object.entries(addresses).map(([name, href]) =>
    h("a", { href, "aria-current": href === here && "true" }, name),
  );
  return h("nav", { class: "segments", "aria-label": label }, links);
}
