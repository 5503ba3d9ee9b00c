// The filters of a list of calls. The address has them under the names that the API gives them.

import { withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { navigate } from "../../lib/navigation.js";
import { currentPath } from "../../lib/root.js";
import { field, form, input, select } from "../../ui/forms.js";
import { viewSwitch } from "../../ui/panels.js";

/** @typedef {Record<string, string>} Filters Those that are in use, by name. */

export const LABELS = new Map([
  ["nonce", "Nonce"],
  ["from", "From"],
  ["to", "To"],
  ["intent", "Intent"],
  ["errorCode", "Error code"],
  ["failed", "Failed"],
  ["refused", "Refused"],
  ["since", "Since"],
  ["until", "Until"],
  ["direction", "Direction"],
]);

const TIMES = ["since", "until"];
const ONLY_OR_NOT = { "": "Either way", true: "Only those", false: "Not those" };

/** @type {Record<string, Record<string, string>>} */
const CHOICES = {
  failed: ONLY_OR_NOT,
  refused: ONLY_OR_NOT,
  direction: { "": "Either way", sent: "Sent", received: "Received" },
};

/**
 * @param {URLSearchParams} query
 * @param {string[]} names
 * @returns {Filters}
 */
export function filtersIn(query, names) {
  const given = names.map((name) => [name, query.get(name)?.trim()]);
  return Object.fromEntries(given.filter(([, value]) => value));
}

/**
 * The usual questions, each one click away. The other filters stay.
 * @param {Filters} filters
 */
export function outcomeSwitch({ failed, refused, ...others }) {
  const address = (outcome = {}) => withQuery(currentPath(), { ...others, ...outcome });
  const views = {
    All: address(),
    Failed: address({ failed: "true" }),
    Refused: address({ refused: "true" }),
  };
  const current = refused === "true" ? "Refused" : failed === "true" ? "Failed" : "All";
  return viewSwitch("Outcome", views, current);
}

/**
 * @param {Filters} filters
 * @param {string[]} names
 */
export function filterForm(filters, names) {
  /** @param {Record<string, string>} values */
  function onSubmit(values) {
    for (const name of TIMES) {
      // An untouched one stays as the address has it, which may be a whole day.
      if (values[name] && Date.parse(values[name]) === Date.parse(localTime(filters[name])))
        values[name] = filters[name];
      else values[name] &&= new Date(values[name]).toISOString();
    }
    navigate(withQuery(currentPath(), values));
  }

  const fields = names.map((name) => field(LABELS.get(name) ?? name, control(name, filters[name])));
  const used = Object.keys(filters);
  const clear = used.length > 0 && h("a", { class: "button", href: currentPath() }, "Clear");
  // The switch above shows these two.
  const open = used.some(
    (name) => !(["failed", "refused"].includes(name) && filters[name] === "true"),
  );
  return h(
    "details",
    { class: "panel call-filters", open },
    h("summary", {}, "Find by nonce, agent, error or time"),
    form(
      { submit: "Filter", beside: clear, onSubmit },
      h("div", { class: "filter-fields" }, fields),
    ),
  );
}

/**
 * @param {string} name
 * @param {string} [value]
 */
function control(name, value) {
  if (name in CHOICES) return select(name, CHOICES[name], value);
  if (!TIMES.includes(name)) return input(name, { value });
  return input(name, { type: "datetime-local", step: 1, value: localTime(value) });
}

/**
 * On the visitor's clock, as a `datetime-local` field takes it. Empty if `time` is none.
 * @param {string} [time]
 */
function localTime(time = "") {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return "";
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, "2026-01-05T09:00:00".length);
}
