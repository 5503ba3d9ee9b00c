// Tables, and lists that come a page at a time.

import { fill, h } from "../lib/dom.js";
import { currentPlace, notePlace } from "../lib/place.js";
import { action } from "./forms.js";

/** For how many milliseconds empty pages are followed before the visitor is asked whether to go on. */
const SEARCH_TIME = 5000;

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
 * Shows as much of the list as the visitor had opened when they were last at this place. Resolves
 * to `null` if there is nothing to list.
 * @template Item
 * @param {Source<Item>} load
 * @param {HTMLElement} list Takes the items. Its class tells it from the page's other lists.
 * @param {(item: Item) => HTMLElement} draw
 * @param {{frame?: HTMLElement, name?: string}} [options] `frame` holds `list`.
 */
export async function paged(load, list, draw, { frame = list, name = list.className } = {}) {
  const footer = h("div", { class: "more stack tight" });
  const verdict = h("p", { class: "muted", role: "status" });
  /** @type {string | undefined} */
  let cursor;
  let batches = 0;

  async function addBatch() {
    const { items, nextCursor } = await nextBatch(load, cursor);
    const added = items.map(draw);
    for (const element of added) element.dataset.item = "";
    list.append(...added);
    [cursor, batches] = [nextCursor ?? undefined, batches + 1];
    frame.hidden = list.children.length === 0;
    const foundNone = cursor
      ? "None yet, and there is more to look through."
      : "There are no more.";
    fill(verdict, added.length === 0 && foundNone);
    if (!cursor) (added.length > 0 ? footer : more).remove();
    return added;
  }

  const more = action("Show more", async () => {
    const [first] = await addBatch();
    notePlace({ batches: { ...currentPlace().batches, [name]: batches } });
    first?.querySelector("a")?.focus();
  });
  footer.append(verdict, more);

  const opened = currentPlace().batches?.[name] ?? 1;
  do await addBatch();
  while (cursor && batches < opened);
  if (frame.hidden && !cursor) return null;
  return h("div", { class: "stack" }, frame, cursor && footer);
}

/**
 * The next page that has items. The directory may filter out all of a page and still have more.
 * @template Item
 * @param {Source<Item>} load
 * @param {string} [cursor]
 */
async function nextBatch(load, cursor) {
  const deadline = performance.now() + SEARCH_TIME;
  let page = await load(cursor);
  while (page.items.length === 0 && page.nextCursor && performance.now() < deadline) {
    page = await load(page.nextCursor);
  }
  return page;
}

/**
 * @template Item
 * @param {Source<Item>} load
 * @param {Columns<Item>} columns
 */
export function pagedTable(load, columns) {
  const body = h("tbody");
  const options = { frame: tableAround(body, columns), name: Object.keys(columns).join() };
  return paged(load, body, (item) => row(item, columns), options);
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
  return h("tr", { "data-item": true }, cells);
}
