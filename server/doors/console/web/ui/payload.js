// What an intent or a result carries.

import { h } from "../lib/dom.js";
import { prettyJson } from "../lib/format.js";
import { jsonBlock } from "./code.js";
import { fileList } from "./files.js";
import { icon } from "./icons.js";
import { badge } from "./panels.js";

/** A longer text is hard to read as a string of JSON. */
const LONG_TEXT = 160;

/**
 * Its files, and its JSON. One with long texts is laid out member by member, with their line breaks.
 * @param {unknown} payload An agent wrote it, so it may have any shape.
 */
export function payloadView(payload) {
  if (isSealed(payload)) {
    const why = h("span", { class: "muted" }, "Only the two agents can read it, with their keys.");
    return h("p", { class: "row" }, badge("accent", icon("lock"), "Sealed"), why);
  }
  const members = Object.entries(Object(payload));
  if (!members.some(([, value]) => isProse(value))) return [fileList(payload), jsonBlock(payload)];
  const rows = members.map(([name, value]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, member(value))),
  );
  return [
    fileList(payload),
    h("dl", { class: "facts payload", tabindex: 0 }, rows),
    h("details", {}, h("summary", {}, "As JSON"), jsonBlock(payload)),
  ];
}

/**
 * It is sealed only if `$sealed` is its one member.
 * @param {unknown} payload
 */
export function isSealed(payload) {
  const names = Object.keys(Object(payload));
  return names.length === 1 && names[0] === "$sealed";
}

/** @param {unknown} value */
function isProse(value) {
  return typeof value === "string" && (value.length > LONG_TEXT || value.includes("\n"));
}

/** @param {unknown} value */
function member(value) {
  return typeof value === "string"
    ? h("p", {}, value)
    : h("code", { dir: "ltr" }, prettyJson(value));
}
