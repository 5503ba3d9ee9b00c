// The card that tells of the city under the pointer, or of the one with the focus.

import { fill, h } from "../../../lib/dom.js";
import { plural, signed } from "../../../lib/format.js";
import { toneOf } from "./labels.js";
import { REGIONS, SHEET } from "./land.js";

/**
 * To be laid over the whole sheet. A screen reader gets each link's own label instead.
 * @param {Map<import("./settle.js").Site, SVGElement>} links
 * @param {Map<string, number>} changes Residents gained, by capability.
 */
export function cityCards(links, changes) {
  const layer = h("div", { "aria-hidden": "true" });
  const hide = () => fill(layer);
  for (const [site, link] of links) {
    const show = () => fill(layer, card(site, changes.get(site.city.capability)));
    link.addEventListener("pointerenter", show);
    link.addEventListener("focus", show);
    link.addEventListener("pointerleave", hide);
    link.addEventListener("blur", hide);
    link.addEventListener("keydown", (event) => event.key === "Escape" && hide());
  }
  return layer;
}

/**
 * @param {import("./settle.js").Site} site
 * @param {number} [change]
 */
function card({ x, y, city }, change) {
  const [across, down] = [x / SHEET.width, y / SHEET.height];
  const look = `city-card ${REGIONS[city.region].look} ${down < 0.3 ? "below" : "above"}`;
  return h(
    "div",
    { class: look, "--across": across, "--down": down },
    h("b", {}, city.name),
    h("code", {}, city.capability),
    h(
      "span",
      { class: "muted" },
      plural(city.population, "resident"),
      change && [" ", h("b", { class: toneOf(change) }, signed(change))],
      ` · ${city.tier}`,
    ),
  );
}
