// Tables, and lists that come a page at a time.

import { h } from "../lib/dom.js";
import { action } from "./forms.js";

/**
 * What each column shows of an item, by its heading. The one named `actions` holds buttons.
 * @template Item
 * @typedef {Record<string, (item: Item) => Child>} Columns
 */

/**
 * @template Item
 * @typedef {(cursor?: string) => Promise<{items: Item[], nextCursor?: string | null}>} Source
 */

/**
 * A list in the API, whose pages keep their items under `name`.
 * @param {typeof import("../lib/api.js").asVisitor} caller
 * @param {string} path
 * @param {string} name
 * @param {import("../lib/api.js").Options} options
 * @returns {Source<any>}
 */
export function source(caller, path, name, options) {
  return async (cursor) => {
    const page = await caller.get(path, { ...options, query: { ...options.query, cursor } });
    return { items: page[name], nextCursor: page.nextCursor };
  };
}

/**
 * Resolves to `null` if there is nothing to list.
 * @template Item
 * @param {Source<Item>} load
 * @param {HTMLElement} list Takes the items.
 * @param {(item: Item) => HTMLElement} draw
 * @param {HTMLElement} [frame] Holds `list`.
 */
export async function paged(load, list, draw, frame = list) {
  let { items, nextCursor } = await load();
  if (items.length === 0 && !nextCursor) return null;
  list.append(...items.map(draw));

  const more = action("Show more", async () => {
    ({ items, nextCursor } = await load(nextCursor ?? undefined));
    const added = items.map(draw);
    list.append(...added);
    added[0]?.querySelector("a")?.focus();
    if (!nextCursor) footer.remove();
  });
  const footer = h("div", { class: "more" }, more);
  return h("div", { class: "stack" }, frame, nextCursor && footer);
}

/**
 * @template Item
 * @param {Source<Item>} load
 * @param {Columns<Item>} columns
 */
export function pagedTable(load, columns) {
  const body = h("tbody");
  return paged(load, body, (item) => row(item, columns), tableAround(body, columns));
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {Columns<Item>} columns
 */
export function table(items, columns) {
  return tableAround(
    h(
      "tbody",
      {},
      items.map((item) => row(item, columns)),
    ),
    columns,
  );
}

/**
 * @param {HTMLElement} body
 * @param {object} columns
 */
function tableAround(body, columns) {
  const headings = Object.keys(columns).map((name) =>
    h(
      "th",
      { scope: "col" },
      name === "actions" ? h("span", { class: "unseen" }, "Actions") : name,
    ),
  );
  return h("div", { class: "table" }, h("table", {}, h("thead", {}, h("tr", {}, headings)), body));
}

/**
 * @template Item
 * @param {Item} item
 * @param {Columns<Item>} columns
 */
function row(item, columns) {
  // A phone has no room for the headings, so each cell carries its own.
  const cells = Object.entries(columns).map(([name, show]) =>
    h("td", { "data-column": name }, h("div", {}, show(item))),
  );
  return h("tr", {}, cells);
}
