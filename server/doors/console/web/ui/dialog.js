// Asks before something that is hard to undo.

import { h, uniqueId } from "../lib/dom.js";
import { redraw } from "../lib/navigation.js";
import { action, form } from "./forms.js";
import { toast } from "./toast.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {Child} text
 * @property {string} submit
 * @property {import("./forms.js").Look} [look]
 * @property {import("./forms.js").Submit} onSubmit
 * @property {string} done Said afterwards, as the page is drawn again.
 */

/**
 * @param {Question} question
 * @param {Child[]} fields
 */
export function ask({ title, text, submit, look = "danger", onSubmit, done }, ...fields) {
  const id = uniqueId();
  const dialog = h("dialog", { "aria-labelledby": id });
  dialog.addEventListener("close", () => dialog.remove());
  const cancel = action("Cancel", () => dialog.close());
  // With nothing to fill in, a stray Enter must not confirm.
  cancel.autofocus = fields.length === 0;

  /** @param {Record<string, string>} values */
  async function confirm(values) {
    await onSubmit(values);
    dialog.close();
    toast(done);
    redraw();
  }

  const words = [h("h2", { id }, title), h("p", { class: "muted" }, text)];
  dialog.append(form({ submit, look, beside: cancel, onSubmit: confirm }, words, fields));
  addEventListener("popstate", () => dialog.close(), { once: true });
  document.body.append(dialog);
  dialog.showModal();
}
