// Finds each city a site in its region where it covers nothing else. A city tries the same sites
// in the same order at every visit, so it moves only when a larger one takes its place.

import { boundsOf, boxAround, chance, encloses, overlap, somewhereIn } from "./geometry.js";
import { LAKE } from "./land.js";

/**
 * @typedef {import("./geometry.js").Point} Point
 * @typedef {import("./geometry.js").Box} Box
 * @typedef {Point & {city: City, isNamed: boolean}} Site
 */

/** @type {Record<City["tier"], number>} */
export const RADIUS = {
  outpost: 3,
  village: 4,
  town: 5.5,
  city: 7,
  metropolis: 9,
  megalopolis: 12,
};

/** How far below a city's mark its name and its capability stand. */
export const BASELINES = [15, 28];

const NAMED_PER_REGION = 10;
const DRAWN_PER_REGION = 24;
const TRIES = 1500;
const CAPTION_LENGTH = 18;

const ruler = document.createElement("canvas").getContext("2d");

/** The ground of one region, and what stands on it so far. */
export class Ground {
  /** @param {import("./land.js").Land} land */
  constructor({ outline, title }) {
    this.outline = outline;
    this.bounds = boundsOf(outline);
    this.taken = [boxAround(title, 204, 26), boundsOf(LAKE)];
  }

  /**
   * Takes the first free place that `random` comes upon.
   * @param {(point: Point) => Box} footprint
   * @param {() => number} random
   * @param {number} tries
   */
  claim(footprint, random, tries) {
    for (let tried = 0; tried < tries; tried++) {
      const point = somewhereIn(this.bounds, random);
      const box = footprint(point);
      if (this.taken.some((other) => overlap(box, other)) || !encloses(this.outline, box)) continue;
      this.taken.push(box);
      return point;
    }
    return null;
  }
}

/**
 * A city that finds no room for its name is drawn without it.
 * @param {Ground} ground
 * @param {City[]} cities The largest first.
 * @returns {Site[]}
 */
export function settle(ground, cities) {
  return cities.slice(0, DRAWN_PER_REGION).flatMap((city, rank) => {
    const claim = (/** @type {(point: Point) => Box} */ footprint) =>
      ground.claim(footprint, chance(city.capability), TRIES);
    const named = rank < NAMED_PER_REGION && claim(footprintWithName(city));
    const point = named || claim((centre) => boxAround(centre, 2 * RADIUS[city.tier] + 12));
    return point ? [{ ...point, city, isNamed: Boolean(named) }] : [];
  });
}

/** @param {City} city */
export function caption({ capability }) {
  const letters = [...capability];
  if (letters.length <= CAPTION_LENGTH) return capability;
  return `${letters.slice(0, CAPTION_LENGTH - 1).join("")}…`;
}

/**
 * @param {City} city
 * @returns {(point: Point) => Box}
 */
function footprintWithName(city) {
  const [radius, margin] = [RADIUS[city.tier], 5];
  const width = Math.max(widthOf(city.name, "600 13px"), widthOf(caption(city), "11px"));
  return ({ x, y }) => ({
    x: x - width / 2 - margin,
    y: y - radius - margin,
    width: width + 2 * margin,
    height: 2 * radius + BASELINES[1] + 2 * margin + 2,
  });
}

/**
 * @param {string} text
 * @param {string} style As atlas.css sets it.
 */
function widthOf(text, style) {
  if (!ruler) throw new Error("this browser cannot measure text");
  ruler.font = `${style} ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}
