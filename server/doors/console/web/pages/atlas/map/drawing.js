// The layers of the map: the land, a disc for each city's population, and the cities as links.

import { isolated } from "../../../lib/direction.js";
import { svg } from "../../../lib/dom.js";
import { plural } from "../../../lib/format.js";
import { cityAddress } from "../places.js";
import { drawLabel, placeLabels } from "./labels.js";
import { REGIONS } from "./land.js";
import { backdrop, terrain } from "./scenery.js";
import { settle } from "./settle.js";
import { TIERS, mark } from "./tiers.js";

/** @typedef {import("./settle.js").Site} Site */

/** The radius of the largest city's disc, once that is a village. */
const WIDEST_DISC = 64;

/**
 * @param {City[]} cities The largest first, as are the links.
 * @param {Map<string, number>} changes Residents gained, by capability.
 */
export function draw(cities, changes) {
  const sites = settle(cities);
  const { labels, taken } = placeLabels(sites, changes);
  const links = new Map(sites.map((site) => [site, cityLink(site, labels.get(site))]));
  const regions = Object.entries(REGIONS).map(([name, { look, title }]) => {
    const own = sites.filter((site) => site.city.region === name);
    return svg(
      "g",
      { class: look, role: "group", "aria-label": name },
      svg("text", { class: "region-name", ...title, "aria-hidden": "true" }, name),
      own.map((site) => links.get(site)),
    );
  });
  const scenery = [backdrop(), Object.values(REGIONS).map((land) => terrain(land, taken))];
  return { layers: [scenery, discs(sites), regions], links };
}

/**
 * Their areas are as the populations.
 * @param {Site[]} sites The largest first.
 */
export function discs(sites) {
  const largest = Math.max(sites[0]?.city.population ?? 0, TIERS.village.least);
  return sites.map(({ x, y, city }) => {
    const r = WIDEST_DISC * Math.sqrt(city.population / largest);
    return svg("circle", { class: `disc ${REGIONS[city.region].look}`, cx: x, cy: y, r });
  });
}

/**
 * @param {Site} site
 * @param {import("./labels.js").Label} [label]
 */
function cityLink(site, label) {
  const { x, y, city } = site;
  return svg(
    "a",
    {
      class: "site",
      href: cityAddress(city),
      tabindex: -1,
      transform: `translate(${x} ${y})`,
      "aria-label": `${city.name}: ${isolated(city.capability)}, ${plural(city.population, "resident")}`,
    },
    svg("circle", { class: "halo", r: TIERS[city.tier].radius + 5 }),
    mark(city.tier),
    label && drawLabel(site, label),
  );
}
