// What was typed into a form and not yet sent, so that the form has it again when it is next drawn:
// after another page, or after signing in anew. It is kept in memory only.

import { currentAddress } from "./root.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

const NEVER_KEPT = ["password", "file", "hidden"];

/** @typedef {Map<string, string | boolean>} Draft A form's changed controls. */

/** @type {Map<string, Map<string, Draft>>} By the page's address, and then by the form's name. */
const pages = new Map();

export function forgetDrafts() {
  pages.clear();
}

/**
 * For a page that takes another address while it is shown.
 * @param {string} former
 */
export function carryDrafts(former) {
  const drafts = pages.get(former);
  if (drafts) pages.set(currentAddress(), drafts);
}

/**
 * Restores the form's draft, and keeps it from now on. Only the controls that were changed are
 * kept, so the others show fresh data.
 * @param {HTMLFormElement} form
 * @param {string} name Tells it from the page's other forms.
 */
export function keepDraft(form, name) {
  const drafts = pages.get(currentAddress()) ?? new Map();
  pages.set(currentAddress(), drafts);
  const initial = stateOf(form);
  function save() {
    const changed = [...stateOf(form)].filter(([id, value]) => value !== initial.get(id));
    drafts.set(name, new Map(changed));
  }

  const draft = drafts.get(name);
  for (const [id, control] of controlsOf(form)) {
    const value = draft?.get(id);
    if (value === undefined) continue;
    Object.assign(control, typeof value === "boolean" ? { checked: value } : { value });
    control.dispatchEvent(new Event("change"));
  }
  form.addEventListener("input", save);
  return { save, discard: () => drafts.delete(name) };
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
