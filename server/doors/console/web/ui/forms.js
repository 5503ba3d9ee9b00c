// Fields, forms and buttons, which show their own progress and their own failures.

import { fill, h, uniqueId } from "../lib/dom.js";
import { keepDraft } from "../lib/drafts.js";
import { explain, fieldAtFault, wasAbandoned } from "../lib/messages.js";
import { drawn } from "../lib/navigation.js";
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
  if (control.matches("input, textarea")) control.dir ||= "auto";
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
 * Its value is "true" while it is ticked, and absent otherwise.
 * @param {string} name
 * @param {string} label
 * @param {Child} [hint]
 * @param {boolean} [checked]
 */
export function checkbox(name, label, hint, checked = false) {
  const element = field(
    label,
    h("input", { type: "checkbox", name, value: "true", checked }),
    hint,
  );
  element.classList.add("check");
  return element;
}

/**
 * @param {string} name
 * @param {string} text
 */
export function jsonInput(name, text) {
  return h(
    "textarea",
    { name, class: "mono", dir: "ltr", rows: 7, spellcheck: "false", required: true },
    text,
  );
}

/**
 * @typedef {object} FormOptions
 * @property {string} submit The button's label.
 * @property {Submit} onSubmit
 * @property {Look} [look]
 * @property {Child} [beside]
 * @property {string} [draft] Tells it from the page's other forms, if its button's label does not.
 */

/**
 * It is sent once at a time, and keeps what was typed until it has been sent. A refusal speaks of
 * a field by its label, if the control has the name that the API gives the field.
 * @param {FormOptions} options
 * @param {Child[]} fields
 */
export function form({ submit, look = "primary", beside, onSubmit, draft = submit }, ...fields) {
  const button = h("button", { class: `button ${look}` }, submit);
  const failure = h("div", { role: "alert" });
  const element = h(
    "form",
    { class: "form" },
    fields,
    failure,
    h("div", { class: "row" }, button, beside),
  );
  const typed = keepDraft(element, draft);

  async function send() {
    fill(failure);
    element.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
    // Beforehand, since `onSubmit` may draw the form anew.
    typed.discard();
    try {
      await onSubmit(valuesOf(element));
    } catch (error) {
      typed.save();
      showRefusal(element, failure, /** @type {Error} */ (error));
    }
  }

  element.addEventListener("submit", (event) => {
    event.preventDefault();
    void whileBusy(button, send);
  });
  return element;
}

/**
 * @param {HTMLFormElement} element
 * @param {HTMLElement} place Takes the message.
 * @param {Error} error
 */
function showRefusal(element, place, error) {
  if (wasAbandoned(error)) return;
  const labels = [...element.querySelectorAll("label")].map(
    ({ control, textContent }) =>
      /** @type {const} */ ([control?.getAttribute("name") ?? "", textContent ?? ""]),
  );
  const message = explain(error, new Map(labels));
  // A dialog may have been closed while it waited.
  if (!element.isConnected) return toast(message, "bad");
  fill(place, notice("bad", message));
  const control = element.elements.namedItem(fieldAtFault(error) ?? "");
  if (!(control instanceof HTMLElement)) return;
  control.ariaInvalid = "true";
  control.focus();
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

/**
 * Its texts, trimmed. Files are left out.
 * @param {HTMLFormElement} element
 * @returns {Record<string, string>}
 */
export function valuesOf(element) {
  const texts = [...new FormData(element)].filter(([, value]) => typeof value === "string");
  return Object.fromEntries(texts.map(([name, value]) => [name, String(value).trim()]));
}

/**
 * @param {Child} label
 * @param {() => unknown} onClick
 * @param {Look} [look]
 */
export function action(label, onClick, look = "") {
  const button = h("button", { type: "button", class: `button ${look}` }, label);
  button.addEventListener("click", () =>
    whileBusy(button, onClick).catch(
      (error) => wasAbandoned(error) || toast(explain(error), "bad"),
    ),
  );
  return button;
}

/**
 * What stands in for a part of a page that could not be loaded.
 * @param {Error} error
 * @param {() => unknown} retry
 * @param {Map<string, string>} [labels] What the page calls each field of the API.
 */
export function failedPart(error, retry, labels) {
  const element = notice("bad", explain(error, labels));
  element.append(action("Try again", retry, "small"));
  return element;
}

/**
 * Busy until the page that the work leads to is shown, so that the old page cannot repeat it.
 * Not `disabled`, which would take the keyboard's focus away.
 * @param {HTMLElement} button
 * @param {() => unknown} work
 */
async function whileBusy(button, work) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true";
  try {
    await work();
    await drawn();
  } finally {
    button.ariaDisabled = null;
  }
}
