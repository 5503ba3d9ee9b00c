// Text that is meant to be copied.

import { fill, h } from "../lib/dom.js";
import { prettyJson } from "../lib/format.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

/** @param {string} text */
export function codeBlock(text) {
  const code = h("code", { dir: "ltr" }, text);
  return h("div", { class: "code" }, h("pre", { tabindex: 0 }, code), copyButton(code, "the code"));
}

/**
 * A payload or a frame. Its long lines wrap.
 * @param {unknown} value
 */
export function jsonBlock(value) {
  const block = codeBlock(prettyJson(value));
  block.classList.add("wrapped");
  return block;
}

/**
 * @param {string} text
 * @param {string} what Completes "Copy".
 */
export function copyable(text, what) {
  const code = h("code", {}, text);
  return h("span", { class: "copyable" }, code, copyButton(code, what));
}

/**
 * One snippet in several languages.
 * @param {Record<string, string>} snippets
 */
export function codeChoice(snippets) {
  const shown = h("div");
  const choose = (/** @type {string} */ name) => fill(shown, codeBlock(snippets[name]));
  return h(
    "div",
    { class: "stack tight" },
    segments("Language", Object.keys(snippets), choose),
    shown,
  );
}

/**
 * Buttons of which one is pressed. The first is chosen at once.
 * @param {string} label
 * @param {string[]} names
 * @param {(name: string) => void} onChoose
 */
export function segments(label, names, onChoose) {
  const buttons = names.map((name) => {
    const choose = () => {
      for (const other of buttons) other.ariaPressed = String(other === button);
      onChoose(name);
    };
    const button = h("button", { type: "button", onclick: choose }, name);
    return button;
  });
  buttons[0].click();
  return h("div", { class: "segments", role: "group", "aria-label": label }, buttons);
}

/**
 * Text with `backticks`, as the API's descriptions have them.
 * @param {string} text
 */
export function prose(text) {
  return text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/**
 * @param {HTMLElement} source
 * @param {string} what
 */
function copyButton(source, what) {
  async function onclick() {
    try {
      await navigator.clipboard.writeText(source.textContent ?? "");
      toast(`Copied ${what}.`);
    } catch {
      // Browsers keep the clipboard from pages that came over plain HTTP.
      getSelection()?.selectAllChildren(source);
      toast("It is selected: copy it with your keyboard.", "neutral");
    }
  }
  return h(
    "button",
    { type: "button", class: "copy", "aria-label": `Copy ${what}`, onclick },
    icon("copy"),
  );
}
