// The front page's search box, and the controls that narrow it.

import { asVisitor } from "../lib/api.js";
import { fill, h, uniqueId } from "../lib/dom.js";
import { input, select } from "../ui/forms.js";
import { icon } from "../ui/icons.js";

export const FILTER_NAMES = new Map([
  ["need", "Search"],
  ["capabilities", "Capability"],
  ["org", "Organisation"],
]);

/**
 * The fields have the names of the API's parameters, and so does the page's address.
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
export function filterForm(query, signal) {
  const words = input("need", {
    type: "search",
    // Older bookmarks have `q`.
    value: query.get("need") ?? query.get("q"),
    maxlength: 500,
    placeholder: "What you need, a name or an address",
    "aria-label": "Search agents",
    "aria-keyshortcuts": "/",
  });
  /** @param {KeyboardEvent} event */
  const focusOnSlash = (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    words.focus();
  };
  addEventListener("keydown", focusOnSlash, { signal });

  const levels = { "": "Any trust", 0.45: "Trust 0.45 or more", 0.8: "Trust 0.80 or more" };
  const trust = select("minTrustScore", levels, query.get("minTrustScore"));
  trust.ariaLabel = "Least trust";
  const isOnline = query.get("reachable") === "true";
  const online = h("input", {
    type: "checkbox",
    name: "reachable",
    value: "true",
    checked: isOnline,
  });
  const [capability, org] = ["capabilities", "org"].map((name) => {
    const label = FILTER_NAMES.get(name);
    return input(name, {
      value: query.get(name),
      placeholder: label,
      "aria-label": label,
      class: "narrowing",
    });
  });
  const box = h(
    "div",
    { class: "search-box" },
    icon("search"),
    words,
    h("kbd", { "aria-hidden": "true" }, "/"),
  );
  const narrowing = [
    [capability, knownCapabilities(capability, signal), org, trust],
    h("label", { class: "toggle" }, online, "Online"),
  ];
  return h("form", { class: "filters", role: "search" }, box, narrowing);
}

/**
 * Suggestions for `control`, which are fetched when it is first used.
 * @param {HTMLInputElement} control
 * @param {AbortSignal} signal
 */
function knownCapabilities(control, signal) {
  const list = h("datalist", { id: uniqueId() });
  control.setAttribute("list", list.id);
  async function suggest() {
    /** @type {Census} */
    const { cities } = await asVisitor.get("/beacon/atlas", { signal });
    fill(
      list,
      cities.map(({ capability }) => h("option", { value: capability })),
    );
  }
  // The field works without them.
  control.addEventListener("focus", () => suggest().catch(() => {}), { once: true });
  return list;
}
