// How the atlas's pages point to each other.

import { path, withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";

/** @param {{capability: string}} city */
export function cityAddress({ capability }) {
  return withQuery("/console/atlas/city", { capability });
}

/** @param {string} beamId */
export function estimateAddress(beamId) {
  return path`/console/atlas/agents/${beamId}`;
}

/**
 * Cities, one to a line, each with a figure.
 * @template {City} Listed
 * @param {Listed[]} cities
 * @param {(city: Listed) => Child} figure
 */
export function cityList(cities, figure) {
  const items = cities.map((city) =>
    h(
      "li",
      {},
      h("a", { href: cityAddress(city) }, city.name),
      h("span", { class: "muted clip" }, city.capability),
      h("b", {}, figure(city)),
    ),
  );
  return h("ul", { class: "city-list" }, items);
}

/**
 * @param {string} beamId
 * @param {string} name
 */
export function residentLink(beamId, name) {
  return [
    h("a", { class: "line", href: estimateAddress(beamId) }, name),
    h("span", { class: "mono muted" }, beamId),
  ];
}
