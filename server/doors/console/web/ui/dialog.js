// Asks before something that is hard to undo.

import { Refusal } from "../lib/api.js";
import { h, uniqueId } from "../lib/dom.js";
import { explain } from "../lib/messages.js";
import { redraw } from "../lib/navigation.js";
import { action, form } from "./forms.js";
import { toast } from "./toast.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {Child} text
 * @property {string} submit
 * @property {import("./forms.js").Look} [look]
 * @property {string} [draft] Tells it from the page's other questions, if its title does not.
 *
 * @typedef {import("./forms.js").Submit} Submit
 */

/**
 * Does `onSubmit` if the visitor agrees. `done` is said afterwards, as the page is drawn again.
 * @param {Question & {onSubmit: Submit, done: string}} question
 * @param {Child[]} fields
 */
export function ask({ onSubmit, done, ...question }, ...fields) {
  const dialog = open(question, fields, async (values) => {
    try {
      await onSubmit(values);
      toast(done);
    } catch (error) {
      // No further try can help, and an earlier one whose reply was lost may be the cause.
      if (!(error instanceof Refusal && error.code === "ALREADY_FINISHED")) throw error;
      toast(explain(error), "warning");
    }
    dialog.close();
    redraw();
  });
}

/**
 * For the middle of a form's work, so that a refusal shows at that form. If the visitor does not
 * agree, the work is abandoned and the form stays as it is.
 * @param {Question} question
 * @returns {Promise<void>}
 */
export function confirmation(question) {
  return new Promise((resolve, reject) => {
    const dialog = open(question, [], () => dialog.close("agreed"));
    dialog.addEventListener("close", () =>
      dialog.returnValue ? resolve() : reject(new DOMException("declined", "AbortError")),
    );
  });
}

/** For when what they ask about is no longer shown. Each has its text again when it is reopened. */
export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/**
 * @param {Question} question
 * @param {Child[]} fields
 * @param {Submit} onSubmit
 */
function open({ title, text, submit, look = "danger", draft = title }, fields, onSubmit) {
  const id = uniqueId();
  const dialog = h("dialog", { "aria-labelledby": id });
  dialog.addEventListener("close", () => dialog.remove());
  const cancel = action("Cancel", () => dialog.close());
  // With nothing to fill in, a stray Enter must not confirm.
  cancel.autofocus = fields.length === 0;

  const words = [h("h2", { id }, title), h("p", { class: "muted" }, text)];
  dialog.append(form({ submit, look, draft, beside: cancel, onSubmit }, words, fields));
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
