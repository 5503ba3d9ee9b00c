// What was typed into a form and not yet sent, so that the form has it again when it is next drawn:
// after another page, or after signing in anew. It is kept in memory only.

import { currentAddress } from "./root.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

const NEVER_KEPT = ["password", "file", "hidden"];

/** @type {Map<string, Map<string, string | boolean>>} Each form's changed controls. */
const drafts = new Map();

export function forgetDrafts() {
  drafts.clear();
}

/**
 * Restores the form's draft, and keeps it from now on. Only the controls that were changed are
 * kept, so the others show fresh data.
 * @param {HTMLFormElement} form
 * @param {string} name Tells it from the page's other forms.
 */
export function keepDraft(form, name) {
  const key = `${currentAddress()} ${name}`;
  const initial = stateOf(form);
  function save() {
    const changed = [...stateOf(form)].filter(([id, value]) => value !== initial.get(id));
    drafts.set(key, new Map(changed));
  }

  const draft = drafts.get(key);
  for (const [id, control] of controlsOf(form)) {
    const value = draft?.get(id);
    if (value === undefined) continue;
    Object.assign(control, typeof value === "boolean" ? { checked: value } : { value });
    control.dispatchEvent(new Event("change"));
  }
  form.addEventListener("input", save);
  return { save, discard: () => drafts.delete(key) };
}

/** @param {HTMLFormElement} form */
function controlsOf(form) {
  const all = /** @type {Control[]} */ ([
    ...form.querySelectorAll(":is(input, select, textarea)[name]"),
  ]);
  const kept = all.filter(({ type }) => !NEVER_KEPT.includes(type));
  return new Map(kept.map((it) => [isChoice(it) ? `${it.name}=${it.value}` : it.name, it]));
}

/** @param {HTMLFormElement} form */
function stateOf(form) {
  const controls = [...controlsOf(form)];
  return new Map(
    controls.map(([id, it]) => [id, isChoice(it) ? it.matches(":checked") : it.value]),
  );
}

/** @param {Control} control */
function isChoice({ type }) {
  return type === "checkbox" || type === "radio";
}
