// Fields, forms and buttons, which show their own progress and their own failures.

import { fill, h, uniqueId } from "../lib/dom.js";
import { notice } from "./panels.js";
import { toast } from "./toast.js";

/**
 * @typedef {import("../lib/dom.js").Attributes} Attributes
 * @typedef {"" | "primary" | "danger" | "small" | "small danger"} Look
 * @typedef {(values: Record<string, string>) => unknown} Submit
 */

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {Child} [hint]
 */
export function field(label, control, hint) {
  control.id = uniqueId();
  const hintId = uniqueId();
  if (hint) control.setAttribute("aria-describedby", hintId);
  const help = hint && h("small", { id: hintId, class: "muted" }, hint);
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control, help);
}

/**
 * For IDs, names and addresses, which a phone must not correct.
 * @param {string} name
 * @param {Attributes} [attributes]
 */
export function input(name, attributes = {}) {
  return h("input", {
    name,
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: "false",
    ...attributes,
  });
}

/**
 * @param {string} name
 * @param {Record<string, string>} labels By value.
 * @param {string | null} [chosen]
 */
export function select(name, labels, chosen) {
  const options = Object.entries(labels).map(([value, label]) =>
    h("option", { value, selected: value === chosen }, label),
  );
  return h("select", { name }, options);
}

/**
 * @param {string} name
 * @param {string} text
 */
export function jsonInput(name, text) {
  return h("textarea", { name, class: "mono", rows: 7, spellcheck: "false", required: true }, text);
}

/**
 * Adds `payloadText` to `frame` as it was typed, since the directory keeps numbers as written.
 * @param {object} frame
 * @param {string} payloadText
 */
export function withPayload(frame, payloadText) {
  let payload;
  try {
    payload = JSON.parse(payloadText);
  } catch (error) {
    throw new Error(`the payload is not JSON: ${/** @type {Error} */ (error).message}`, {
      cause: error,
    });
  }
  if (payload === null || typeof payload !== "object" || Array.isArray(payload)) {
    throw new Error('the payload must be an object, such as {"text": "hello"}');
  }
  return `${JSON.stringify(frame).slice(0, -1)},"payload":${payloadText}}`;
}

/**
 * @param {{submit: string, look?: Look, beside?: Child, onSubmit: Submit}} options
 * @param {Child[]} fields
 */
export function form({ submit, look = "primary", beside, onSubmit }, ...fields) {
  const button = h("button", { class: `button ${look}` }, submit);
  const failure = h("div", { role: "alert" });
  const element = h(
    "form",
    { class: "form" },
    fields,
    failure,
    h("div", { class: "row" }, button, beside),
  );
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    fill(failure);
    void whileBusy(button, () => onSubmit(valuesOf(element))).catch((error) =>
      fill(failure, notice("bad", error.message)),
    );
  });
  return element;
}

/**
 * A form whose button stands beside its field.
 * @type {typeof form}
 */
export function inlineForm(options, ...fields) {
  const element = form(options, ...fields);
  element.classList.add("inline");
  return element;
}

/** @param {HTMLFormElement} element */
export function valuesOf(element) {
  return Object.fromEntries(
    [...new FormData(element)].map(([name, value]) => [name, String(value).trim()]),
  );
}

/**
 * @param {Child} label
 * @param {() => unknown} onClick
 * @param {Look} [look]
 */
export function action(label, onClick, look = "") {
  const button = h("button", { type: "button", class: `button ${look}` }, label);
  button.addEventListener("click", () =>
    whileBusy(button, onClick).catch((error) => toast(error.message, "bad")),
  );
  return button;
}

/**
 * Not `disabled`, which would take the keyboard's focus away.
 * @param {HTMLElement} button
 * @param {() => unknown} work
 */
async function whileBusy(button, work) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true";
  try {
    await work();
  } finally {
    button.ariaDisabled = null;
  }
}
