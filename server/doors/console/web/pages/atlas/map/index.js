// The atlas as a map: six regions, and in each its largest cities, as links.

import { h, svg } from "../../../lib/dom.js";
import { cityCards } from "./card.js";
import { draw } from "./drawing.js";
import { boxAround, distance, viewBoxOf } from "./geometry.js";
import { arrowOf, toneOf } from "./labels.js";
import { REGIONS, SHEET } from "./land.js";
import { locator } from "./locator.js";
import { TIERS, mark } from "./tiers.js";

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

/**
 * @param {City[]} cities The largest first.
 * @param {Mover[]} movers
 */
export function wholeMap(cities, movers) {
  const changes = new Map(movers.map(({ capability, change }) => [capability, change]));
  const { layers, links } = draw(cities, changes);
  const label = "Map of the cities. The arrow keys move between them.";
  const map = svg("svg", { viewBox: viewBoxOf(SHEET), role: "group", "aria-label": label }, layers);
  steerByArrows(links);
  const sheet = h("div", { class: "map-sheet" }, map, cityCards(links, changes));
  const view = h("div", { class: "map-view" }, sheet);
  return h("figure", { class: "map" }, locator(view, [...links.keys()]), view, legend(movers));
}

/**
 * The part around `city`, or the heart of its region if it is too small to be drawn.
 * @param {City[]} cities
 * @param {City} city
 */
export function surroundings(cities, city) {
  const { layers, links } = draw(cities, new Map());
  const [site, link] = [...links].find(([it]) => it.city.capability === city.capability) ?? [];
  link?.setAttribute("aria-current", "location");
  const viewBox = viewBoxOf(boxAround(site ?? REGIONS[city.region].title, 340, 280));
  return h("div", { class: "map" }, svg("svg", { viewBox, "aria-hidden": "true" }, layers));
}

/** @param {Mover[]} movers */
function legend(movers) {
  /** @type {(sample: SVGElement, ...words: Child[]) => HTMLElement} */
  const entry = (sample, ...words) => {
    const picture = svg("svg", { viewBox: "-14 -14 28 28", "aria-hidden": "true" }, sample);
    return h("li", {}, picture, h("span", {}, words));
  };
  const tiers = Object.entries(TIERS).map(([tier, { least }]) =>
    entry(mark(/** @type {City["tier"]} */ (tier)), h("b", {}, tier), ` ${least}+`),
  );
  const disc = entry(svg("circle", { class: "disc", r: 10 }), "Area shows residents");
  const arrows = [1, -1].map((change) => h("span", { class: toneOf(change) }, arrowOf(change)));
  const trends = movers.length > 0 && h("li", {}, h("span", {}, arrows, " Movers"));
  return h("figcaption", {}, h("ul", { "aria-label": "Legend" }, tiers, disc, trends));
}

/**
 * The map is one stop for the Tab key, at first its largest city.
 * @param {Map<Site, SVGElement>} links
 */
function steerByArrows(links) {
  const sites = [...links.keys()];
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
