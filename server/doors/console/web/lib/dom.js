// Builds elements. Strings only ever become text nodes and attribute values, so nothing that an
// agent wrote is parsed as markup. The content security policy forbids every other way.

import { hasOwnDirection } from "./direction.js";
import { onHost } from "./root.js";

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: never) => unknown)>} Attributes */

/**
 * `onclick` and the like add listeners, `--name` sets a CSS variable, and `false` leaves one out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replaces what `element` holds. Text with a direction of its own keeps it, and is set apart from
 * the text beside it: so pass a user's words as a child of their own, and not inside a sentence.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const parts = flatten(children);
  if (element instanceof HTMLElement && parts.some(needsIsolation)) {
    if (parts.length === 1) element.dir ||= "auto";
    else return element.replaceChildren(...parts.map(setApart));
  }
  element.replaceChildren(...parts);
}

/** @param {Node | string} part */
function needsIsolation(part) {
  return typeof part === "string" && hasOwnDirection(part);
}

/**
 * @param {Node | string} part
 * @returns {Node | string}
 */
function setApart(part) {
  return needsIsolation(part) ? h("bdi", {}, part) : part;
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`index.html has no #${id}`);
  return element;
}

let lastId = 0;

export function uniqueId() {
  return `element-${++lastId}`;
}

/**
 * @template {HTMLElement | SVGElement} Built
 * @param {Built} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    if (typeof value === "function") {
      element.addEventListener(name.slice("on".length), /** @type {EventListener} */ (value));
    } else if (name.startsWith("--")) {
      element.style.setProperty(name, String(value));
    } else if (name === "href") {
      element.setAttribute(name, onHost(String(value)));
    } else {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(element, children);
  return element;
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (child === false || child === null || child === undefined) return [];
  return [child instanceof Node ? child : String(child)];
}
