// The addresses within the reference, and the links that lead to them.

import { path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { badge } from "../../ui/panels.js";

/** @type {Record<string, Tone>} */
const TONES = { get: "accent", post: "good", put: "warning", patch: "warning", delete: "bad" };

/** @param {Operation} operation */
export function methodBadge({ method }) {
  return badge(TONES[method], method.toUpperCase());
}

/** @param {Operation[]} operations */
export function routeList(operations) {
  const links = operations.map((operation) =>
    h(
      "a",
      { href: path`/console/api/routes/${operation.operationId}` },
      methodBadge(operation),
      h("code", {}, operation.path),
      h("span", { class: "muted" }, operation.summary),
    ),
  );
  return h("div", { class: "operations" }, links);
}

/** @param {string} name */
export function schemaLink(name) {
  return h("a", { class: "chip", href: path`/console/api/schemas/${name}` }, name);
}

export function backToIndex() {
  return h("a", { class: "button", href: "/console/api" }, "All routes");
}
