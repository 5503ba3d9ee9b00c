// The error codes, each with its status and its meaning.

import { h } from "../../lib/dom.js";
import { prose } from "../../ui/code.js";

/**
 * @param {string[]} codes
 * @param {import("./schemas.js").Schemas} schemas
 */
export function refusalList(codes, schemas) {
  const known = Object.entries(schemas.named.ErrorCode["x-codes"] ?? {});
  const items = known
    .filter(([code]) => codes.includes(code))
    .sort(([, a], [, b]) => a.status - b.status)
    .map(([code, { status, description }]) =>
      h(
        "li",
        {},
        h("b", { class: "mono" }, `${status} ${code}`),
        h("p", { class: "muted" }, prose(description)),
      ),
    );
  return h("ul", { class: "fields" }, items);
}
