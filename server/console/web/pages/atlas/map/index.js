// The atlas as a map: six regions, and in each its largest cities, as links.

import { h, svg } from "../../../lib/dom.js";
import { plural } from "../../../lib/format.js";
import { cityAddress } from "../places.js";
import { boxAround, distance } from "./geometry.js";
import { REGIONS, SHEET } from "./land.js";
import { backdrop, roads, terrain } from "./scenery.js";
import { BASELINES, Ground, RADIUS, caption, settle } from "./settle.js";

/**
 * @typedef {import("./settle.js").Site} Site
 * @typedef {import("./geometry.js").Point} Point
 */

/** @type {Record<string, Point>} */
const ARROWS = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

/** @param {City[]} cities The largest first. */
export function wholeMap(cities) {
  const { layers, links } = draw(cities);
  const label = "Map of the cities. The arrow keys move between them.";
  const map = svg("svg", { viewBox: viewBoxOf(SHEET), role: "group", "aria-label": label }, layers);
  steerByArrows(links);
  const sheet = h("div", { class: "map-sheet" }, map);
  // A narrow screen shows a part of the sheet, and begins in its middle.
  requestAnimationFrame(() => (sheet.scrollLeft = (sheet.scrollWidth - sheet.clientWidth) / 2));
  return h("figure", { class: "map" }, sheet, legend());
}

/**
 * The part around `city`, or the heart of its region if it is too small to be drawn.
 * @param {City[]} cities
 * @param {City} city
 */
export function surroundings(cities, city) {
  const { layers, links } = draw(cities);
  const [site, link] = [...links].find(([it]) => it.city.capability === city.capability) ?? [];
  link?.setAttribute("aria-current", "location");
  const viewBox = viewBoxOf(boxAround(site ?? REGIONS[city.region].title, 340, 280));
  return h("div", { class: "map" }, svg("svg", { viewBox, "aria-hidden": "true" }, layers));
}

/** @param {City[]} cities */
function draw(cities) {
  /** @type {Map<Site, SVGElement>} */
  const links = new Map();
  const regions = Object.entries(REGIONS).map(([name, land]) => {
    const ground = new Ground(land);
    const own = cities.filter((city) => city.region === name);
    const sites = settle(ground, own);
    for (const site of sites) links.set(site, cityLink(site));
    return svg(
      "g",
      { class: land.look, role: "group", "aria-label": name },
      terrain(ground, land.look),
      roads(sites),
      svg("text", { class: "region-name", ...land.title, "aria-hidden": "true" }, name),
      sites.map((site) => links.get(site)),
    );
  });
  return { layers: [backdrop(), regions], links };
}

/** @param {Site} site */
function cityLink({ x, y, city, isNamed }) {
  const radius = RADIUS[city.tier];
  const summary = `${city.name}: ${city.capability}, ${plural(city.population, "resident")}`;
  return svg(
    "a",
    { class: "site", href: cityAddress(city), tabindex: -1, transform: `translate(${x} ${y})` },
    svg("title", {}, summary),
    svg("circle", { class: "halo", r: radius + 6 }),
    mark(city.tier),
    isNamed && [
      svg("text", { class: "name", y: radius + BASELINES[0] }, city.name),
      svg("text", { y: radius + BASELINES[1] }, caption(city)),
    ],
  );
}

/** @param {City["tier"]} tier */
function mark(tier) {
  const radius = RADIUS[tier];
  const star = "M0-7l2 4.4l4.7.4l-3.6 3.2l1 4.7l-4.1-2.5l-4.1 2.5l1-4.7l-3.6-3.2l4.7-.4z";
  return svg(
    "g",
    { class: `mark ${tier}` },
    svg("circle", { r: radius }),
    tier === "megalopolis" && svg("path", { class: "core", d: star }),
    ["city", "metropolis"].includes(tier) && svg("circle", { class: "core", r: radius * 0.42 }),
  );
}

function legend() {
  const least = { outpost: 1, village: 3, town: 10, city: 25, metropolis: 50, megalopolis: 100 };
  const entries = Object.entries(least).map(([tier, population]) => {
    const sample = mark(/** @type {City["tier"]} */ (tier));
    const picture = svg("svg", { viewBox: "-14 -14 28 28", "aria-hidden": "true" }, sample);
    return h("li", {}, picture, h("span", {}, h("b", {}, tier), ` ${population}+`));
  });
  return h("figcaption", {}, h("ul", { "aria-label": "Sizes of cities" }, entries));
}

/**
 * The map is one stop for the Tab key, at first its largest city.
 * @param {Map<Site, SVGElement>} links
 */
function steerByArrows(links) {
  const sites = [...links.keys()].sort((a, b) => b.city.population - a.city.population);
  links.get(sites[0])?.setAttribute("tabindex", "0");
  for (const [site, link] of links) {
    link.addEventListener("keydown", (event) => {
      if (!(event.key in ARROWS) || event.altKey || event.metaKey) return;
      event.preventDefault();
      const next = links.get(nextSite(sites, site, ARROWS[event.key]));
      link.setAttribute("tabindex", "-1");
      next?.setAttribute("tabindex", "0");
      next?.focus();
    });
  }
}

/**
 * The nearest site within 45 degrees of the heading, or `from` if there is none.
 * @param {Site[]} sites
 * @param {Site} from
 * @param {Point} heading
 */
function nextSite(sites, from, heading) {
  const ahead = sites.filter((site) => {
    const progress = (site.x - from.x) * heading.x + (site.y - from.y) * heading.y;
    return progress > distance(from, site) * Math.SQRT1_2;
  });
  return ahead.sort((a, b) => distance(from, a) - distance(from, b)).at(0) ?? from;
}

/** @param {import("./geometry.js").Box} box */
function viewBoxOf({ x, y, width, height }) {
  return [x, y, width, height].join(" ");
}
